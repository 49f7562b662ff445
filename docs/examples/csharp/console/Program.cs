using System;
using System.Linq;
using System.Threading;
using Worldd;

using var client = new WorlddClient(args.Length > 0 ? args[0] : "127.0.0.1:7373");
client.Wait(client.ConnectAsync());

InterpolatedView crowd = client.Interpolate("Name, Position", new ViewOptions
{
    Added = (entity, data) => Console.WriteLine($"{data["Name"].AsString()} came"),
    Interval = TimeSpan.FromMilliseconds(100), // The recording has ten frames a second.
});
client.Wait(crowd.Ready);

for (int frame = 0; client.Status != ConnectionStatus.Closed; frame++)
{
    client.Poll();
    if (frame % 60 == 0 && crowd.Mirror.Count > 0)
    {
        JsonValue first = crowd.Mirror.First().Value;
        float x = first["Position"]["x"].AsFloat(), y = first["Position"]["y"].AsFloat();
        Console.WriteLine($"{crowd.Mirror.Count} walkers; {first["Name"].AsString()} is at {x:F2} {y:F2}");
    }
    Thread.Sleep(16);
}
