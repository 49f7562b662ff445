#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Worldd.Tests
{
    /// <summary>Times frames in which every entity's position changes, without a socket.</summary>
    internal static class Bench
    {
        public static void Run()
        {
            Console.WriteLine(
                "changes  as      pool thread, us  game thread, us  bytes allocated (medians for a frame)");
            Measure(10_000, true); // Warms up the compiler.
            foreach (int count in new[] { 100, 10_000 })
            {
                foreach (bool isInterpolated in new[] { false, true })
                {
                    var (poolUs, gameUs, bytes) = Measure(count, isInterpolated);
                    string kind = isInterpolated ? "view" : "stream";
                    Console.WriteLine($"{count,7}  {kind,-6}  {poolUs,15:0}  {gameUs,15:0}  {bytes,15:0}");
                }
            }
        }

        private static (double, double, double) Measure(int count, bool isInterpolated)
        {
            using var world = new SteadyWorld(count, isInterpolated, false);
            List<double> poolUs = new List<double>(), gameUs = new List<double>(), bytes = new List<double>();
            for (int frame = 0; frame < 500; frame++)
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                double startUs = NowUs();
                world.Receive();
                double receivedUs = NowUs();
                world.Draw();
                double drawnUs = NowUs();
                bytes.Add(GC.GetAllocatedBytesForCurrentThread() - before);
                poolUs.Add(receivedUs - startUs);
                gameUs.Add(drawnUs - receivedUs);
            }
            return (Median(poolUs), Median(gameUs), Median(bytes));
        }

        private static double NowUs() => Stopwatch.GetTimestamp() * 1e6 / Stopwatch.Frequency;

        private static double Median(List<double> values)
        {
            values.Sort();
            return values[values.Count / 2];
        }
    }
}
