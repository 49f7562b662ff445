#nullable enable
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>Applies whole frames to a mirror, and holds which callbacks the last one calls for.</summary>
    internal sealed class Difference
    {
        private static readonly string[] RowSections = { "added", "changed" };

        private readonly bool keepsLostSlots;
        private readonly List<int> groupRows = new List<int>();
        private readonly List<long> ids = new List<long>();

        /// <summary>A lost slot stays as null, except under <c>*</c>.</summary>
        public Difference(bool keepsLostSlots) => this.keepsLostSlots = keepsLostSlots;

        public List<long> Removed { get; } = new List<long>();
        public HashSet<long> Despawned { get; } = new HashSet<long>();

        /// <summary>Rows of the mirror.</summary>
        public List<int> Added { get; } = new List<int>();

        /// <summary>Rows of the mirror.</summary>
        public List<int> Changed { get; } = new List<int>();

        public void Clear()
        {
            Removed.Clear();
            Despawned.Clear();
            Added.Clear();
            Changed.Clear();
        }

        /// <summary>
        /// What the mirror held decides between added and changed, since a lifecycle stream may change
        /// or remove an entity that it never showed.
        /// </summary>
        public void Apply(EntityMirror mirror, List<Message> parts)
        {
            Clear();
            mirror.Table.Expire();
            foreach (long entity in ReadIds(parts, "despawned")) Despawned.Add(entity);
            // Removing moves rows, so it comes first. From then on, every row past `kept` is new.
            foreach (long entity in ReadIds(parts, "removed"))
                if (mirror.Remove(entity)) Removed.Add(entity);
            int kept = mirror.Count;
            foreach (Message part in parts)
            {
                foreach (string section in RowSections)
                {
                    JsonValue groups = part.Param(section);
                    if (!groups.HasValue) continue;
                    JsonReader reader = part.Text.ReaderAt(groups.Place);
                    for (bool more = reader.Enter(']'); more; more = reader.Continue(']'))
                    {
                        ReadGroup(mirror, part.Text, ref reader);
                        foreach (int row in groupRows)
                            if (row < kept) Changed.Add(row);
                    }
                }
            }
            for (int row = kept; row < mirror.Count; row++) Added.Add(row);
            // A frame leaves out an order that is as it was.
            if (ReadIds(parts, "order").Count > 0) Arrange(mirror);
        }

        /// <summary>After a reset, only what differs from the mirror as it was is told.</summary>
        public void Compare(EntityMirror before, EntityMirror after)
        {
            Removed.Clear();
            Added.Clear();
            Changed.Clear();
            foreach (long entity in before.Entities)
                if (!after.Contains(entity)) Removed.Add(entity);
            for (int row = 0; row < after.Count; row++)
            {
                JsonValue old = before[after.Table.EntityAt(row)];
                if (!old.HasValue) Added.Add(row);
                else if (old != after.Table.DataAt(row)) Changed.Add(row);
            }
            before.Table.Expire();
        }

        private List<long> ReadIds(List<Message> parts, string section)
        {
            ids.Clear();
            foreach (Message part in parts)
                foreach (JsonValue id in part.Param(section).Items) ids.Add(id.AsLong());
            return ids;
        }

        private void ReadGroup(EntityMirror mirror, JsonText text, ref JsonReader reader)
        {
            groupRows.Clear();
            for (bool more = reader.Enter('}'); more; more = reader.Continue('}'))
            {
                JsonValue key = text.ValueAt(reader.SkipName());
                if (key.Is("entities")) ReadEntities(mirror, ref reader);
                else if (key.Is("data")) ReadSlots(mirror.Table, text, ref reader);
                else reader.Skip();
            }
        }

        private void ReadEntities(EntityMirror mirror, ref JsonReader reader)
        {
            int row = -1;
            for (bool more = reader.Enter(']'); more; more = reader.Continue(']'))
                groupRows.Add(row = mirror.Place((long)reader.ReadNumber(), row));
        }

        private void ReadSlots(Table table, JsonText text, ref JsonReader reader)
        {
            for (bool more = reader.Enter('}'); more; more = reader.Continue('}'))
            {
                Slot slot = table.FindOrAdd(text.ValueAt(reader.SkipName()));
                if (reader.Peek() != 'n')
                {
                    slot.Read(text, ref reader, groupRows);
                    continue;
                }
                reader.Skip();
                foreach (int row in groupRows) slot.Clear(row, keepsLostSlots);
            }
        }

        /// <summary>Arranges the mirror by <see cref="ids"/>, and has the two lists follow their rows.</summary>
        private void Arrange(EntityMirror mirror)
        {
            groupRows.Clear();
            for (int row = 0; row < mirror.Count; row++) groupRows.Add(0);
            for (int rank = 0; rank < ids.Count; rank++)
                if (mirror.Contains(ids[rank])) groupRows[mirror.IndexOf(ids[rank])] = rank;
            mirror.Arrange(ids);
            for (int index = 0; index < Added.Count; index++) Added[index] = groupRows[Added[index]];
            for (int index = 0; index < Changed.Count; index++) Changed[index] = groupRows[Changed[index]];
            Added.Sort();
            Changed.Sort();
        }
    }
}
