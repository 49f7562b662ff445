#nullable enable
using System;
using static Worldd.Tests.Check;

namespace Worldd.Tests
{
    internal static class AllocationCases
    {
        public static void ASteadyFrameAllocatesNothingForEachEntity() => Compare(false);

        public static void NorDoesItsInterpolation() => Compare(true);

        private static void Compare(bool isInterpolated)
        {
            long few = BytesOfAFrame(100, isInterpolated), many = BytesOfAFrame(2000, isInterpolated);
            Near(few, many, 64);
            That(few < 1000, $"{few} bytes are no more than an ack takes");
        }

        /// <summary>The least of a few frames, since a view asks for the clock now and then.</summary>
        private static long BytesOfAFrame(int count, bool isInterpolated)
        {
            using var world = new SteadyWorld(count, isInterpolated, true);
            long least = long.MaxValue;
            for (int frame = 0; frame < 12; frame++)
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                world.Receive();
                world.Draw();
                least = Math.Min(least, GC.GetAllocatedBytesForCurrentThread() - before);
            }
            That(world.Changes >= 8 * count && world.Sum > 0, "the callbacks have read the changes");
            return least;
        }
    }
}
