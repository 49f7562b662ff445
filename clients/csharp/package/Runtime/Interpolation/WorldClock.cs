#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>
    /// A world's clock as of the last poll, by the quickest of the last readings, which leaves the least
    /// doubt. All is null until the daemon has answered.
    /// </summary>
    public sealed class WorldClock
    {
        private const int KeptReadings = 8;
        private const double AskEveryMs = 1000;
        /// <summary>Until there are this many readings, it asks more often.</summary>
        private const int FirstReadings = 4;
        private const double FirstAskEveryMs = 100;
        /// <summary>How much faster or slower than the world it may run to take up a better reading.</summary>
        private const double MaxSlew = 0.1;
        /// <summary>A clock that is further off jumps.</summary>
        private const double MaxSlewedMs = 250;

        private readonly WorlddClient client;
        private readonly Loop loop;
        /// <summary>
        /// The daemon was at Tick at AtMs, give or take half the round trip. All are at the present rate,
        /// and in agreement.
        /// </summary>
        private readonly List<(double Tick, double AtMs, double TripMs)> readings =
            new List<(double, double, double)>();
        private (double Tick, double AtMs, double TripMs) quickest;
        private double nextAskMs = double.NegativeInfinity, updatedMs;
        private bool isAsking;

        internal WorldClock(WorlddClient client, Loop loop, string? world)
        {
            this.client = client;
            this.loop = loop;
            World = world;
        }

        /// <summary>The tick that the daemon is at, with a fraction.</summary>
        public double? Tick { get; private set; }

        /// <summary>Ticks a second; 0 while the world is paused.</summary>
        public double? Rate { get; private set; }

        /// <summary>The seconds that a tick simulates.</summary>
        public double? Dt { get; private set; }

        /// <summary>The median of the last few, with the wait for the next poll.</summary>
        public TimeSpan? RoundTrip { get; private set; }

        internal string? World { get; }

        internal void Update(double nowMs)
        {
            if (nowMs >= nextAskMs && !isAsking && client.Status == ConnectionStatus.Connected) _ = AskAsync();
            if (Tick == null) return;
            double step = TicksIn(Math.Max(nowMs - updatedMs, 0));
            double wanted = quickest.Tick + TicksIn(nowMs - quickest.AtMs), error = wanted - (Tick.Value + step);
            double slew = Math.Clamp(error, -step * MaxSlew, step * MaxSlew);
            Tick = Math.Abs(error) > TicksIn(MaxSlewedMs) ? wanted : Tick + step + slew;
            updatedMs = nowMs;
        }

        private async Task AskAsync()
        {
            double askedMs = loop.NowMs;
            nextAskMs = askedMs + AskEveryMs;
            isAsking = true;
            try
            {
                var parameters = new JsonObject { ["world"] = JsonValue.Optional(World) };
                Take(await loop.Resume(client.CallAsync("world.clock", parameters)), askedMs, loop.NowMs);
                if (Rate > 0 && readings.Count < FirstReadings) nextAskMs = askedMs + FirstAskEveryMs;
            }
            catch (WorlddException)
            {
                // The clock runs on as it was. The streams tell the game of the cause.
            }
            isAsking = false;
        }

        private void Take(JsonValue answer, double askedMs, double nowMs)
        {
            bool isNewRate = answer["rate"].AsDouble() != Rate;
            Rate = answer["rate"].AsDouble();
            Dt = answer["dt"].AsDouble();
            double tick = answer["tick"].AsDouble() + Math.Min(TicksIn(answer["elapsed_ms"].AsDouble()), 1);
            double atMs = (askedMs + nowMs) / 2, tripMs = nowMs - askedMs;
            // The others are of no more use if the world has lost ticks since, or is another.
            readings.RemoveAll(old => isNewRate ||
                Math.Abs(old.Tick + TicksIn(atMs - old.AtMs) - tick) > TicksIn((old.TripMs + tripMs) / 2) + 0.5);
            if (readings.Count == KeptReadings) readings.RemoveAt(0);
            readings.Add((tick, atMs, tripMs));
            var byTrip = readings.ToList();
            byTrip.Sort((a, b) => a.TripMs.CompareTo(b.TripMs));
            quickest = byTrip[0];
            RoundTrip =
                TimeSpan.FromTicks((long)(byTrip[(byTrip.Count - 1) / 2].TripMs * TimeSpan.TicksPerMillisecond));
            if (!isNewRate) return;
            Tick = tick + TicksIn(nowMs - atMs);
            updatedMs = nowMs;
        }

        private double TicksIn(double spanMs) => spanMs * (Rate ?? 0) / 1000;
    }
}
