#nullable enable
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Worldd
{
    /// <summary>
    /// An aggregate's groups at the last frame, from key to values, in no particular order. A key is
    /// an array, with a part for each path of <c>by</c>.
    /// </summary>
    public sealed class GroupMirror : IReadOnlyCollection<KeyValuePair<JsonValue, JsonValue>>
    {
        /// <summary>By the text of each key.</summary>
        private readonly Dictionary<string, KeyValuePair<JsonValue, JsonValue>> groups =
            new Dictionary<string, KeyValuePair<JsonValue, JsonValue>>();

        internal GroupMirror() { }

        public int Count => groups.Count;

        /// <summary>A group's values, or undefined. A key of one part may be given without its array.</summary>
        public JsonValue this[JsonValue key] =>
            groups.GetValueOrDefault((key.Kind == JsonKind.Array ? key : JsonValue.Array(key)).ToString()).Value;

        public IEnumerator<KeyValuePair<JsonValue, JsonValue>> GetEnumerator() => groups.Values.GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Null values remove the group. If that makes a difference, it is added to the list.</summary>
        internal void Write(JsonValue key, JsonValue values, List<KeyValuePair<JsonValue, JsonValue>> changes)
        {
            string text = key.ToString();
            if (values.HasValue ? groups.GetValueOrDefault(text).Value == values : !groups.Remove(text)) return;
            var group = new KeyValuePair<JsonValue, JsonValue>(key.Clone(), values.Clone());
            if (values.HasValue) groups[text] = group;
            changes.Add(group);
        }

        /// <summary>Takes on the other's contents.</summary>
        internal void Replace(GroupMirror other, List<KeyValuePair<JsonValue, JsonValue>> changes)
        {
            foreach (string text in groups.Keys.Except(other.groups.Keys).ToList())
                Write(groups[text].Key, JsonValue.Null, changes);
            foreach (var (key, values) in other) Write(key, values, changes);
        }
    }
}
