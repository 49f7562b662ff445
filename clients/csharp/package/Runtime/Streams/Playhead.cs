#nullable enable
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Where in time a stream is headed, and how fast: what a reconnect must ask for again.</summary>
    internal sealed class Playhead
    {
        /// <summary>How many seeks have had a target: until now, and when the arriving frame began.</summary>
        private int seeks, frameSeeks;
        private TaskCompletionSource<bool>? arrival;

        public double? Speed { get; private set; }

        /// <summary>The last seek's <c>at</c> until its frame is in the mirror, and then undefined.</summary>
        public JsonValue Target { get; private set; }

        /// <summary>Completes when the target is reached, or on <see cref="Release"/>.</summary>
        public Task Arrival => (arrival ??= new TaskCompletionSource<bool>()).Task;

        public void Set(JsonValue at, double? speed)
        {
            Speed = speed ?? Speed;
            if (at.Kind == JsonKind.Undefined) return;
            Target = at;
            seeks++;
        }

        /// <summary>The parts of a frame that began before a seek's reply are still of the old tick.</summary>
        public void FrameBegan() => frameSeeks = seeks;

        public void FrameApplied()
        {
            if (frameSeeks != seeks) return;
            Target = default;
            Release();
        }

        public void Release()
        {
            arrival?.SetResult(true);
            arrival = null;
        }
    }
}
