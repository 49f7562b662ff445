#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>A struct that stands for a component, as <c>worldctl types csharp</c> writes them.</summary>
    public interface IWorldComponent
    {
        /// <summary>Its name in the world.</summary>
        string ComponentName { get; }

        /// <summary>Takes on a value in its wire form.</summary>
        void Read(JsonValue value);

        JsonValue ToJson();
    }

    /// <summary>Reads components as structs, without allocating, and writes them back.</summary>
    public static class Components
    {
        /// <summary>Reads the slot of a row's data that has the component's name.</summary>
        public static T Get<T>(this JsonValue data) where T : struct, IWorldComponent =>
            data.TryGet(out T component)
                ? component
                : throw new InvalidOperationException($"the data has no {component.ComponentName}");

        /// <summary>The same for a slot that may be null or missing.</summary>
        public static bool TryGet<T>(this JsonValue data, out T component) where T : struct, IWorldComponent
        {
            component = default;
            return TryRead(data[component.ComponentName], ref component);
        }

        /// <summary>Reads one of a stream's resources, if the world has it.</summary>
        public static bool TryGetResource<T>(this WorlddStream stream, out T resource) where T : struct, IWorldComponent
        {
            resource = default;
            return TryRead(stream.Resources.GetValueOrDefault(resource.ComponentName), ref resource);
        }

        /// <summary>Makes an entity, and gives its id.</summary>
        public static Task<long> SpawnAsync(this WorlddClient client, params IWorldComponent[] components) =>
            client.CallAsync(
                "entity.spawn", new JsonObject { ["components"] = ToJson(components) },
                result => result["entity"].AsLong());

        /// <summary>Writes every field of these components of an entity, which is an id or a name.</summary>
        public static Task SetAsync(this WorlddClient client, JsonValue entity, params IWorldComponent[] components) =>
            client.CallAsync("entity.set", new JsonObject { ["entity"] = entity, ["components"] = ToJson(components) });

        public static Task SetResourceAsync(this WorlddClient client, IWorldComponent resource) =>
            client.CallAsync("resource.set",
                new JsonObject { ["name"] = resource.ComponentName, ["value"] = resource.ToJson() });

        /// <summary>For the <c>components</c> of any call.</summary>
        public static JsonValue ToJson(params IWorldComponent[] components)
        {
            var byName = new JsonObject();
            foreach (IWorldComponent component in components) byName[component.ComponentName] = component.ToJson();
            return byName;
        }

        private static bool TryRead<T>(JsonValue value, ref T component) where T : struct, IWorldComponent
        {
            if (value.HasValue) component.Read(value);
            return value.HasValue;
        }
    }
}
