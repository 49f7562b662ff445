#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    // From the parts of a frame to the mirror and the callbacks.
    public sealed partial class WorlddStream
    {
        /// <summary>Of the frame that is arriving.</summary>
        private readonly List<Message> parts = new List<Message>();
        private readonly Dictionary<string, JsonValue> resources = new Dictionary<string, JsonValue>();
        private readonly List<long> order = new List<long>();
        private readonly List<KeyValuePair<JsonValue, JsonValue>> changedGroups =
            new List<KeyValuePair<JsonValue, JsonValue>>();
        /// <summary>Each an event or a number of lost ones, until the callbacks hear of it.</summary>
        private readonly List<(WorldEvent? Event, long Lost)> unheard = new List<(WorldEvent?, long)>();
        /// <summary>What a reset brought, until it is shown.</summary>
        private (EntityMirror Rows, GroupMirror Groups)? replacement;
        /// <summary>Of the last frame that reached the mirror.</summary>
        private string? cursor;
        private bool isFrameMisplaced;

        public EntityMirror Mirror { get; } = new EntityMirror();

        /// <summary>Empty without the option <c>Aggregate</c>, as <see cref="Mirror"/> is with it.</summary>
        public GroupMirror Groups { get; } = new GroupMirror();

        /// <summary>The values of those of the option <c>Resources</c> that the world has.</summary>
        public IReadOnlyDictionary<string, JsonValue> Resources => resources;

        /// <summary>A ranked stream's entities, first to last; otherwise empty. Frames change this list.</summary>
        public IReadOnlyList<long> Order => order;

        /// <summary>Of the last frame, or null before the first. A seek can make it go backwards.</summary>
        public long? Tick { get; private set; }

        /// <summary>If the last frame was of the past, when its tick ran, in RFC 3339 form.</summary>
        public string? Past { get; private set; }

        /// <summary>The last frame's <see cref="FrameInfo.Input"/>.</summary>
        public long? Input { get; private set; }

        internal Difference Difference { get; }

        internal void Receive(Message part)
        {
            if (parts.Count == 0)
            {
                isFrameMisplaced = isMisplaced;
                playhead.FrameBegan();
            }
            parts.Add(part);
            if (part.Param("more") == true) return;
            string frameCursor = part.Param("cursor").AsString();
            try
            {
                Write();
            }
            catch (Exception)
            {
                cursor = null; // The mirror may hold half of the frame, and only a reset can mend that.
                throw;
            }
            if (!isFrameMisplaced) Show(frameCursor);
            ReleaseParts();
            // Only now, so that a slow game gets fewer frames rather than older ones.
            if (!IsDone && id != null) link?.Acknowledge(id.Value, frameCursor, options.Window == null);
        }

        private void ReleaseParts()
        {
            foreach (Message part in parts) part.Release();
            parts.Clear();
        }

        private void Write()
        {
            if (parts[0].Param("reset") == true)
            {
                replacement = (new EntityMirror(), new GroupMirror());
                resources.Clear();
            }
            Difference.Apply(replacement?.Rows ?? Mirror, parts);
            changedGroups.Clear();
            foreach (Message part in parts)
            {
                foreach (JsonValue group in part.Param("groups").Items)
                    (replacement?.Groups ?? Groups).Write(group["key"], group["values"], changedGroups);
                if (part.Param("resources").HasValue) WriteResources(part.Param("resources"));
                if (part.Param("events_lost").HasValue) unheard.Add((null, part.Param("events_lost").AsLong()));
                foreach (JsonValue wire in part.Param("events").Items) unheard.Add((new WorldEvent(wire), 0));
            }
        }

        private void WriteResources(JsonValue written)
        {
            foreach (var (name, value) in written.Members)
            {
                if (value.HasValue) resources[name] = value.Clone();
                else resources.Remove(name);
            }
        }

        private void Show(string frameCursor)
        {
            bool isReset = replacement != null;
            if (replacement is var (rows, groups))
            {
                replacement = null;
                Mirror.Swap(rows);
                Difference.Compare(rows, Mirror);
                changedGroups.Clear();
                Groups.Replace(groups, changedGroups);
            }
            JsonValue past = parts[0].Param("past"), input = parts[0].Param("input");
            cursor = frameCursor;
            Tick = parts[0].Param("tick").AsLong();
            Past = past.HasValue ? past.AsString() : null;
            Input = input.HasValue ? input.AsLong() : (long?)null;
            long skipped = 0;
            foreach (Message part in parts)
                if (part.Param("skipped").HasValue) skipped = part.Param("skipped").AsLong();
            playhead.FrameApplied();
            readiness.TrySetResult(true);
            Announce(new FrameInfo(Tick.Value, isReset, skipped, Input, parts[parts.Count - 1].ArrivedMs));
        }

        /// <summary>Returns whether it is another.</summary>
        private bool UpdateOrder()
        {
            if (options.Limit == null) return false;
            bool isSame = Mirror.Count == order.Count;
            for (int rank = 0; isSame && rank < order.Count; rank++)
                isSame = Mirror.Table.EntityAt(rank) == order[rank];
            if (isSame) return false;
            order.Clear();
            foreach (long entity in Mirror.Entities) order.Add(entity);
            return true;
        }

        // A callback that throws does not cost the others theirs, or a scene would stay out of step
        // with the mirror for good.
        private void Announce(FrameInfo frame)
        {
            bool isReordered = UpdateOrder();
            AnnounceRows(options, Difference, Mirror);
            if (isReordered && !IsUnsubscribed) loop.Call(options.Reordered, order);
            foreach (var (key, values) in changedGroups)
                if (!IsUnsubscribed) loop.Call(options.Group, key, values);
            foreach (var (heard, lost) in unheard)
            {
                if (IsUnsubscribed) break;
                if (heard != null) loop.Call(options.Event, heard);
                else if (options.EventsLost != null) loop.Call(options.EventsLost, lost);
                else loop.Warn($"a stream lost {lost} events");
            }
            unheard.Clear();
            if (!IsUnsubscribed) loop.Call(options.Frame, frame);
        }

        /// <summary>Runs the callbacks for rows: the stream's own, or those of its view.</summary>
        internal void AnnounceRows(SubscribeOptions callbacks, Difference difference, EntityMirror mirror)
        {
            foreach (long entity in difference.Removed)
                if (!IsUnsubscribed) loop.Call(callbacks.Removed, entity, difference.Despawned.Contains(entity));
            AnnounceEach(callbacks.Added, difference.Added, mirror.Table);
            AnnounceEach(callbacks.Changed, difference.Changed, mirror.Table);
        }

        private void AnnounceEach(Action<long, JsonValue>? callback, List<int> rows, Table table)
        {
            if (callback == null) return;
            foreach (int row in rows)
                if (!IsUnsubscribed) loop.Call(callback, table.EntityAt(row), table.DataAt(row));
        }
    }
}
