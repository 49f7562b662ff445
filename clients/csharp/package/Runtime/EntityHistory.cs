#nullable enable
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldd
{
    public sealed class HistoryOptions
    {
        /// <summary>A tick or a time, inclusive. The default is the oldest that is kept.</summary>
        public JsonValue Since { get; set; }

        /// <summary>Inclusive. The default is the newest.</summary>
        public JsonValue Until { get; set; }

        /// <summary>Overrides the client's world.</summary>
        public string? World { get; set; }

        /// <summary>How many changes to fetch with each call; 10,000 by default.</summary>
        public int? PageSize { get; set; }
    }

    /// <summary>What one tick did to an entity.</summary>
    public sealed class EntityChange
    {
        internal EntityChange(JsonValue change, JsonValue components)
        {
            Tick = change["tick"].AsLong();
            Time = change["time"].AsString();
            Components = components;
            Despawned = change["despawned"] == true;
        }

        public long Tick { get; }

        /// <summary>When the tick ran, in RFC 3339 form.</summary>
        public string Time { get; }

        /// <summary>Those written, and null for one lost. The first of a page, or after a gap, has them all.</summary>
        public JsonValue Components { get; }

        public bool Despawned { get; }
    }

    /// <summary>The pages of <c>entity.history</c>, joined.</summary>
    public sealed class EntityHistory
    {
        private readonly List<EntityChange> changes = new List<EntityChange>();
        private readonly List<(long, long)> gaps = new List<(long, long)>();
        /// <summary>The components that the entity had after the last change.</summary>
        private readonly HashSet<string> held = new HashSet<string>();

        private EntityHistory() { }

        /// <summary>Oldest first.</summary>
        public IReadOnlyList<EntityChange> Changes => changes;

        /// <summary>The ticks in the range that are not kept, with both ends.</summary>
        public IReadOnlyList<(long Since, long Until)> Gaps => gaps;

        internal static async Task<EntityHistory> FetchAsync(
            WorlddClient client, Loop loop, JsonValue entity, string[]? components, HistoryOptions options,
            string? defaultWorld)
        {
            JsonValue world = JsonValue.Optional(options.World ?? defaultWorld);
            var parameters = new JsonObject
            {
                ["world"] = world,
                ["entity"] = entity.Clone(),
                ["components"] = components == null ? default(JsonValue) : components,
                ["since"] = options.Since,
                ["until"] = options.Until.Clone(),
                ["limit"] = JsonValue.Optional(options.PageSize),
            };
            // Between pages, a name may pass to another entity. If it is unknown, the first page says so.
            Task<JsonValue>? resolving = entity.Kind != JsonKind.String ? null : Loop.Observed(
                client.CallAsync("entity.resolve", new JsonObject { ["world"] = world, ["entity"] = entity }));
            var history = new EntityHistory();
            JsonValue next = history.Add(await loop.Resume(client.CallAsync("entity.history", parameters)));
            if (!next.HasValue) return history;

            if (resolving?.IsCompletedSuccessfully == true) parameters["entity"] = resolving.Result["entity"];
            // The world may tick faster than pages come, so the end is fixed here.
            var nothing = new JsonObject { ["world"] = world, ["query"] = new JsonObject(), ["limit"] = 0 };
            long end = (await loop.Resume(client.CallAsync("query.run", nothing)))["tick"].AsLong();
            while (next.HasValue && next.AsLong() <= end)
            {
                parameters["since"] = next;
                next = history.Add(await loop.Resume(client.CallAsync("entity.history", parameters)));
            }
            return history;
        }

        /// <summary>Returns where the next page begins, if there is one.</summary>
        private JsonValue Add(JsonValue page)
        {
            bool isFirst = true;
            foreach (JsonValue change in page["changes"].Items)
            {
                JsonValue components = change["components"];
                if (change["despawned"] == true) held.Clear();
                if (isFirst) components = WithLost(components);
                isFirst = false;
                foreach (var (name, value) in components.Members)
                {
                    if (value.HasValue) held.Add(name);
                    else held.Remove(name);
                }
                changes.Add(new EntityChange(change, components));
            }
            foreach (JsonValue gap in page["gaps"].Items) gaps.Add((gap["since"].AsLong(), gap["until"].AsLong()));
            return page["next"];
        }

        /// <summary>A page begins with the whole state, which leaves out what was lost at that very tick.</summary>
        private JsonValue WithLost(JsonValue components)
        {
            var all = new JsonObject(components);
            foreach (string name in held)
                if (!all[name].HasValue) all[name] = JsonValue.Null;
            return all;
        }
    }
}
