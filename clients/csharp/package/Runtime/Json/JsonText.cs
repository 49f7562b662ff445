#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>Valid JSON in UTF-8, which is parsed only as far as it is read.</summary>
    internal sealed class JsonText : JsonSource
    {
        /// <summary>A longer array gets an index, so that a loop over it stays linear.</summary>
        private const int MaxScannedItems = 32;

        private byte[] bytes;
        private int length;
        /// <summary>The whole text as a string, once that was asked for.</summary>
        private string? decoded;
        /// <summary>Where the items of each long array start, by where it starts.</summary>
        private ConcurrentDictionary<int, List<int>>? indexes;

        public JsonText() : this(Array.Empty<byte>()) { }

        public JsonText(byte[] bytes)
        {
            this.bytes = bytes;
            length = bytes.Length;
        }

        /// <summary>Whether a <see cref="JsonWriter"/> spelt it, so that another can copy it as it is.</summary>
        public bool IsCanonical { get; set; }

        public ReadOnlySpan<byte> Bytes => bytes.AsSpan(0, length);

        /// <summary>Takes on another text, in the same buffer if it fits.</summary>
        public void Set(ReadOnlySpan<byte> text)
        {
            if (text.SequenceEqual(Bytes)) return;
            if (text.Length > bytes.Length) bytes = new byte[text.Length + text.Length / 2 + 8];
            text.CopyTo(bytes);
            length = text.Length;
            decoded = null;
            indexes = null;
            Version++;
        }

        public JsonReader ReaderAt(int place) => new JsonReader(bytes, length, place);

        public ReadOnlySpan<byte> BytesAt(int place) => ReaderAt(place).ReadRaw();

        public JsonValue ValueAt(int place) => (char)bytes[place] switch
        {
            '{' => new JsonValue(JsonKind.Object, this, place),
            '[' => new JsonValue(JsonKind.Array, this, place),
            '"' => new JsonValue(JsonKind.String, this, place),
            't' => true,
            'f' => false,
            'n' => JsonValue.Null,
            _ => ReaderAt(place).ReadNumber(),
        };

        public string StringAt(int place) =>
            place == 0 ? decoded ??= ReaderAt(0).ReadString() : ReaderAt(place).ReadString();

        public bool IsStringAt(int place, string text)
        {
            for (int index = 0; ; index++)
            {
                byte next = bytes[place + 1 + index];
                if (next == '\\' || next >= 0x80) return StringAt(place) == text;
                if (next == '"') return index == text.Length;
                if (index == text.Length || next != text[index]) return false;
            }
        }

        // The cursor is where the last value starts, so one that ends a search is never scanned.
        public override bool Next(int place, ref int cursor, out JsonValue name, out JsonValue value)
        {
            name = value = default;
            bool isObject = bytes[place] == '{';
            char close = isObject ? '}' : ']';
            JsonReader reader = ReaderAt(cursor == 0 ? place : cursor);
            if (cursor != 0) reader.Skip();
            if (!(cursor == 0 ? reader.Enter(close) : reader.Continue(close))) return false;
            if (isObject) name = ValueAt(reader.SkipName());
            cursor = reader.Start();
            value = ValueAt(cursor);
            return true;
        }

        public override int Count(int place)
        {
            if (indexes != null && indexes.TryGetValue(place, out var starts)) return starts.Count;
            return base.Count(place);
        }

        public override JsonValue Item(int place, int index)
        {
            if (index < MaxScannedItems) return base.Item(place, index);
            indexes ??= new ConcurrentDictionary<int, List<int>>();
            if (!indexes.TryGetValue(place, out var starts))
            {
                starts = new List<int>();
                for (int cursor = 0; Next(place, ref cursor, out _, out _);) starts.Add(cursor);
                indexes[place] = starts;
            }
            return index < starts.Count ? ValueAt(starts[index]) : default;
        }
    }
}
