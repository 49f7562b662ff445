#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Worldd.Tests
{
    /// <summary>A world in which every entity changes at every tick, and a game that reads all of it.</summary>
    internal sealed class SteadyWorld : IDisposable
    {
        private const int RowsInAPart = 500;
        /// <summary>Making frames takes longer than reading them.</summary>
        private static readonly Dictionary<(int, bool), List<byte[]>[]> Made =
            new Dictionary<(int, bool), List<byte[]>[]>();

        private readonly FakeDaemon daemon = new FakeDaemon();
        /// <summary>The parts of two frames, which take turns.</summary>
        private readonly List<byte[]>[] frames;
        private readonly EntityMirror mirror;
        private long tick = 100_000;

        /// <summary>Without <paramref name="hasEveryType"/>, the entities have only a position.</summary>
        public SteadyWorld(int count, bool isInterpolated, bool hasEveryType)
        {
            var options = new ViewOptions { Changed = (_, data) => Read(data, hasEveryType) };
            if (hasEveryType) options.Smooth = new[] { "Position", "Mixed.tint" };
            daemon.NowMs = tick * 50;
            mirror = isInterpolated
                ? daemon.Client.Interpolate("Position", options).Mirror
                : daemon.Client.Subscribe("Position", options).Mirror;
            if (!Made.ContainsKey((count, hasEveryType)))
                Made[(count, hasEveryType)] = new[] { Frame(count, 1, hasEveryType), Frame(count, 2, hasEveryType) };
            frames = Made[(count, hasEveryType)];
        }

        public long Changes { get; private set; }

        public double Sum { get; private set; }

        /// <summary>The work of the transport's thread: checking the next frame.</summary>
        public void Receive()
        {
            daemon.NowMs = ++tick * 50;
            foreach (byte[] part in frames[tick % 2])
            {
                // The tick keeps its six digits, so it is written in place.
                int end = "{'jsonrpc':'2.0','method':'stream.frame','params':{'stream':1,'tick':123456".Length;
                for (long rest = tick; rest > 0; rest /= 10) part[--end] = (byte)('0' + rest % 10);
                daemon.Push(part);
            }
        }

        /// <summary>The work of the game's thread: a poll with its callbacks, and a look at every row.</summary>
        public void Draw()
        {
            daemon.Client.Poll();
            foreach (double x in mirror.Column("Position", "x")) Sum += x;
        }

        public void Dispose() => daemon.Dispose();

        private static List<byte[]> Frame(int count, int seed, bool hasEveryType)
        {
            var random = new Random(seed);
            var parts = new List<byte[]>();
            for (int first = 0; first < count; first += RowsInAPart)
            {
                IEnumerable<int> ids = Enumerable.Range(first + 1, Math.Min(RowsInAPart, count - first));
                JsonValue Each(Func<int, JsonValue> value) => JsonValue.Array(ids, value);
                float Single() => (float)random.NextDouble() * 1000;
                var data = new JsonObject
                {
                    ["Position"] = new JsonObject
                    {
                        ["x"] = Each(_ => Single()),
                        ["y"] = Each(_ => Single())
                    }
                };
                if (hasEveryType)
                {
                    data["Mixed"] = new JsonObject
                    {
                        ["flag"] = Each(_ => seed == 1),
                        ["big"] = Each(id => long.MaxValue - id - seed),
                        ["real"] = Each(_ => seed == 1 ? random.NextDouble() : double.NaN),
                        ["text"] = Each(id => $"é{id}"),
                        ["mood"] = Each(_ => seed == 1 ? "idle" : "run"),
                        ["tint"] = Each(_ => new[] { Single(), 0, 1 }),
                    };
                    data["ChildOf"] = Each(id => new JsonObject { ["entity"] = id + seed });
                }
                var group = new JsonObject { ["entities"] = Each(id => id), ["data"] = data };
                parts.Add(FakeDaemon.Part(100_000,
                    $"'changed':[{group}],{(first + RowsInAPart < count ? "'more':true" : "'cursor':'c'")}"));
            }
            return parts;
        }

        private void Read(JsonValue data, bool hasEveryType)
        {
            Changes++;
            Sum += data["Position"]["x"].AsFloat() + data["Position"]["y"].AsFloat();
            if (!hasEveryType) return;
            JsonValue mixed = data["Mixed"];
            Sum += mixed["big"].AsLong() % 2 + mixed["text"].AsString().Length + mixed["tint"][0].AsFloat();
            if (mixed["flag"].AsBool() || mixed["mood"].Is("run")) Sum += data["ChildOf"]["entity"].AsLong();
            if (mixed["real"].AsDouble() > 0) Sum++;
        }
    }
}
