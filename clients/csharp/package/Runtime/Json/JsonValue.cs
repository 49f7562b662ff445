#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>What a <see cref="JsonValue"/> is.</summary>
    public enum JsonKind
    {
        /// <summary>A missing member, or an option that is not given. It is never sent.</summary>
        Undefined,
        Null,
        Bool,
        Number,
        String,
        Array,
        Object,
    }

    /// <summary>
    /// A value in its wire form. One from a mirror is read in place, and lasts until the next
    /// frame unless it is cloned. All others last for good.
    /// </summary>
    public readonly partial struct JsonValue : IEquatable<JsonValue>
    {
        /// <summary>A string, a <see cref="JsonSource"/>, or null for what needs neither.</summary>
        private readonly object? source;
        /// <summary>A number, 0 or 1 for a bool, or the version of the source.</summary>
        private readonly double number;

        internal JsonValue(JsonKind kind, JsonSource source, int place)
            : this(kind, source.Version, source)
        {
            Place = place;
        }

        private JsonValue(JsonKind kind, double number = 0, object? source = null)
        {
            Kind = kind;
            Place = 0;
            this.number = number;
            this.source = source;
        }

        public static JsonValue Null => new JsonValue(JsonKind.Null);

        public JsonKind Kind { get; }

        /// <summary>Whether it is neither null nor undefined.</summary>
        public bool HasValue => Kind > JsonKind.Null;

        /// <summary>How many items or members it has; 0 for anything else.</summary>
        public int Count => Kind >= JsonKind.Array ? Source.Count(Place) : 0;

        /// <summary>The items of an array; none for anything else.</summary>
        public ItemEnumerator Items => new ItemEnumerator(Kind == JsonKind.Array ? this : default);

        /// <summary>The members of an object; none for anything else.</summary>
        public IEnumerable<KeyValuePair<string, JsonValue>> Members
        {
            get
            {
                if (Kind != JsonKind.Object) yield break;
                for (int cursor = 0; Next(ref cursor, out JsonValue name, out JsonValue value);)
                    yield return new KeyValuePair<string, JsonValue>(name.AsString(), value);
            }
        }

        /// <summary>Where it is in its source: a row, or the offset of a byte.</summary>
        internal int Place { get; }

        /// <summary>The text that it lies in, if that is spelt as a writer would spell it.</summary>
        internal JsonText? CanonicalText => source is JsonText { IsCanonical: true } text ? text : null;

        private JsonSource Source
        {
            get
            {
                var container = (JsonSource)source!;
                if (container.Version == number) return container;
                throw new InvalidOperationException(
                    "this value was of an earlier frame; keep its Clone() instead");
            }
        }

        /// <summary>A member of an object. It is undefined if there is none.</summary>
        public JsonValue this[string name] =>
            Kind == JsonKind.Object ? Source.Member(Place, name) : default;

        /// <summary>An item of an array. It is undefined if there is none.</summary>
        public JsonValue this[int index] =>
            Kind == JsonKind.Array && index >= 0 ? Source.Item(Place, index) : default;

        public static bool operator ==(JsonValue left, JsonValue right) => left.Equals(right);

        public static bool operator !=(JsonValue left, JsonValue right) => !left.Equals(right);

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static JsonValue Parse(string text)
        {
            byte[] bytes = JsonWriter.Utf8.GetBytes(text);
            var reader = new JsonReader(bytes, bytes.Length, 0);
            int start = reader.Skip();
            reader.ExpectEnd();
            return new JsonText(bytes).ValueAt(start);
        }

        /// <summary>A copy that later frames leave alone.</summary>
        public JsonValue Clone()
        {
            if (!(source is JsonSource)) return this;
            if (Kind == JsonKind.String) return AsString();
            if (Source is JsonText text) return new JsonText(text.BytesAt(Place).ToArray()).ValueAt(0);
            return new JsonWriter().Value(this).ToValue();
        }

        /// <summary>Compares by content. The order of an object's members does not count.</summary>
        public bool Equals(JsonValue other)
        {
            if (Kind != other.Kind) return false;
            if (Kind < JsonKind.String) return number == other.number;
            if (Kind == JsonKind.String)
                return other.source is string text ? Is(text) : other.Is(AsString());
            if (Count != other.Count) return false;
            for (int cursor = 0, index = 0; Next(ref cursor, out JsonValue name, out JsonValue item);)
            {
                JsonValue twin = Kind == JsonKind.Array ? other[index++] : other[name.AsString()];
                if (!item.Equals(twin)) return false;
            }
            return true;
        }

        public override bool Equals(object? obj) => obj is JsonValue other && Equals(other);

        public override int GetHashCode() => Kind switch
        {
            JsonKind.String => StringComparer.Ordinal.GetHashCode(AsString()),
            JsonKind.Array => HashCode.Combine(Count, this[0]),
            JsonKind.Object => Count,
            _ => number == 0 ? 0 : number.GetHashCode(),
        };

        /// <summary>Its JSON text.</summary>
        public override string ToString() =>
            Kind == JsonKind.Undefined ? "undefined" : new JsonWriter().Value(this).ToString();

        /// <summary>Steps through an array or an object. The cursor starts at 0.</summary>
        internal bool Next(ref int cursor, out JsonValue name, out JsonValue value) =>
            Source.Next(Place, ref cursor, out name, out value);

        /// <summary>Goes over an array, in a <c>foreach</c> without allocating.</summary>
        public struct ItemEnumerator : IEnumerable<JsonValue>, IEnumerator<JsonValue>
        {
            private readonly JsonValue array;
            private int cursor;
            private JsonValue current;

            internal ItemEnumerator(JsonValue array)
            {
                this.array = array;
                cursor = 0;
                current = default;
            }

            public JsonValue Current => current;

            object IEnumerator.Current => current;

            public bool MoveNext() => array.HasValue && array.Next(ref cursor, out _, out current);

            public void Reset() => cursor = 0;

            public void Dispose() { }

            public ItemEnumerator GetEnumerator() => this;

            IEnumerator<JsonValue> IEnumerable<JsonValue>.GetEnumerator() => this;

            IEnumerator IEnumerable.GetEnumerator() => this;
        }
    }
}
