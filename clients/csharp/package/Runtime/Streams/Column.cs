#nullable enable
using System;

namespace Worldd
{
    /// <summary>
    /// One field for every row of a table. What is no number stays UTF-8, in a buffer that its row
    /// keeps, so writing a row again allocates nothing.
    /// </summary>
    internal sealed class Column
    {
        private Form[] forms = Array.Empty<Form>();
        private double[] numbers = Array.Empty<double>();
        private JsonText?[]? texts;
        private NumberList?[]? lists;

        /// <summary>The one column of a slot that is no record has no name.</summary>
        public Column(string? name, int capacity)
        {
            Name = name;
            Grow(capacity);
        }

        private enum Form : byte { Null, Number, Bool, Text, List }

        public string? Name { get; }

        /// <summary>Each row as a number, or NaN.</summary>
        public double[] Numbers => numbers;

        public void Grow(int capacity)
        {
            int old = numbers.Length;
            Array.Resize(ref forms, capacity);
            Array.Resize(ref numbers, capacity);
            numbers.AsSpan(old).Fill(double.NaN);
            if (texts != null) Array.Resize(ref texts, capacity);
            if (lists != null) Array.Resize(ref lists, capacity);
        }

        public JsonValue Get(int row) => forms[row] switch
        {
            Form.Number => numbers[row],
            Form.Bool => numbers[row] != 0,
            Form.Text => TextOf(row).ValueAt(0),
            Form.List => new JsonValue(JsonKind.Array, ListOf(row), 0),
            _ => JsonValue.Null,
        };

        /// <summary>A row's number, or with an index from 0, one of its list. NaN if it has none.</summary>
        public double GetNumber(int row, int index)
        {
            if (index < 0) return forms[row] == Form.Number ? numbers[row] : double.NaN;
            return forms[row] == Form.List && index < ListOf(row).Length ? ListOf(row).Items[index] : double.NaN;
        }

        /// <summary>Replaces a number, where <see cref="GetNumber"/> finds one.</summary>
        public void SetNumber(int row, int index, double number)
        {
            if (double.IsNaN(GetNumber(row, index))) return;
            if (index < 0) numbers[row] = number;
            else ListOf(row).Items[index] = number;
        }

        public void Read(ref JsonReader reader, int row)
        {
            if (reader.IsAtNumber)
            {
                Set(row, Form.Number, reader.ReadNumber());
                return;
            }
            char first = reader.Peek();
            if (first == '[' && ListOf(row).TryRead(ref reader))
            {
                Set(row, Form.List, double.NaN);
                return;
            }
            ReadOnlySpan<byte> raw = reader.ReadRaw();
            if (first == 'n') Clear(row);
            else if (first is 't' or 'f') Set(row, Form.Bool, first == 't' ? 1 : 0);
            else
            {
                TextOf(row).Set(raw);
                // Infinities and 64-bit integers travel as strings.
                TextOf(row).ValueAt(0).TryReadNumber(out double number);
                Set(row, Form.Text, number);
            }
        }

        public void Clear(int row) => Set(row, Form.Null, double.NaN);

        public void Copy(int row, Column from, int fromRow)
        {
            Set(row, from.forms[fromRow], from.numbers[fromRow]);
            if (forms[row] == Form.Text) TextOf(row).Set(from.TextOf(fromRow).Bytes);
            if (forms[row] == Form.List) ListOf(row).Copy(from.ListOf(fromRow));
        }

        public void Exchange(int a, int b)
        {
            (forms[a], forms[b]) = (forms[b], forms[a]);
            (numbers[a], numbers[b]) = (numbers[b], numbers[a]);
            if (texts != null) (texts[a], texts[b]) = (texts[b], texts[a]);
            if (lists != null) (lists[a], lists[b]) = (lists[b], lists[a]);
        }

        private void Set(int row, Form form, double number)
        {
            forms[row] = form;
            numbers[row] = number;
        }

        private JsonText TextOf(int row) => (texts ??= new JsonText?[forms.Length])[row] ??= new JsonText();

        private NumberList ListOf(int row) => (lists ??= new NumberList?[forms.Length])[row] ??= new NumberList();

        /// <summary>An array of numbers alone, such as an <c>f32[3]</c>.</summary>
        private sealed class NumberList : JsonSource
        {
            public double[] Items = Array.Empty<double>();
            public int Length;

            /// <summary>Leaves the reader where it was if the array holds anything else.</summary>
            public bool TryRead(ref JsonReader reader)
            {
                JsonReader ahead = reader;
                Version++;
                Length = 0;
                for (bool more = ahead.Enter(']'); more; more = ahead.Continue(']'))
                {
                    if (!ahead.IsAtNumber) return false;
                    if (Length == Items.Length) Array.Resize(ref Items, Math.Max(2 * Length, 4));
                    Items[Length++] = ahead.ReadNumber();
                }
                reader = ahead;
                return true;
            }

            public void Copy(NumberList other)
            {
                Version++;
                Length = other.Length;
                if (Items.Length < Length) Items = new double[other.Items.Length];
                Array.Copy(other.Items, Items, Length);
            }

            public override int Count(int place) => Length;

            public override JsonValue Item(int place, int index) => index < Length ? Items[index] : default(JsonValue);

            public override bool Next(int place, ref int cursor, out JsonValue name, out JsonValue value)
            {
                name = default;
                value = Item(place, cursor++);
                return value.HasValue;
            }
        }
    }
}
