#nullable enable

namespace Worldd
{
    /// <summary>What holds the contents of arrays and objects, each at some place in it.</summary>
    internal abstract class JsonSource
    {
        /// <summary>Rises when the contents change, so that a stale value can tell.</summary>
        public int Version { get; protected set; }

        /// <summary>Gives the next item or member. The cursor starts at 0.</summary>
        public abstract bool Next(int place, ref int cursor, out JsonValue name, out JsonValue value);

        public virtual int Count(int place)
        {
            int count = 0;
            for (int cursor = 0; Next(place, ref cursor, out _, out _);) count++;
            return count;
        }

        public virtual JsonValue Member(int place, string name)
        {
            for (int cursor = 0; Next(place, ref cursor, out JsonValue key, out JsonValue value);)
                if (key.Is(name)) return value;
            return default;
        }

        public virtual JsonValue Item(int place, int index)
        {
            for (int cursor = 0; Next(place, ref cursor, out _, out JsonValue value);)
                if (index-- == 0) return value;
            return default;
        }
    }
}
