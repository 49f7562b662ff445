#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>Plans how each entity gets from its place in one frame to the next, and puts it on that way.</summary>
    internal sealed class Motion
    {
        private readonly Channels channels;
        /// <summary>As of the newest frame.</summary>
        private readonly Dictionary<long, Waypoint> newest = new Dictionary<long, Waypoint>();
        private readonly Stack<Waypoint> spare = new Stack<Waypoint>();

        public Motion(Channels channels) => this.channels = channels;

        /// <summary>Adds the moves to a delta, which so many frames were merged into.</summary>
        public void Plan(Delta delta, double shownTick, double frames)
        {
            foreach (var (entity, _) in delta.Removed)
                if (newest.Remove(entity, out Waypoint? gone)) spare.Push(gone);
            channels.Learn(delta.Rows);
            channels.Bind(delta.Rows);
            int count = delta.ChannelCount = channels.Count;
            for (int row = 0; row < delta.Rows.RowCount; row++)
            {
                long entity = delta.Rows.EntityAt(row);
                Waypoint last = WaypointOf(entity, delta.Tick);
                bool hasMoved = false;
                double squaredLength = 0;
                for (int channel = 0; channel < count; channel++)
                {
                    double from = last.Numbers[channel], to = last.Numbers[channel] = channels.Get(channel, row);
                    double way = channels.Way(channel, from, to);
                    hasMoved |= !from.Equals(to);
                    if (!channels.IsAngle(channel)) squaredLength += way * way;
                    delta.Ways.Add((from, way));
                }
                // A move begins where the last one ends, and never in what was already shown.
                double start = Math.Max(Math.Max(delta.Start, last.Tick), shownTick);
                if (hasMoved) last.Tick = delta.Tick;
                if (hasMoved && start < delta.Tick && !channels.IsTeleport(squaredLength, frames))
                    delta.Moves.Add((entity, start));
                else
                    delta.Ways.RemoveRange(delta.Ways.Count - count, count);
            }
        }

        /// <summary>After a jump, every entity stands at its place as of that tick.</summary>
        public void Restart(long tick)
        {
            foreach (Waypoint waypoint in newest.Values) waypoint.Tick = tick;
        }

        /// <summary>Puts the entities that are under way to a delta where they are at a tick before it.</summary>
        public void Show(Delta delta, double tick, EntityMirror mirror)
        {
            if (tick <= delta.Start) return;
            channels.Bind(mirror.Table);
            for (int move = 0, row = -1; move < delta.Moves.Count; move++)
            {
                var (entity, start) = delta.Moves[move];
                if (tick <= start || (row = mirror.IndexOf(entity, row)) < 0) continue;
                double share = (tick - start) / (delta.Tick - start);
                for (int channel = 0; channel < delta.ChannelCount; channel++)
                {
                    var (from, way) = delta.Ways[move * delta.ChannelCount + channel];
                    channels.Set(channel, row, from + share * way);
                }
            }
        }

        /// <summary>A new one is of this tick, so that its entity appears without a move.</summary>
        private Waypoint WaypointOf(long entity, long tick)
        {
            int known = 0;
            if (newest.TryGetValue(entity, out Waypoint? waypoint)) known = waypoint.Numbers.Length;
            else
            {
                newest[entity] = waypoint = spare.Count > 0 ? spare.Pop() : new Waypoint();
                waypoint.Tick = tick;
            }
            if (known == channels.Count) return waypoint;
            Array.Resize(ref waypoint.Numbers, channels.Count);
            waypoint.Numbers.AsSpan(known).Fill(double.NaN);
            return waypoint;
        }

        /// <summary>An entity's smoothed numbers from a tick on.</summary>
        private sealed class Waypoint
        {
            public long Tick;
            public double[] Numbers = Array.Empty<double>();
        }
    }
}
