#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// A message from the daemon, in a buffer that is used again. The transport's thread checks it
    /// and finds its members, which spares the game's thread that pass.
    /// </summary>
    internal sealed class Message
    {
        private const int MaxPooled = 64;
        private const int MaxPooledBytes = 128 * 1024;
        private static readonly Stack<Message> Pool = new Stack<Message>();

        private readonly List<(JsonValue Name, JsonValue Value)> members = new List<(JsonValue, JsonValue)>();
        private readonly List<(JsonValue Name, JsonValue Value)> parameters = new List<(JsonValue, JsonValue)>();

        public JsonText Text { get; } = new JsonText();

        public double ArrivedMs { get; private set; }

        public JsonValue this[string name] => Find(members, name);

        /// <exception cref="FormatException">It is not a JSON object.</exception>
        public static Message Parse(ReadOnlySpan<byte> bytes, double arrivedMs)
        {
            Message? message;
            lock (Pool) Pool.TryPop(out message);
            message ??= new Message();
            message.ArrivedMs = arrivedMs;
            message.Text.Set(bytes);
            message.members.Clear();
            message.parameters.Clear();
            JsonReader reader = message.Text.ReaderAt(0);
            message.ReadMembers(ref reader, message.members);
            reader.ExpectEnd();
            return message;
        }

        public JsonValue Param(string name) => Find(parameters, name);

        /// <summary>None of its values may be read after this.</summary>
        public void Release()
        {
            if (Text.Bytes.Length > MaxPooledBytes) return;
            lock (Pool)
            {
                if (Pool.Count < MaxPooled) Pool.Push(this);
            }
        }

        private static JsonValue Find(List<(JsonValue Name, JsonValue Value)> list, string name)
        {
            foreach (var member in list)
                if (member.Name.Is(name)) return member.Value;
            return default;
        }

        private void ReadMembers(ref JsonReader reader, List<(JsonValue, JsonValue)> list)
        {
            for (bool more = reader.Enter('}'); more; more = reader.Continue('}'))
            {
                JsonValue name = Text.ValueAt(reader.SkipName());
                if (list == members && name.Is("params") && reader.Peek() == '{') ReadMembers(ref reader, parameters);
                else list.Add((name, Text.ValueAt(reader.Skip())));
            }
        }
    }
}
