#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>
    /// What a query matched a moment ago, between two frames. Frames wait in a queue until their tick
    /// is shown, and each <see cref="WorlddClient.Poll"/> moves the view on.
    /// </summary>
    public sealed class InterpolatedView
    {
        /// <summary>The view makes up about two thirds of a difference from its timeline in this long.</summary>
        private const double CatchUpMs = 400;
        /// <summary>It does so by running slower, or at most this much faster.</summary>
        private const double MaxCatchUp = 0.25;
        /// <summary>A view that is further behind jumps.</summary>
        private const double MaxBehindMs = 500;

        private readonly Loop loop;
        private readonly ViewOptions options;
        private readonly Motion motion;
        private readonly Timeline timeline;
        private readonly Queue<Delta> queue = new Queue<Delta>();
        private readonly Stack<Delta> spare = new Stack<Delta>();
        private readonly List<WorldEvent> arrivingEvents = new List<WorldEvent>();
        /// <summary>Of the last delta that was applied.</summary>
        private readonly Difference difference = new Difference(true);
        private readonly List<int> rows = new List<int>(), fromRows = new List<int>();
        private long newestTick = -1;
        private double updatedMs, arrivedMs;
        /// <summary>Whether the newest frame was merged from the ticks of a long wait.</summary>
        private bool wasHeldUp;

        internal InterpolatedView(WorlddClient client, Loop loop, WorldClock clock, JsonValue query, ViewOptions given)
        {
            if (given.Delay < TimeSpan.Zero || given.Interval < TimeSpan.Zero)
                throw new ArgumentException("Delay and Interval cannot be negative");
            this.loop = loop;
            Clock = clock;
            options = (ViewOptions)given.Copy();
            motion = new Motion(new Channels(loop, options, !QueryText.SelectsEverything(query)));
            timeline = new Timeline(options.Delay?.TotalMilliseconds);
            SubscribeOptions forStream = given.Copy();
            forStream.Removed = null;
            forStream.Added = forStream.Changed = null;
            if (options.Event != null) forStream.Event = arrivingEvents.Add;
            forStream.Frame = Receive;
            Stream = client.Subscribe(query, forStream);
            // The last frames may hold what matters most, such as who won.
            Stream.Failing = () => Show(newestTick);
        }

        /// <summary>The rows at <see cref="Tick"/>. A data or a span lasts until the next poll.</summary>
        public EntityMirror Mirror { get; } = new EntityMirror();

        /// <summary>The tick that is shown, with a fraction. It never passes the newest frame's.</summary>
        public double? Tick { get; private set; }

        /// <summary>How long a frame that came in good time waits until its tick is shown.</summary>
        public TimeSpan Delay => TimeSpan.FromTicks((long)(timeline.DelayMs * TimeSpan.TicksPerMillisecond));

        /// <summary>The stream behind it, which is not delayed: for resources, moves and seeks.</summary>
        public WorlddStream Stream { get; }

        /// <summary>The clock of its world.</summary>
        public WorldClock Clock { get; }

        /// <summary>As a stream's. The first frame is shown at once.</summary>
        public Task Ready => Stream.Ready;

        /// <summary>No callback runs after this. The view stays as it is.</summary>
        public void Unsubscribe() => Stream.Unsubscribe();

        internal void Update()
        {
            if (Stream.IsDone) return;
            double nowMs = loop.NowMs, elapsedMs = nowMs - updatedMs;
            updatedMs = nowMs;
            Clock.Update(nowMs);
            if (Tick == null || queue.Count == 0) return;
            Show(NextTick(Tick.Value, timeline.TickAt(nowMs), elapsedMs));
            foreach (Delta delta in queue) motion.Show(delta, Tick.Value, Mirror);
        }

        private double NextTick(double tick, double wanted, double elapsedMs)
        {
            if (double.IsInfinity(wanted)) return wanted;
            double behindMs = (wanted - tick) * timeline.TickMs - elapsedMs;
            if (Math.Max(behindMs, elapsedMs) > MaxBehindMs) return wanted;
            double hurry = Math.Min(behindMs / CatchUpMs, MaxCatchUp);
            double steady = tick + elapsedMs * (1 + hurry) / timeline.TickMs;
            // Ticks in which nothing moves can be jumped over unseen.
            double start = queue.Peek().Start, next = Math.Max(steady, Math.Min(wanted, start));
            return tick < start ? Math.Min(next, wanted) : next;
        }

        private void Receive(FrameInfo frame)
        {
            // One such frame is a stall, which is not played again. Several in a row are a slow link.
            bool isHeldUp = frame.Skipped > 0 && frame.ArrivedMs - arrivedMs > MaxBehindMs;
            bool isJump = frame.Reset || frame.Tick < newestTick || Tick == null || (isHeldUp && !wasHeldUp);
            (wasHeldUp, arrivedMs) = (isHeldUp, frame.ArrivedMs);
            if (isJump) Show(newestTick);
            // What this frame changed was as before until the last tick that could have brought a frame.
            double every = options.Every ?? 1, rate = Clock.Rate ?? 0;
            double stride = Math.Max(Math.Min(every + frame.Skipped, frame.Tick - newestTick), 1);
            double interval = options.Interval.TotalSeconds * (rate > 0 ? rate : Clock.Dt > 0 ? 1 / Clock.Dt.Value : 0);
            Delta delta = Capture();
            delta.Tick = frame.Tick;
            delta.Start = isJump ? frame.Tick : frame.Tick - Math.Max(stride, interval);
            motion.Plan(delta, Tick ?? 0, Math.Max(stride / every, 1));
            queue.Enqueue(delta);

            if (isJump)
            {
                timeline.Restart();
                motion.Restart(frame.Tick);
                Tick = frame.Tick;
            }
            else if (frame.Tick > newestTick)
            {
                double expectedTickMs = rate > 0 && Stream.Past == null ? 1000 / rate : 0;
                timeline.Add(frame.Tick, delta.Start, frame.ArrivedMs, expectedTickMs);
            }
            newestTick = frame.Tick;
            Show(timeline.TickAt(frame.ArrivedMs - 2 * MaxBehindMs));
            if (!Stream.IsUnsubscribed) options.Frame?.Invoke(frame);
        }

        /// <summary>Copies what the stream's last frame did.</summary>
        private Delta Capture()
        {
            Delta delta = spare.Count > 0 ? spare.Pop() : new Delta();
            Difference told = Stream.Difference;
            foreach (long entity in told.Removed) delta.Removed.Add((entity, told.Despawned.Contains(entity)));
            rows.Clear();
            fromRows.Clear();
            foreach (int row in told.Changed) fromRows.Add(row);
            foreach (int row in told.Added) fromRows.Add(row);
            foreach (int row in fromRows) rows.Add(delta.Rows.Append(Stream.Mirror.Table.EntityAt(row)));
            delta.Rows.Copy(rows, Stream.Mirror.Table, fromRows);
            foreach (WorldEvent heard in arrivingEvents) delta.Events.Add(heard);
            arrivingEvents.Clear();
            return delta;
        }

        /// <summary>Goes on to a tick, but neither back nor past the newest frame.</summary>
        private void Show(double tick)
        {
            if (Tick == null) return;
            Tick = Math.Max(Tick.Value, Math.Min(tick, newestTick));
            while (queue.Count > 0 && queue.Peek().Tick <= Tick && !Stream.IsUnsubscribed)
            {
                Delta delta = queue.Dequeue();
                Apply(delta);
                Stream.AnnounceRows(options, difference, Mirror);
                foreach (WorldEvent heard in delta.Events)
                    if (!Stream.IsUnsubscribed) loop.Call(options.Event, heard);
                delta.Clear();
                spare.Push(delta);
            }
        }

        private void Apply(Delta delta)
        {
            difference.Clear();
            Mirror.Table.Expire();
            foreach (var (entity, despawned) in delta.Removed)
            {
                if (Mirror.Remove(entity)) difference.Removed.Add(entity);
                if (despawned) difference.Despawned.Add(entity);
            }
            rows.Clear();
            fromRows.Clear();
            for (int from = 0, row = -1, kept = Mirror.Count; from < delta.Rows.RowCount; from++)
            {
                row = Mirror.Place(delta.Rows.EntityAt(from), row);
                rows.Add(row);
                fromRows.Add(from);
                (row < kept ? difference.Changed : difference.Added).Add(row);
            }
            Mirror.Table.Copy(rows, delta.Rows, fromRows);
        }
    }
}
