#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using static Worldd.Tests.Check;

namespace Worldd.Tests
{
    /// <summary>A world ticks every 50 ms, and the game draws every 10 ms.</summary>
    internal static class ViewCases
    {
        public static void MotionIsEvenAndTheDelayFollowsTheJitterUpAndDown()
        {
            using var game = new Game(new ViewOptions());
            game.Play(100, Walk);
            Near(60, game.View.Delay.TotalMilliseconds, 1);
            game.JitterMs = 80;
            game.Play(100, Walk);
            That(game.View.Delay.TotalMilliseconds > 110, "the delay has grown");
            MovesEvenly(game.Play(100, Walk), 0.2, 0.02);
            game.JitterMs = 0;
            MovesEvenly(game.Play(120, Walk), 0.2, 0.051);
            Near(60, game.View.Delay.TotalMilliseconds, 1);
            Near(game.Daemon.NowMs / 50, game.View.Clock.Tick ?? 0, 0.11);
        }

        public static void AFixedDelayStays()
        {
            using var game = new Game(new ViewOptions { Delay = TimeSpan.FromMilliseconds(200) });
            double shown = game.Play(100, Walk).Last();
            Near(game.Daemon.NowMs / 50 - 4, shown, 0.01);
        }

        public static void AStreamWithEveryASensorAndASteppedWorldMoveEvenly()
        {
            (ViewOptions, int, double)[] cases =
            {
                (new ViewOptions { Every = 4 }, 4, 20),
                (new ViewOptions { Interval = TimeSpan.FromSeconds(1) }, 20, 20),
                (new ViewOptions(), 1, 0),
            };
            foreach (var (options, every, rate) in cases)
            {
                using var game = new Game(options, rate);
                game.Play(200, tick => tick % every == 0 ? Walk(tick) : null);
                MovesEvenly(game.Play(100, tick => tick % every == 0 ? Walk(tick) : null), 0.2, 0.01);
            }
        }

        public static void AnEntityThatHasRestedStartsFromItsPlace()
        {
            using var game = new Game(new ViewOptions());
            List<double> places = game.Play(100, tick => tick > 60 ? Walk(tick - 60) : null);
            Equal(0, places[60 * 5]);
            MovesEvenly(places.GetRange(63 * 5, 100), 0.2, 0.03);
            That(places.Zip(places.Skip(1), (a, b) => b - a).Max() < 0.26, "it never jumps");
        }

        public static void AnglesTurnTheShortWayListsGlideAndTheRestChangesAtItsTick()
        {
            var options = new ViewOptions { Smooth = new[] { "Position", "Pose" }, Degrees = new[] { "Pose.turn" } };
            using var game = new Game(options);
            string Pose(long tick) => Change(
                $"'Position':{{'x':[{tick}]}},'Health':[{tick}]," +
                $"'Pose':{{'turn':[{tick * 100 % 360}],'at':[[{tick},7]],'mood':['m{tick}']}}");
            game.Play(50, Pose);
            game.Drawing = () =>
            {
                double tick = game.View.Tick ?? 0;
                JsonValue data = game.View.Mirror[1];
                Near(0, Math.IEEERemainder(data["Pose"]["turn"].AsDouble() - tick * 100, 360), 1e-6);
                Near(tick, data["Pose"]["at"][0].AsDouble(), 1e-6);
                Equal((7, (long)tick, $"m{(long)tick}"),
                    (data["Pose"]["at"][1].AsInt(), data["Health"].AsLong(), data["Pose"]["mood"].AsString()));
                Equal(game.View.Stream.Tick, game.View.Stream.Mirror[1]["Pose"]["at"][0].AsLong());
            };
            That(game.Play(20, Pose).Exists(place => place % 1 != 0), "some drawings were between ticks");
        }

        public static void ATeleportIsNeverShownHalfDone()
        {
            using var game = new Game(new ViewOptions { Teleport = 5 });
            List<double> places = game.Play(100, tick => Walk(tick < 50 ? tick : tick + 1000));
            That(places.TrueForAll(place => place <= 49 || place >= 1050), "no place is in between");
            MovesEvenly(places.GetRange(300, 100), 0.2, 0.01);
        }

        public static void AResetIsShownAtOnceAndMotionGoesOn()
        {
            using var game = new Game(new ViewOptions());
            game.Play(100, Walk);
            game.Daemon.Frame(100, "'reset':true,'added':[{'entities':[1],'data':{'Position':{'x':[600]}}}]");
            Equal((100, 600), (game.View.Tick, game.Place));
            List<double> places = game.Play(100, tick => Walk(tick + 500));
            That(places.Min() >= 600, "nothing glides from the old place");
            MovesEvenly(places.GetRange(300, 100), 0.2, 0.01);
        }

        public static void CallbacksWaitForTheirTickAndTheLastFramesAreShownAtTheEnd()
        {
            var heard = new List<string>();
            Game? game = null;
            void Hear(string what) => heard.Add($"{what}@{(long?)game?.View.Tick}");
            using var owner = game = new Game(new ViewOptions
            {
                Delay = TimeSpan.FromMilliseconds(200),
                Events = new[] { "boom" },
                Added = (entity, _) => Hear($"+{entity}"),
                Removed = (entity, despawned) => Hear($"-{entity}{despawned}"),
                Event = each => Hear(each.Name),
                Ended = error => Hear(error.Kind),
            });
            game.Play(60, tick => Walk(tick) + tick switch
            {
                40 => ",'added':[{'entities':[7],'data':{'Position':{'x':[0]}}}]",
                45 => ",'removed':[7],'despawned':[7],'events':[{'name':'boom','data':null,'tick':45,'from':null}]",
                60 => ",'removed':[1]",
                _ => "",
            });
            Equal("+1@ +7@40 -7True@45 boom@45", string.Join(" ", heard));
            heard.Clear();
            game.Daemon.Push("{'method':'stream.end','params':{'stream':1,'error':{'data':{'kind':'UnknownWorld'}}}}");
            game.Daemon.Client.Poll();
            Equal("UnknownWorld@60", heard.Last());
        }

        public static void AfterAStallOfTheGameTheViewIsInThePresentAtOnce()
        {
            using var game = new Game(new ViewOptions());
            game.Play(100, Walk);
            game.IsStalled = true;
            game.Play(60, Walk);
            game.IsStalled = false;
            List<double> places = game.Play(20, Walk);
            Near(159, places[0], 0.5);
            MovesEvenly(places, 0.2, 0.01);
        }

        public static void TheFrameThatAStallWasMergedIntoIsShownAtOnceAndAddsNoDelay()
        {
            using var game = new Game(new ViewOptions());
            game.Play(100, Walk);
            game.IsStalled = true;
            game.Play(200, tick => tick < 104 ? Walk(tick) : null);
            game.IsStalled = false;
            List<double> places = game.Play(40, tick => Walk(tick) + (tick == 301 ? ",'skipped':197" : ""));
            Equal(301, places[4]);
            Near(339, places.Last(), 0.5);
            Near(60, game.View.Delay.TotalMilliseconds, 1);
        }

        public static void ALinkSoSlowThatEveryFrameIsMergedStillMovesEvenly()
        {
            using var game = new Game(new ViewOptions());
            static string? Merged(long tick) => tick % 20 == 0 ? Walk(tick) + ",'skipped':19" : null;
            game.Play(200, Merged);
            MovesEvenly(game.Play(100, Merged), 0.2, 0.01);
        }

        public static void DisposingDuringTheLastFramesStopsTheirCallbacks()
        {
            var heard = new List<string>();
            Game? game = null;
            using var owner = game = new Game(new ViewOptions
            {
                Delay = TimeSpan.FromSeconds(1),
                Changed = (_, _) =>
                {
                    if (!game!.View.Stream.IsDone) return;
                    heard.Add("changed");
                    game.Dispose();
                },
                Ended = _ => heard.Add("ended"),
            });
            game.Play(60, Walk);
            game.Daemon.Push("{'method':'stream.end','params':{'stream':1,'error':{}}}");
            game.Daemon.Client.Poll();
            Equal("changed", string.Join(" ", heard));
        }

        public static void BadOptionsAreNamed()
        {
            using var game = new Game(new ViewOptions { Smooth = new[] { "Positon" } });
            Equal("worldd: the query brings no numbers at Positon; see the option Smooth",
                game.Daemon.Warnings.Single());
            WorlddClient client = game.Daemon.Client;
            Throws<ArgumentException>("Radians takes paths",
                () => client.Interpolate("A", new ViewOptions { Radians = new[] { "a.b.c" } }));
            Throws<ArgumentException>("Teleport must", () => client.Interpolate("A", new ViewOptions { Teleport = 0 }));
            Throws<ArgumentException>("negative",
                () => client.Interpolate("A", new ViewOptions { Delay = TimeSpan.MinValue }));
        }

        private static string Change(string data) => $"'changed':[{{'entities':[1],'data':{{{data}}}}}]";

        private static string Walk(long x) => Change($"'Position':{{'x':[{x}]}}");

        private static void MovesEvenly(List<double> places, double step, double tolerance)
        {
            for (int index = 1; index < places.Count; index++) Near(step, places[index] - places[index - 1], tolerance);
        }

        /// <summary>A view of the entity 1, which starts at x = 0.</summary>
        private sealed class Game : IDisposable
        {
            private readonly Queue<(double DueMs, byte[] Frame)> underWay = new Queue<(double, byte[])>();
            private readonly Random random = new Random(1);

            public Game(ViewOptions options, double rate = 20)
            {
                Daemon.Rate = rate;
                View = Daemon.Client.Interpolate("Position, ?Pose", options);
                Daemon.Frame(0, "'reset':true,'added':[{'entities':[1],'data':{'Position':{'x':[0]},'Pose':null}}]");
            }

            public FakeDaemon Daemon { get; } = new FakeDaemon();
            public InterpolatedView View { get; }
            public double JitterMs { get; set; }
            public bool IsStalled { get; set; }
            public Action? Drawing { get; set; }
            public double Place => View.Mirror[1]["Position"]["x"].AsDouble();

            /// <summary>
            /// Gives the entity's place at each drawing. A tick for which there is null has no
            /// frame.
            /// </summary>
            public List<double> Play(int ticks, Func<long, string?> frameAt)
            {
                var places = new List<double>();
                for (int step = 0; step < ticks * 5; step++)
                {
                    long tick = (long)(Daemon.NowMs += 10) / 50;
                    if (Daemon.NowMs % 50 == 0 && frameAt(tick) is string members)
                        underWay.Enqueue((Daemon.NowMs + random.NextDouble() * JitterMs,
                            FakeDaemon.Part(tick, $"{members},'cursor':'c'")));
                    while (underWay.Count > 0 && underWay.Peek().DueMs <= Daemon.NowMs)
                        Daemon.Push(underWay.Dequeue().Frame);
                    if (IsStalled) continue;
                    Daemon.Client.Poll();
                    Drawing?.Invoke();
                    places.Add(Place);
                }
                return places;
            }

            public void Dispose() => Daemon.Dispose();
        }
    }
}
