#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// <c>Removed</c>, <c>Added</c>, <c>Changed</c> and <c>Event</c> are held back until the view shows
    /// their tick. The other callbacks run when their frame arrives.
    /// </summary>
    public sealed class ViewOptions : SubscribeOptions
    {
        /// <summary>The numbers that move between frames: a slot for all of its numbers, or "Slot.field".</summary>
        public IEnumerable<string> Smooth { get; set; } = new[] { "Position" };

        /// <summary>Angles, which turn the short way round.</summary>
        public IEnumerable<string> Radians { get; set; } = Array.Empty<string>();

        /// <summary>The same in degrees, such as a bearing or a longitude.</summary>
        public IEnumerable<string> Degrees { get; set; } = Array.Empty<string>();

        /// <summary>A move of the smooth numbers that is longer than this is shown as a jump.</summary>
        public double Teleport { get; set; } = double.PositiveInfinity;

        /// <summary>A fixed delay, in place of one that adapts.</summary>
        public TimeSpan? Delay { get; set; }

        /// <summary>
        /// For entities that are written less often than frames come, as by a sensor: how long a move
        /// from one value to the next may take. It adds to the delay.
        /// </summary>
        public TimeSpan Interval { get; set; }
    }
}
