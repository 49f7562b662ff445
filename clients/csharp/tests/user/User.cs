/// <summary>Programs such as a user writes, which see only what is public in the library.</summary>
internal static class User
{
    private static void Main(string[] arguments)
    {
        if (arguments[0] == "engines") Engines.Run(arguments[1]);
        else if (arguments[0] == "console") InConsole.Run(arguments[1]);
        else if (arguments[0] == "snippets") RunSnippets(arguments[1]);
        else Typed.Run(arguments[1]);
    }

    private static void RunSnippets(string address)
    {
        foreach (var snippet in Snippets.All)
        {
            using var client = new Worldd.WorlddClient(address);
            client.Wait(client.ConnectAsync());
            client.Wait(snippet(client));
        }
    }
}
