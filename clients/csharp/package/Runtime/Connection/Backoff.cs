#nullable enable
using System;

namespace Worldd
{
    /// <summary>The delays between attempts, which double up to a bound.</summary>
    internal sealed class Backoff
    {
        public const double MaxDelayMs = 3000;
        private const double FirstDelayMs = 100;

        // Mono seeds by the clock, which would give all clients of a process the same delays.
        private readonly Random random = new Random(Guid.NewGuid().GetHashCode());
        private double delayMs = FirstDelayMs;

        public double NextMs()
        {
            // The jitter keeps the clients of a restarted daemon from all coming back at once.
            double nextMs = delayMs * (0.5 + random.NextDouble() / 2);
            delayMs = Math.Min(2 * delayMs, MaxDelayMs);
            return nextMs;
        }

        public void Reset() => delayMs = FirstDelayMs;
    }
}
