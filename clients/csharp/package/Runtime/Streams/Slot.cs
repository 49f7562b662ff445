#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// A slot of a query for every row of a table: a column for each field of a record, or else one.
    /// The shape is learnt from the frames. Under <c>*</c> it changes when a component is altered.
    /// </summary>
    internal sealed class Slot : JsonSource
    {
        /// <summary>Undefined where a row lacks the key, Null, or Object for any value.</summary>
        private JsonKind[] states;

        public Slot(string name, int capacity)
        {
            Name = name;
            states = new JsonKind[capacity];
        }

        public string Name { get; }

        public List<Column> Columns { get; } = new List<Column>();

        public Column? Find(string? field)
        {
            for (int index = 0; index < Columns.Count; index++)
                if (Columns[index].Name == field) return Columns[index];
            return null;
        }

        public JsonValue Get(int row)
        {
            if (states[row] != JsonKind.Object) return states[row] == JsonKind.Null ? JsonValue.Null : default;
            bool isRecord = Columns.Count != 1 || Columns[0].Name != null;
            return isRecord ? new JsonValue(JsonKind.Object, this, row) : Columns[0].Get(row);
        }

        public void Expire() => Version++;

        public void Grow(int capacity)
        {
            Array.Resize(ref states, capacity);
            foreach (Column column in Columns) column.Grow(capacity);
        }

        /// <summary>Reads a list, or an object of lists, with an item for each of the rows.</summary>
        public void Read(JsonText text, ref JsonReader reader, List<int> rows)
        {
            int count = 0;
            if (reader.Peek() == '[') ReadList(ref reader, ColumnAt(count++, null), rows);
            else
            {
                for (bool more = reader.Enter('}'); more; more = reader.Continue('}'), count++)
                {
                    JsonValue field = text.ValueAt(reader.SkipName());
                    bool isKnown = count < Columns.Count && Columns[count].Name is string name && field.Is(name);
                    ReadList(ref reader, isKnown ? Columns[count] : ColumnAt(count, field.AsString()), rows);
                }
            }
            KeepColumns(count);
            foreach (int row in rows) states[row] = JsonKind.Object;
        }

        /// <summary>With <paramref name="keepsKey"/>, the row goes on to show this slot, as null.</summary>
        public void Clear(int row, bool keepsKey)
        {
            states[row] = keepsKey ? JsonKind.Null : JsonKind.Undefined;
            foreach (Column column in Columns) column.Clear(row);
        }

        public void Copy(List<int> rows, Slot from, List<int> fromRows)
        {
            for (int index = 0; index < from.Columns.Count; index++)
            {
                Column source = from.Columns[index], column = ColumnAt(index, source.Name);
                for (int at = 0; at < rows.Count; at++) column.Copy(rows[at], source, fromRows[at]);
            }
            // A slot that no row has had a value in says nothing of the shape.
            if (from.Columns.Count > 0) KeepColumns(from.Columns.Count);
            for (int at = 0; at < rows.Count; at++)
            {
                JsonKind state = states[rows[at]] = from.states[fromRows[at]];
                if (state != JsonKind.Object) Clear(rows[at], state == JsonKind.Null);
            }
        }

        public void Exchange(int a, int b)
        {
            (states[a], states[b]) = (states[b], states[a]);
            foreach (Column column in Columns) column.Exchange(a, b);
        }

        public override JsonValue Member(int place, string name) => Find(name)?.Get(place) ?? default;

        public override bool Next(int place, ref int cursor, out JsonValue name, out JsonValue value)
        {
            name = value = default;
            if (cursor == Columns.Count) return false;
            name = Columns[cursor].Name;
            value = Columns[cursor++].Get(place);
            return true;
        }

        private static void ReadList(ref JsonReader reader, Column column, List<int> rows)
        {
            int at = 0;
            bool more = reader.Enter(']');
            for (; more && at < rows.Count; more = reader.Continue(']')) column.Read(ref reader, rows[at++]);
            if (more || at < rows.Count) throw new FormatException("a column is not as long as its entities");
        }

        /// <summary>Puts a field's column at this place in the order of the fields.</summary>
        private Column ColumnAt(int index, string? field)
        {
            if (index < Columns.Count && Columns[index].Name == field) return Columns[index];
            // An interned name is the very string of a literal in the game, which makes look-ups quick.
            Column column = Find(field) ?? new Column(field == null ? null : string.Intern(field), states.Length);
            Columns.Remove(column);
            Columns.Insert(Math.Min(index, Columns.Count), column);
            return column;
        }

        private void KeepColumns(int count)
        {
            if (Columns.Count > count) Columns.RemoveRange(count, Columns.Count - count);
        }
    }
}
