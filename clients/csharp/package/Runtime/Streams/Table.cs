#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>Entities and their slots in dense rows. As a source, it gives each row's data.</summary>
    internal sealed class Table : JsonSource
    {
        private const int FirstCapacity = 16;

        private readonly List<Slot> slots = new List<Slot>();
        private long[] entities = new long[FirstCapacity];

        public int RowCount { get; private set; }

        public ReadOnlySpan<long> Entities => entities.AsSpan(0, RowCount);

        public long EntityAt(int row) => entities[row];

        public JsonValue DataAt(int row) => new JsonValue(JsonKind.Object, this, row);

        /// <summary>Makes the data that was given out until now refuse to be read.</summary>
        public void Expire()
        {
            Version++;
            foreach (Slot slot in slots) slot.Expire();
        }

        public Slot? Find(string name)
        {
            for (int index = 0; index < slots.Count; index++)
                if (slots[index].Name == name) return slots[index];
            return null;
        }

        public Slot FindOrAdd(JsonValue name)
        {
            foreach (Slot slot in slots)
                if (name.Is(slot.Name)) return slot;
            slots.Add(new Slot(string.Intern(name.AsString()), entities.Length));
            return slots[slots.Count - 1];
        }

        /// <summary>Returns its row, which has no slots.</summary>
        public int Append(long entity)
        {
            if (RowCount == entities.Length)
            {
                Array.Resize(ref entities, 2 * RowCount);
                foreach (Slot slot in slots) slot.Grow(entities.Length);
            }
            entities[RowCount] = entity;
            foreach (Slot slot in slots) slot.Clear(RowCount, false);
            return RowCount++;
        }

        /// <summary>The rows beyond keep their buffers, for those that come next.</summary>
        public void Truncate(int count) => RowCount = count;

        public void Exchange(int a, int b)
        {
            (entities[a], entities[b]) = (entities[b], entities[a]);
            foreach (Slot slot in slots) slot.Exchange(a, b);
        }

        /// <summary>Makes each of the rows hold the data of a row of another table.</summary>
        public void Copy(List<int> rows, Table from, List<int> fromRows)
        {
            if (rows.Count == 0) return;
            foreach (Slot source in from.slots) FindOrAdd(source.Name).Copy(rows, source, fromRows);
            foreach (Slot slot in slots)
            {
                if (from.Find(slot.Name) != null) continue;
                foreach (int row in rows) slot.Clear(row, false);
            }
        }

        public override JsonValue Member(int place, string name) => Find(name)?.Get(place) ?? default;

        public override bool Next(int place, ref int cursor, out JsonValue name, out JsonValue value)
        {
            name = value = default;
            while (cursor < slots.Count && value.Kind == JsonKind.Undefined)
            {
                name = slots[cursor].Name;
                value = slots[cursor++].Get(place);
            }
            return value.Kind != JsonKind.Undefined;
        }
    }
}
