#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Worldd
{
    /// <summary>The numbers of a row that move smoothly, as a flat list that only grows.</summary>
    internal sealed class Channels
    {
        private readonly Loop loop;
        private readonly bool hasEverySlot;
        private readonly double teleport;
        /// <summary>What the options name, angles first, until a row has shown its shape.</summary>
        private readonly List<Channel> unseen = new List<Channel>();
        private readonly List<Channel> channels = new List<Channel>();
        /// <summary>The column of each channel, in the table that was last bound.</summary>
        private Column?[] columns = Array.Empty<Column?>();

        /// <summary>Under <c>*</c>, rows do not have a key for every slot.</summary>
        public Channels(Loop loop, ViewOptions options, bool hasEverySlot)
        {
            if (!(options.Teleport > 0))
                throw new ArgumentException($"Teleport must be above 0, not {options.Teleport}");
            this.loop = loop;
            this.hasEverySlot = hasEverySlot;
            teleport = options.Teleport;
            AddPaths(nameof(options.Radians), options.Radians, 2 * Math.PI);
            AddPaths(nameof(options.Degrees), options.Degrees, 360);
            AddPaths(nameof(options.Smooth), options.Smooth, 0);
        }

        public int Count => channels.Count;

        /// <summary>Finds the channels of each path whose slot one of these rows is the first to have.</summary>
        public void Learn(Table table)
        {
            for (int row = 0; row < table.RowCount && unseen.Count > 0; row++)
            {
                for (int at = 0; at < unseen.Count; at++)
                {
                    JsonValue value = table.DataAt(row)[unseen[at].Slot];
                    if (value.Kind == JsonKind.Null || (!value.HasValue && !hasEverySlot)) continue;
                    Learn(unseen[at], value);
                    unseen.RemoveAt(at--);
                }
            }
        }

        /// <summary>Names the table for <see cref="Get"/> and <see cref="Set"/>.</summary>
        public void Bind(Table table)
        {
            if (columns.Length < Count) columns = new Column?[Count];
            for (int at = 0; at < Count; at++) columns[at] = table.Find(channels[at].Slot)?.Find(channels[at].Field);
        }

        /// <summary>NaN if the row lacks it.</summary>
        public double Get(int channel, int row) =>
            columns[channel]?.GetNumber(row, channels[channel].Index) ?? double.NaN;

        public void Set(int channel, int row, double number)
        {
            if (!double.IsNaN(number)) columns[channel]?.SetNumber(row, channels[channel].Index, number);
        }

        /// <summary>The way from one number to another. It is 0 if either is missing.</summary>
        public double Way(int channel, double from, double to)
        {
            double change = to - from, period = channels[channel].Period;
            if (!double.IsFinite(change)) return 0;
            return period == 0 ? change : change - period * Math.Round(change / period);
        }

        public bool IsAngle(int channel) => channels[channel].Period != 0;

        /// <summary>Of a way that is the sum of so many moves.</summary>
        public bool IsTeleport(double squaredLength, double moves) => Math.Sqrt(squaredLength) > teleport * moves;

        private static bool IsNumber(JsonValue value) =>
            value.Kind == JsonKind.Number || value.Is("NaN") || value.Is("Infinity") || value.Is("-Infinity");

        private void AddPaths(string option, IEnumerable<string> paths, double period)
        {
            foreach (string path in paths)
            {
                string[] names = path.Split('.');
                if (names.Length > 2 || names.Contains(""))
                    throw new ArgumentException(
                        $"{option} takes paths such as \"Position\" or \"Body.x\", not \"{path}\"");
                unseen.Add(new Channel(names[0], names.ElementAtOrDefault(1), -1, period));
            }
        }

        private void Learn(Channel path, JsonValue slot)
        {
            bool isWholeRecord = path.Field == null && slot.Kind == JsonKind.Object;
            bool hasNumbers = false;
            var fields = isWholeRecord ? slot.Members.Select(member => (string?)member.Key) : new[] { path.Field };
            foreach (string? field in fields)
            {
                JsonValue value = field == null ? slot : slot[field];
                bool isList = value.Kind == JsonKind.Array && value.Items.All(IsNumber);
                if (!isList && !IsNumber(value)) continue;
                hasNumbers = true;
                foreach (int index in isList ? Enumerable.Range(0, value.Count) : new[] { -1 })
                {
                    if (!channels.Exists(other => (other.Slot, other.Field, other.Index) == (path.Slot, field, index)))
                        channels.Add(new Channel(path.Slot, field, index, path.Period));
                }
            }
            // Only a warning: an alter may take a field away while the game runs.
            string name = path.Field == null ? path.Slot : $"{path.Slot}.{path.Field}";
            if (!hasNumbers) loop.Warn($"the query brings no numbers at {name}; see the option Smooth");
        }

        /// <summary>One number of a row.</summary>
        private sealed class Channel
        {
            public readonly string Slot;
            public readonly string? Field;
            /// <summary>Its place in a list, or -1.</summary>
            public readonly int Index;
            /// <summary>A whole turn for an angle, and otherwise 0.</summary>
            public readonly double Period;

            public Channel(string slot, string? field, int index, double period) =>
                (Slot, Field, Index, Period) = (slot, field, index, period);
        }
    }
}
