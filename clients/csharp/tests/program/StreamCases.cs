#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using static Worldd.Tests.Check;

namespace Worldd.Tests
{
    internal static class StreamCases
    {
        private const string Three =
            "'reset':true,'added':[{'entities':[1,2,3]," +
            "'data':{'Body':{'x':[1,2,'Infinity'],'on':[true,false,true]},'Tag':['a','b','c']}}]";

        public static void ColumnsLineUpWithEntitiesAfterARemoval()
        {
            using var daemon = new FakeDaemon();
            var removed = new List<(long, bool)>();
            EntityMirror mirror = daemon.Client.Subscribe("Body, ?Tag", new SubscribeOptions
            {
                Removed = (entity, despawned) => removed.Add((entity, despawned)),
            }).Mirror;
            daemon.Frame(0, Three);
            daemon.Frame(1, "'added':[{'entities':[4],'data':{'Body':{'x':[4],'on':[false]},'Tag':null}}]," +
                "'removed':[1,2,9],'despawned':[2]");
            Equal("(1, False) (2, True)", string.Join(" ", removed));
            Is("[3,4]", mirror.Entities.ToArray());
            Is("['Infinity',4]", mirror.Column("Body", "x").ToArray());
            Is("[1,0]", mirror.Column("Body", "on").ToArray());
            Is("['NaN','NaN']", mirror.Column("Body", "z").ToArray());
            Is("{'Body':{'x':4,'on':false},'Tag':null}", mirror[4]);
            Equal(("c", false), (mirror[3]["Tag"].AsString(), mirror[1].HasValue));
        }

        public static void DataThatIsKeptPastItsFrameSaysSoUnlessItWasCloned()
        {
            using var daemon = new FakeDaemon();
            EntityMirror mirror = daemon.Client.Subscribe("Body, Tag").Mirror;
            daemon.Frame(0, Three);
            JsonValue data = mirror[1], body = data["Body"], clone = data.Clone();
            string tag = data["Tag"].AsString();
            daemon.Frame(1, "'changed':[{'entities':[1],'data':{'Body':{'x':[7],'on':[true]},'Tag':['a']}}]");
            Throws<InvalidOperationException>("Clone()", () => _ = data["Body"]);
            Throws<InvalidOperationException>("Clone()", () => _ = body["x"]);
            Is("{'Body':{'x':1,'on':true},'Tag':'a'}", clone);
            That(ReferenceEquals(tag, mirror[1]["Tag"].AsString()), "a text that stays is the same string");
        }

        public static void ACallbackThatThrowsCostsTheOthersNothing()
        {
            using var daemon = new FakeDaemon();
            var heard = new List<long>();
            daemon.Client.Subscribe("Body", new SubscribeOptions
            {
                Added = (entity, _) =>
                {
                    heard.Add(entity);
                    throw new NotSupportedException($"no scene for {entity}");
                },
                Frame = _ => daemon.Client.Poll(),
            });
            Throws<NotSupportedException>("no scene for 1", () => daemon.Frame(0, Three));
            Is("[1,2,3]", heard.ToArray());
            Throws<InvalidOperationException>("from within Poll", () => daemon.Frame(1, ""));
            Equal(ConnectionStatus.Connected, daemon.Client.Status);
        }

        public static void UnsubscribingInACallbackStopsTheRestAndFreesTheStream()
        {
            using var daemon = new FakeDaemon { Sent = new List<JsonValue>() };
            int heard = 0;
            WorlddStream? stream = null;
            stream = daemon.Client.Subscribe("Body", new SubscribeOptions
            {
                Added = (_, _) => { heard++; stream!.Unsubscribe(); },
                Frame = _ => heard++,
            });
            daemon.Frame(0, Three);
            Equal((1, "stream.unsubscribe"), (heard, daemon.Sent.Last()["method"].AsString()));
        }

        public static void EachFrameIsAcknowledgedAndAPlayersAcksGoWithItsInputs()
        {
            using var daemon = new FakeDaemon { Sent = new List<JsonValue>() };
            daemon.Client.Subscribe("Body");
            daemon.Frame(0, Three);
            Is("['auto',{'stream':1,'cursor':'c0'}]",
                JsonValue.Array(daemon.Sent[0]["params"]["window"], daemon.Sent[1]["params"]));
            daemon.Client.SendInput(Json("{}"));
            daemon.Frame(1, "");
            daemon.Client.SendInput(Json("{}"));
            Is("['input.send','stream.ack']", JsonValue.Array(daemon.Sent[3].Items, each => each["method"]));
            daemon.Frame(2, "");
            daemon.NowMs += 50;
            daemon.Client.Poll();
            Is("'c2'", daemon.Sent[4]["params"]["cursor"]);
        }

        public static void AMalformedFrameEndsTheLinkAndTheStreamStartsAfresh()
        {
            using var daemon = new FakeDaemon { Sent = new List<JsonValue>() };
            daemon.Client.Subscribe("Body");
            daemon.Frame(0, Three);
            daemon.Frame(1, "'changed':[{'entities':[1,2],'data':{'Tag':['z']}}]");
            Equal(ConnectionStatus.Reconnecting, daemon.Client.Status);
            daemon.NowMs += 200;
            PollUntil(daemon.Client, () => daemon.Client.Status == ConnectionStatus.Connected);
            Is("{'format':'columns','query':'Body','window':'auto'}", daemon.Sent.Last()["params"]);
        }

        public static void MistakenOptionsAreNamedAndAnEndThatNobodyHearsIsLogged()
        {
            using var daemon = new FakeDaemon();
            WorlddClient client = daemon.Client;
            Throws<ArgumentException>("an id is lost", () => client.Subscribe(7));
            Throws<ArgumentException>("option Events",
                () => client.Subscribe(new SubscribeOptions { Event = _ => { } }));
            Throws<ArgumentException>("option Limit",
                () => client.Subscribe("A", new SubscribeOptions { Reordered = _ => { } }));
            Throws<ArgumentException>("option Aggregate",
                () => client.Subscribe("A", new SubscribeOptions { Group = (_, _) => { } }));
            client.Subscribe(new SubscribeOptions { Events = new[] { "hit" } });
            daemon.Frame(0, "'events_lost':5");
            client.Dispose();
            WorlddStream late = client.Subscribe("A");
            Throws<WorlddException>("closed", () => client.Wait(late.Ready));
            Equal("worldd: a stream lost 5 events|worldd: a stream ended: the client is closed",
                string.Join("|", daemon.Warnings));
        }

        public static void MirrorsAndViewsEqualTheirQueriesThroughRandomWritesAndAlters(string address)
        {
            using var client = new WorlddClient(address);
            client.Wait(client.ConnectAsync());
            var options = new ViewOptions { Adapt = true, Smooth = new[] { "Position" } };
            var views = new[] { "*", "?Position, ?Mixed, ?Frozen" }
                .ToDictionary(query => query, query => client.Interpolate(query, options));
            JsonValue Call(string method, string json) => client.Wait(client.CallAsync(method, Json(json)));
            var random = new Random(1);
            var entities = new List<long>();
            for (int step = 1; step <= 60; step++)
            {
                for (int write = 0; write < 4; write++)
                {
                    entities.Add(Call("entity.spawn", "{}")["entity"].AsLong());
                    long entity = entities[random.Next(entities.Count)];
                    var (method, components) = random.Next(5) switch
                    {
                        0 => ("set", $"{{'Position':{{'x':{step}}},'Frozen':true}}"),
                        1 => ("set", $"{{'Mixed':{{'extra':[{step}],'tint':[1,'NaN',{step}]}}}}"),
                        2 => ("set", $"{{'Mixed':{{'extra':{{'a':{step}}},'tint':[1,2,3],'text':'{step}'}}}}"),
                        3 => ("remove", "['Position','Mixed']"),
                        _ => ("despawn", null),
                    };
                    if (components == null) entities.Remove(entity);
                    string more = components == null ? "" : $",'components':{components}";
                    Call($"entity.{method}", $"{{'entity':{entity}{more}}}");
                }
                if (step == 20) Call("component.alter", "{'name':'Position','remove':['y']}");
                if (step == 40) Call("component.alter", "{'name':'Position','add':{'z':'u64'}}");
                Call("world.step", "{}");
                if (step % 10 != 5) continue;
                foreach (var (query, view) in views)
                {
                    JsonValue rows = Call("query.run", $"{{'query':'{query}'}}")["rows"];
                    PollUntil(client, () => view.Tick == step);
                    foreach (EntityMirror mirror in new[] { view.Mirror, view.Stream.Mirror })
                    {
                        Equal(rows.Count, mirror.Count);
                        foreach (JsonValue row in rows.Items) Equal(row["data"], mirror[row["entity"].AsLong()]);
                    }
                }
            }
        }

        public static void ResourcesAndTheOtherOptionsReachTheDaemon(string address)
        {
            using var client = new WorlddClient(address);
            var ticks = new List<long>();
            WorlddStream stream = client.Subscribe("Position", new SubscribeOptions
            {
                Resources = new[] { "Health" },
                Decimals = 1,
                Every = 2,
                Progress = true,
                Lossless = true,
                Frame = frame => ticks.Add(frame.Tick),
            });
            client.Wait(client.ConnectAsync());
            _ = client.CallAsync("entity.spawn", Json("{'components':{'Position':{'x':1.26}}}"));
            _ = client.CallAsync("resource.set", Json("{'name':'Health','value':3}"));
            for (int step = 0; step < 10; step++) client.Wait(client.CallAsync("world.step", Json("{'count':2}")));
            Is("[0,2,4,6,8,10,12,14,16,18,20]", ticks.ToArray());
            Is("[3,1.3]", JsonValue.Array(stream.Resources["Health"], stream.Mirror.Single().Value["Position"]["x"]));
            _ = client.CallAsync("resource.remove", Json("{'name':'Health'}"));
            client.Wait(client.CallAsync("world.step", Json("{'count':2}")));
            Equal(0, stream.Resources.Count);
        }
    }
}
