#nullable enable
using System;
using System.Linq;
using Worldd;
using WorldTypes;
using static Worldd.Tests.Check;

/// <summary>Uses what <c>worldctl types csharp</c> wrote for the world of the types' tests.</summary>
internal static class Typed
{
    public static void Run(string address)
    {
        using var client = new WorlddClient(address);
        client.Wait(client.ConnectAsync());
        WorlddStream stream = client.Subscribe("*", new SubscribeOptions { Resources = new[] { "Score" } });
        client.Wait(stream.Ready);
        long ann = stream.Mirror.Single().Key;
        DefaultsAreTheDaemons(client, stream, ann);
        EveryTypeIsWrittenAndReadBack(client, stream, ann);
        ReadingAllocatesNothing(stream.Mirror[ann]);
        ProceduresTakeTheirArguments(client, ann);
        Console.WriteLine("finished");
    }

    private static void Step(WorlddClient client) => client.Wait(client.CallAsync("world.step"));

    private static void DefaultsAreTheDaemons(WorlddClient client, WorlddStream stream, long ann)
    {
        Every every = stream.Mirror[ann].Get<Every>();
        Equal<JsonValue>(Every.Default, every);
        Equal((ulong.MaxValue, -5, double.NegativeInfinity, float.NaN),
            (every.Seed, every.Gold, every.Far, every.Tint[2]));
        Equal((0.123456789f, 100), (Position.Default.Y, Health.Default.Value));
        That(!stream.Mirror[ann].TryGet(out Frozen _), "ann is not frozen");
        Throws<InvalidOperationException>("the data has no Mood", () => stream.Mirror[ann].Get<Mood>());

        That(stream.TryGetResource(out Score score) && score.Red == 2, "the score is there");
        client.Wait(client.SetResourceAsync(new Score { Blue = 255 }));
        Step(client);
        Is("{'red':0,'blue':255}", stream.Resources["Score"]);
    }

    private static void EveryTypeIsWrittenAndReadBack(WorlddClient client, WorlddStream stream, long ann)
    {
        var every = new Every
        {
            A = -1,
            D = uint.MaxValue,
            Gold = long.MinValue,
            Wide = new[] { 1UL, ulong.MaxValue },
            Owner = ann,
            Note = "\"😀\"",
        };
        long bo =
            client.Wait(client.SpawnAsync(every, new Frozen(), new ChildOf { Target = ann }, new Task_ { Wire_ = 3 }));
        client.Wait(client.SetAsync("ann", new Likes { Targets = new[] { bo } }, new Mood { Value = MoodValue.Run }));
        Step(client);
        JsonValue data = stream.Mirror[bo];
        Every read = data.Get<Every>();
        Equal((every.A, every.D, every.Gold, every.Owner, every.Note),
            (read.A, read.D, read.Gold, read.Owner, read.Note));
        That(read.Wide.SequenceEqual(every.Wide) && read.Tint[1] == 0.5f, "a list is written only if it was set");
        Equal((ann, true, 3), (data.Get<ChildOf>().Target, data.TryGet(out Frozen _), data["Task"]["wire"].AsInt()));
        Equal((bo, MoodValue.Run), (stream.Mirror[ann].Get<Likes>().Targets[0], stream.Mirror[ann].Get<Mood>().Value));

        foreach (OddValue value in Enum.GetValues(typeof(OddValue)))
        {
            client.Wait(client.SetAsync(ann, new Odd { Value = value }));
            Step(client);
            Equal(value, stream.Mirror[ann].Get<Odd>().Value);
        }
    }

    private static void ReadingAllocatesNothing(JsonValue data)
    {
        float Read()
        {
            float sum = data.Get<Every>().Tint[0] + data.Get<Every>().Wide[1] + data.Get<Position>().X
                + data.Get<Name>().Value.Length + (int)data.Get<Mood>().Value;
            foreach (long target in data.Get<Likes>().Targets) sum += Math.Sign(target);
            return sum;
        }

        float first = Read();
        long before = GC.GetAllocatedBytesForCurrentThread();
        float second = Read();
        Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
        Equal((7, 7), (first, second));
    }

    private static void ProceduresTakeTheirArguments(WorlddClient client, long ann)
    {
        Is("'potion'",
            client.Wait(client.BuyAsync(BuyItem.Potion, count: 2, new ProcedureOptions { From = ann, Once = true })));
        Is("null", client.Wait(client.RestAsync()));
        Equal(ann, client.Wait(client._3dGoToXAsync(from: "ann")).AsLong());
        Is("'\\\\'", client.Wait(client._3dGoToXAsync_(class_: "\\")));
        Is("{'client':'','item':[1,2],'options':'b'}",
            client.Wait(client.JoinAsync_(item: new[] { 1f, 2f }, options_: JoinOptions_.B)));
        Is("{'x':1.5,'fire':false}", new WorldInput { X = 1.5f });
    }
}
