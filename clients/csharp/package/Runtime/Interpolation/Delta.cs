#nullable enable
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>What a frame told, until its tick is shown. It is then used for another frame.</summary>
    internal sealed class Delta
    {
        public long Tick { get; set; }

        /// <summary>Nothing in it begins to move before this tick.</summary>
        public double Start { get; set; }

        public List<(long Entity, bool Despawned)> Removed { get; } = new List<(long, bool)>();

        /// <summary>Copies of those that were added or changed.</summary>
        public Table Rows { get; } = new Table();

        public List<WorldEvent> Events { get; } = new List<WorldEvent>();

        /// <summary>The entities that glide to their row, and from which tick on.</summary>
        public List<(long Entity, double Start)> Moves { get; } = new List<(long, double)>();

        /// <summary>For each move in turn, one for each of <see cref="ChannelCount"/> channels.</summary>
        public List<(double From, double Way)> Ways { get; } = new List<(double, double)>();

        public int ChannelCount { get; set; }

        public void Clear()
        {
            Removed.Clear();
            Rows.Truncate(0);
            Events.Clear();
            Moves.Clear();
            Ways.Clear();
        }
    }
}
