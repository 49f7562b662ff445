#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// What a query matched, from entity to data. It is stored as columns, and a data or a span
    /// lasts until the next frame. A ranked stream's rows are in rank order. In others a new entity
    /// takes the next row, and the last row fills the place of one that goes.
    /// </summary>
    public sealed class EntityMirror : IReadOnlyCollection<KeyValuePair<long, JsonValue>>
    {
        private Dictionary<long, int> rows = new Dictionary<long, int>();
        private double[] missing = Array.Empty<double>();

        internal EntityMirror() { }

        public int Count => Table.RowCount;

        /// <summary>The entity of each row.</summary>
        public ReadOnlySpan<long> Entities => Table.Entities;

        internal Table Table { get; private set; } = new Table();

        /// <summary>An entity's data, by slot. It is undefined if the entity does not match.</summary>
        public JsonValue this[long entity] => rows.TryGetValue(entity, out int row) ? Table.DataAt(row) : default;

        public bool Contains(long entity) => rows.ContainsKey(entity);

        /// <summary>An entity's row, which in a ranked stream is its rank from 0; or -1.</summary>
        public int IndexOf(long entity) => rows.TryGetValue(entity, out int row) ? row : -1;

        /// <summary>
        /// A record's field, or a single value, for each row: NaN where a row has no number there,
        /// and 0 and 1 for bools.
        /// </summary>
        public ReadOnlySpan<double> Column(string slot, string? field = null)
        {
            Column? column = Table.Find(slot)?.Find(field);
            if (column == null && missing.Length < Count)
            {
                missing = new double[2 * Count];
                missing.AsSpan().Fill(double.NaN);
            }
            return (column?.Numbers ?? missing).AsSpan(0, Count);
        }

        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<KeyValuePair<long, JsonValue>> IEnumerable<KeyValuePair<long, JsonValue>>.GetEnumerator() =>
            GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>
        /// Frames list entities in the daemon's storage order, as did the frame that added them, so
        /// the row after the previous one is usually right, and saves the look-up.
        /// </summary>
        internal int IndexOf(long entity, int previous) =>
            previous + 1 < Count && Table.EntityAt(previous + 1) == entity ? previous + 1 : IndexOf(entity);

        /// <summary>An entity's row, which is a new one if it had none.</summary>
        internal int Place(long entity, int previous)
        {
            int row = IndexOf(entity, previous);
            return row >= 0 ? row : rows[entity] = Table.Append(entity);
        }

        /// <summary>Returns whether the entity was there.</summary>
        internal bool Remove(long entity)
        {
            if (!rows.TryGetValue(entity, out int row)) return false;
            Exchange(row, Count - 1);
            rows.Remove(entity);
            Table.Truncate(Count - 1);
            return true;
        }

        /// <summary>Puts the rows in this order, which has every entity.</summary>
        internal void Arrange(List<long> order)
        {
            for (int rank = 0; rank < order.Count; rank++)
            {
                int row = IndexOf(order[rank]);
                if (row < rank) throw new FormatException("an order is not of the stream's entities");
                Exchange(row, rank);
            }
        }

        /// <summary>Exchanges contents, so that the game's mirror stays the same object across a reset.</summary>
        internal void Swap(EntityMirror other)
        {
            (rows, other.rows) = (other.rows, rows);
            (Table, other.Table) = (other.Table, Table);
        }

        private void Exchange(int a, int b)
        {
            if (a == b) return;
            Table.Exchange(a, b);
            rows[Table.EntityAt(a)] = a;
            rows[Table.EntityAt(b)] = b;
        }

        /// <summary>Goes over the rows, in a <c>foreach</c> without allocating.</summary>
        public struct Enumerator : IEnumerator<KeyValuePair<long, JsonValue>>
        {
            private readonly Table table;
            private int row;

            internal Enumerator(EntityMirror mirror)
            {
                table = mirror.Table;
                row = -1;
            }

            public KeyValuePair<long, JsonValue> Current =>
                new KeyValuePair<long, JsonValue>(table.EntityAt(row), table.DataAt(row));

            object IEnumerator.Current => Current;

            public bool MoveNext() => ++row < table.RowCount;

            public void Reset() => row = -1;

            public void Dispose() { }
        }
    }
}
