using System;
using System.Threading;
using Worldd;

using var client = new WorlddClient(args.Length > 0 ? args[0] : "127.0.0.1:7373");
client.Wait(client.ConnectAsync());

InterpolatedView crowd = client.Interpolate("Name, Position");
client.Wait(crowd.Ready);

for (int frame = 0; client.Status != ConnectionStatus.Closed; frame++)
{
    client.Poll();
    if (frame % 60 == 0)
    {
        foreach (var (_, data) in crowd.Mirror)
        {
            float x = data["Position"]["x"].AsFloat(), y = data["Position"]["y"].AsFloat();
            Console.WriteLine($"{data["Name"].AsString()} is at {x:F2} {y:F2}");
        }
    }
    Thread.Sleep(16);
}
