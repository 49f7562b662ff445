#nullable enable
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Worldd
{
    /// <summary>Writes values in one spelling, so that equal ones give equal texts.</summary>
    internal sealed class JsonWriter
    {
        /// <summary>Throws for half of a surrogate pair, rather than send something else.</summary>
        public static readonly UTF8Encoding Utf8 = new UTF8Encoding(false, true);

        private readonly StringBuilder text = new StringBuilder();

        public JsonWriter Value(JsonValue value)
        {
            switch (value.Kind)
            {
                case >= JsonKind.String when value.CanonicalText is JsonText written:
                    text.Append(Utf8.GetString(written.BytesAt(value.Place)));
                    break;
                case JsonKind.Bool: text.Append(value.AsBool() ? "true" : "false"); break;
                case JsonKind.Number: text.Append(Numbers.Format(value.AsDouble())); break;
                case JsonKind.String: Quote(value.AsString()); break;
                case JsonKind.Array: Array(value.Items); break;
                case JsonKind.Object: Object(value.Members); break;
                default: text.Append("null"); break;
            }
            return this;
        }

        public JsonWriter Array(IEnumerable<JsonValue> items)
        {
            text.Append('[');
            foreach (JsonValue item in items) Value(item).text.Append(',');
            return Close(']');
        }

        public JsonWriter Object(IEnumerable<KeyValuePair<string, JsonValue>> members)
        {
            text.Append('{');
            foreach (var (name, value) in members)
            {
                if (value.Kind == JsonKind.Undefined) continue;
                Quote(name);
                text.Append(':');
                Value(value).text.Append(',');
            }
            return Close('}');
        }

        public JsonValue ToValue() => new JsonText(Utf8.GetBytes(ToString())) { IsCanonical = true }.ValueAt(0);

        public override string ToString() => text.ToString();

        private JsonWriter Close(char bracket)
        {
            if (text[text.Length - 1] == ',') text.Length--;
            text.Append(bracket);
            return this;
        }

        private void Quote(string plain)
        {
            text.Append('"');
            foreach (char character in plain)
            {
                if (character is '"' or '\\') text.Append('\\');
                if (character >= ' ') text.Append(character);
                else text.Append("\\u").Append(((int)character).ToString("x4", CultureInfo.InvariantCulture));
            }
            text.Append('"');
        }
    }
}
