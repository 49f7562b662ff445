/// <summary>Programs such as a user writes, which see only what is public in the library.</summary>
internal static class User
{
    private static void Main(string[] arguments)
    {
        if (arguments[0] == "engines") Engines.Run(arguments[1]);
        else if (arguments[0] == "console") InConsole.Run(arguments[1]);
        else Typed.Run(arguments[1]);
    }
}
