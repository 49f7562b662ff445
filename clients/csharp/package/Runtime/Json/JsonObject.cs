#nullable enable
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// Builds an object, as in <c>new JsonObject { ["x"] = 1 }</c>. It is copied where it is given
    /// as a <see cref="JsonValue"/>. Undefined members are left out.
    /// </summary>
    public sealed class JsonObject
    {
        // With no removal, a dictionary keeps the order of insertion, which names a query's slots.
        private readonly Dictionary<string, JsonValue> members = new Dictionary<string, JsonValue>();

        public JsonObject() { }

        /// <summary>Starts with the members of another object.</summary>
        public JsonObject(JsonValue original)
        {
            foreach (var (name, value) in original.Members) members[name] = value;
        }

        public JsonValue this[string name]
        {
            get => members.GetValueOrDefault(name);
            set => members[name] = value;
        }

        public static implicit operator JsonValue(JsonObject? builder) =>
            builder == null ? JsonValue.Null : new JsonWriter().Object(builder.members).ToValue();

        /// <summary>Its JSON text.</summary>
        public override string ToString() => new JsonWriter().Object(members).ToString();
    }
}
