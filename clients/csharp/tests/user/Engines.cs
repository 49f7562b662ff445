using System;
using System.Linq;
using System.Threading;

/// <summary>Runs both engines' examples, and prints their scenes whenever those differ.</summary>
internal static class Engines
{
    public static void Run(string address)
    {
        var unity = new InUnity.Crowd { address = address };
        var godot = new InGodot.Crowd { Address = address };
        unity.Send("Start");
        godot._EnterTree();
        for (; godot.Circles.Count == 0; Thread.Sleep(5)) godot._Process(0.005);
        godot._ExitTree(); // As when it gets another parent.
        godot._EnterTree();
        for (string last = ""; ; Thread.Sleep(5))
        {
            unity.Send("Update");
            godot._Process(0.005);
            var capsules =
                UnityEngine.GameObject.Scene.Select(each => (each.transform.position.x, each.transform.position.z));
            string scenes =
                $"{string.Join(" ", capsules)} | {string.Join(" ", godot.Circles.Select(each => (each.X, each.Y)))}";
            if (scenes != last) Console.WriteLine(last = scenes);
        }
    }
}
