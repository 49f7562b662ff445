#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// Works out, from when a stream's frames arrive, which tick can be shown when. A frame tells of
    /// motion from its start to its own tick, so it must be here before that start is shown. The
    /// timeline runs just late enough for nearly all of the last frames to have been in time.
    /// </summary>
    internal sealed class Timeline
    {
        private const double WindowMs = 4000;
        private const int MinArrivals = 8, MaxArrivals = 256;
        private const double ShareInTime = 0.97;
        private const double MarginMs = 10;
        /// <summary>A frame that is further from when it was due is a pause, a seek or an outage.</summary>
        private const double MaxJitterMs = 500;
        /// <summary>The pace is measured over at least this long, if the world's rate tells what to expect.</summary>
        private const double MeasureMs = 1000;
        /// <summary>A measured pace that is this near the expected one is taken to be that.</summary>
        private const double PaceTolerance = 0.04;
        /// <summary>Ticks that are stepped at longer intervals are shown as they come.</summary>
        private const double MaxStepMs = 5000;

        private readonly double? fixedDelayMs;
        private readonly List<(long Tick, double Start, double AtMs)> arrivals =
            new List<(long, double, double)>(MaxArrivals + 1);
        private readonly double[] needsMs = new double[MaxArrivals];
        private double expectedTickMs;
        /// <summary>When the newest frame would have come, had it been as quick as the quickest.</summary>
        private double dueMs;

        public Timeline(double? fixedDelayMs) => this.fixedDelayMs = fixedDelayMs;

        /// <summary>How long a tick takes, or 0 if that is not known.</summary>
        public double TickMs { get; private set; }

        public double DelayMs { get; private set; }

        private int Last => arrivals.Count - 1;

        public void Restart() => arrivals.Clear();

        /// <summary>Of a later tick than the last. Expect 0 if the world is stepped, or the past is playing.</summary>
        public void Add(long tick, double start, double atMs, double expectedMs)
        {
            if (expectedMs != expectedTickMs || IsBreak(tick, start, atMs)) Restart();
            expectedTickMs = expectedMs;
            arrivals.Add((tick, start, atMs));
            while (arrivals.Count > (atMs - arrivals[0].AtMs > WindowMs ? MinArrivals : MaxArrivals))
                arrivals.RemoveAt(0);

            TickMs = Measure();
            dueMs = double.PositiveInfinity;
            for (int index = 0; index < arrivals.Count; index++)
            {
                var each = arrivals[index];
                dueMs = Math.Min(dueMs, each.AtMs + (tick - each.Tick) * TickMs);
                needsMs[index] = each.AtMs + (tick - each.Start) * TickMs;
            }
            Array.Sort(needsMs, 0, arrivals.Count);
            double neededMs = needsMs[(int)(arrivals.Count * ShareInTime)] - dueMs;
            DelayMs = fixedDelayMs ?? (TickMs > 0 ? neededMs + MarginMs : 0);
        }

        /// <summary>The tick to show, or infinity for the newest while the pace is not known.</summary>
        public double TickAt(double nowMs) => arrivals.Count == 0 || TickMs <= 0
            ? double.PositiveInfinity
            : arrivals[Last].Tick + (nowMs - dueMs - DelayMs) / TickMs;

        private bool IsBreak(long tick, double start, double atMs)
        {
            if (arrivals.Count == 0) return false;
            if (TickMs <= 0) return atMs - arrivals[Last].AtMs > MaxStepMs;
            double lateMs = atMs - dueMs - (tick - arrivals[Last].Tick) * TickMs;
            return Math.Abs(lateMs) > Math.Max(MaxJitterMs, (tick - start) * TickMs);
        }

        /// <summary>Frames are only ever held up, so the quickest ones, early and late, give the true pace.</summary>
        private double Measure()
        {
            double expected = expectedTickMs;
            if (Last == 0 || (expected > 0 && arrivals[Last].AtMs - arrivals[0].AtMs < MeasureMs)) return expected;
            double rough = expected > 0 ? expected : Slope(0, Last);
            int third = (arrivals.Count + 2) / 3;
            double measured = Slope(Quickest(0, third, rough), Quickest(arrivals.Count - third, third, rough));
            return Math.Abs(measured - expected) <= expected * PaceTolerance ? expected : measured;
        }

        private int Quickest(int first, int count, double roughTickMs)
        {
            int best = first;
            for (int index = first + 1; index < first + count; index++)
                if (Slope(best, index) < roughTickMs) best = index;
            return best;
        }

        private double Slope(int from, int to) =>
            (arrivals[to].AtMs - arrivals[from].AtMs) / (arrivals[to].Tick - arrivals[from].Tick);
    }
}
