#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Worldd
{
    // Between C#'s types and their wire forms.
    public readonly partial struct JsonValue
    {
        /// <summary>From here on, a double cannot tell neighbouring integers apart.</summary>
        private const long InexactInteger = 1L << 53;

        public static implicit operator JsonValue(bool value) =>
            new JsonValue(JsonKind.Bool, value ? 1 : 0);

        public static implicit operator JsonValue(byte value) => (double)value;

        public static implicit operator JsonValue(ushort value) => (double)value;

        public static implicit operator JsonValue(int value) => (double)value;

        public static implicit operator JsonValue(uint value) => (double)value;

        /// <summary>From 2^53 on, it becomes a decimal string.</summary>
        public static implicit operator JsonValue(long value) =>
            value > -InexactInteger && value < InexactInteger
                ? (JsonValue)(double)value
                : value.ToString(CultureInfo.InvariantCulture);

        /// <summary>From 2^53 on, it becomes a decimal string.</summary>
        public static implicit operator JsonValue(ulong value) =>
            value < InexactInteger
                ? (JsonValue)(double)value
                : value.ToString(CultureInfo.InvariantCulture);

        public static implicit operator JsonValue(float value) => Numbers.Widen(value);

        /// <summary>NaN and the infinities become strings.</summary>
        public static implicit operator JsonValue(double value)
        {
            if (double.IsFinite(value)) return new JsonValue(JsonKind.Number, value);
            return double.IsNaN(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
        }

        public static implicit operator JsonValue(string? value) =>
            value == null ? Null : new JsonValue(JsonKind.String, 0, value);

        /// <summary>A time in RFC 3339 form, to the microsecond.</summary>
        public static implicit operator JsonValue(DateTimeOffset value) =>
            value.UtcDateTime.ToString("yyyy-MM-dd'T'HH:mm:ss.ffffff'Z'", CultureInfo.InvariantCulture);

        public static implicit operator JsonValue(DateTime value) => new DateTimeOffset(value);

        public static implicit operator JsonValue(bool[] items) => Array(items, item => item);

        public static implicit operator JsonValue(int[] items) => Array(items, item => item);

        public static implicit operator JsonValue(long[] items) => Array(items, item => item);

        public static implicit operator JsonValue(float[] items) => Array(items, item => item);

        public static implicit operator JsonValue(double[] items) => Array(items, item => item);

        public static implicit operator JsonValue(string[] items) => Array(items, item => item);

        public static JsonValue Array(params JsonValue[] items) =>
            new JsonWriter().Array(items).ToValue();

        /// <summary>An array of what <paramref name="convert"/> makes of each item.</summary>
        public static JsonValue Array<T>(IEnumerable<T> items, Func<T, JsonValue> convert) =>
            new JsonWriter().Array(items.Select(convert)).ToValue();

        public bool AsBool() => Kind == JsonKind.Bool ? number != 0 : throw IsNot("a bool");

        /// <summary>A number, also from a string such as "NaN" or a 64-bit integer's.</summary>
        public double AsDouble() =>
            Kind == JsonKind.Number ? number :
            TryReadNumber(out double value) ? value : throw IsNot("a number");

        /// <summary>For an <c>f32</c>, exactly the value that the daemon has.</summary>
        public float AsFloat() => Numbers.Narrow(AsDouble());

        public int AsInt() => (int)AsSigned(int.MaxValue, "an int");

        /// <summary>An integer, such as an entity's id or an <c>i64</c>.</summary>
        public long AsLong() => AsSigned(long.MaxValue, "a long");

        public ulong AsULong() =>
            TryReadInteger(out bool isNegative, out ulong size) && !isNegative
                ? size
                : throw IsNot("a ulong");

        /// <summary>A mirror gives the same string again for as long as the text stays.</summary>
        public string AsString() =>
            Kind != JsonKind.String ? throw IsNot("a string") :
            source as string ?? ((JsonText)Source).StringAt(Place);

        /// <summary>Whether it is this string. For ASCII, that allocates nothing.</summary>
        public bool Is(string text) =>
            Kind == JsonKind.String &&
            (source is string own ? own == text : ((JsonText)Source).IsStringAt(Place, text));

        /// <summary>Undefined for null, so that a member with it is left out.</summary>
        internal static JsonValue Optional(string? value) => value == null ? default(JsonValue) : value;

        internal static JsonValue Optional(double? value) =>
            value == null ? default(JsonValue) : value.Value;

        /// <summary>Reads a string that stands for a number. For any other it gives NaN.</summary>
        internal bool TryReadNumber(out double value)
        {
            if (TryReadInteger(out bool isNegative, out ulong size))
            {
                value = isNegative ? -(double)size : size;
                return true;
            }
            value = Is("Infinity") ? double.PositiveInfinity :
                Is("-Infinity") ? double.NegativeInfinity : double.NaN;
            return !double.IsNaN(value) || Is("NaN");
        }

        private long AsSigned(ulong max, string wanted)
        {
            bool isInteger = TryReadInteger(out bool isNegative, out ulong size);
            if (!isInteger || size > (isNegative ? max + 1 : max)) throw IsNot(wanted);
            return unchecked(isNegative ? -(long)size : (long)size);
        }

        private bool TryReadInteger(out bool isNegative, out ulong size)
        {
            isNegative = number < 0;
            size = 0;
            if (Kind == JsonKind.String)
            {
                ReadOnlySpan<byte> digits = source is string own
                    ? JsonWriter.Utf8.GetBytes(own)
                    : ((JsonText)Source).BytesAt(Place)[1..^1];
                return Numbers.TryParseInteger(digits, out isNegative, out size);
            }
            if (Kind != JsonKind.Number || Math.Abs(number) >= InexactInteger) return false;
            size = (ulong)Math.Abs(number);
            return size == Math.Abs(number);
        }

        private InvalidOperationException IsNot(string wanted)
        {
            string found = Kind switch
            {
                JsonKind.Undefined => "a value that is missing",
                JsonKind.Array => "an array",
                JsonKind.Object => "an object",
                _ => ToString(),
            };
            return new InvalidOperationException($"expected {wanted}, not {found}");
        }
    }
}
