#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Security.Cryptography;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>
    /// Calls a daemon and mirrors its queries. Callbacks run, and tasks complete, in
    /// <see cref="Poll"/>. Use a client, and all that it gives, from the game's thread only.
    /// </summary>
    public sealed class WorlddClient : IDisposable
    {
        private readonly Loop loop;
        private readonly Connection connection;
        private readonly List<InterpolatedView> views = new List<InterpolatedView>();
        private long lastSeq;
        private bool isPolling;

        /// <param name="address">
        /// HOST:PORT, or a ws:, wss:, http: or https: URL, whose path defaults to /ws.
        /// </param>
        /// <param name="options">They are read now.</param>
        public WorlddClient(string address = "127.0.0.1:7373", ClientOptions? options = null)
            : this(address, options ?? new ClientOptions(), ReadStopwatch,
                (url, loop) => new WebSocketTransport(url, loop))
        {
        }

        internal WorlddClient(
            string address, ClientOptions options, Func<double> clock, Func<Uri, Loop, Transport> makeTransport)
        {
            if (!WebSocketTransport.IsSupported)
                throw new PlatformNotSupportedException("worldd's client needs threads, which a WebGL build lacks");
            Uri url = WebSocketTransport.ParseAddress(address);
            options.Check();
            loop = new Loop(clock, options.Timeout.TotalMilliseconds, options.OnWarning);
            connection = new Connection(loop, url.Authority, () => makeTransport(url, loop), options);
        }

        public ConnectionStatus Status => connection.Status;

        /// <summary>The player's own entity, or null for other roles. A move or a reconnect can change it.</summary>
        public long? Entity => connection.Entity;

        /// <summary>
        /// A random secret for <see cref="JoinOptions.Guest"/>. With a path it is kept in that file,
        /// so that the player is the same guest in the next run.
        /// </summary>
        public static string GuestSecret(string? path = null)
        {
            string kept = File.Exists(path) ? File.ReadAllText(path).Trim() : "";
            if (kept != "") return kept;
            byte[] bytes = new byte[16];
            RandomNumberGenerator.Fill(bytes);
            string secret = BitConverter.ToString(bytes).Replace("-", "");
            if (path != null) File.WriteAllText(path, secret);
            return secret;
        }

        /// <summary>
        /// Makes one attempt to connect, and to log in or join. If that fails, it may be called again.
        /// Once it has succeeded, the connection mends itself. A join that the daemon cannot take
        /// just now is retried for <see cref="ClientOptions.Timeout"/>.
        /// </summary>
        public async Task ConnectAsync() => await loop.Resume(connection.ConnectAsync());

        /// <summary>
        /// Moves to a world, as a player. That ends every stream, and gives up the calls with
        /// <c>once</c>. It connects if need be, and retries for <see cref="ClientOptions.RetryTimeout"/>.
        /// A refusal leaves the client as it was.
        /// </summary>
        public Task JoinAsync(JoinOptions options) => connection.JoinAsync(options);

        /// <summary>
        /// Does the client's work, and never waits. Call it once for each of the game's frames. If
        /// callbacks throw, the others still run, and it then throws the first exception.
        /// </summary>
        public void Poll()
        {
            if (isPolling) throw new InvalidOperationException("Poll and Wait cannot be called from within Poll");
            isPolling = true;
            try
            {
                loop.Advance();
                loop.RunPosted();
                // What arrived during a stall is heard before any time runs out.
                connection.Poll();
                loop.RunPosted();
                loop.RunTimers();
                for (int index = 0; index < views.Count; index++) views[index].Update();
                views.RemoveAll(view => view.Stream.IsDone);
                loop.RunPosted();
            }
            finally
            {
                isPolling = false;
            }
            loop.Rethrow();
        }

        /// <summary>Polls until a task is done, for a program that has no loop of its own.</summary>
        public void Wait(Task task)
        {
            for (Poll(); !task.IsCompleted; Poll()) Thread.Sleep(1);
            task.GetAwaiter().GetResult();
        }

        /// <summary>Polls until a task is done, and gives its result.</summary>
        public T Wait<T>(Task<T> task)
        {
            Wait((Task)task);
            return task.Result;
        }

        /// <summary>
        /// Calls a method. It fails with <c>Disconnected</c> if the connection is down, or is lost before
        /// the reply. Only a write with the param <c>once</c>, true or a key, waits and is sent again.
        /// </summary>
        public async Task<JsonValue> CallAsync(string method, JsonValue parameters = default)
        {
            if (parameters.HasValue && parameters.Kind != JsonKind.Object)
                throw new ArgumentException($"the params of {method} must be an object; JsonValue.Parse reads a text");
            var named = new JsonObject(parameters);
            if (!named["world"].HasValue && ActsOnWorld(method)) named["world"] = JsonValue.Optional(connection.World);
            if (named["once"] == false) named["once"] = default;
            if (named["once"].HasValue && Status != ConnectionStatus.Closed)
                return await loop.Resume(connection.Retries.CallAsync(method, named));
            Link link = connection.Link ?? throw WorlddException.Disconnected(
                $"cannot call {method}: the client is {Status.ToString().ToLowerInvariant()}");
            return await loop.Resume(link.CallAsync(method, named));
        }

        /// <summary>Calls a procedure, and gives its value. A refusal is <c>Refused</c>, with a detail.</summary>
        public Task<JsonValue> ProcedureAsync(string name, JsonValue args = default, ProcedureOptions? options = null)
        {
            var parameters = new JsonObject
            {
                ["name"] = name,
                ["args"] = args.HasValue ? args : default,
                ["once"] = options?.Once ?? default,
                ["from"] = options?.From ?? default,
                ["world"] = JsonValue.Optional(options?.World),
            };
            return CallAsync("procedure.call", parameters, result => result["value"]);
        }

        /// <summary>
        /// What became of an entity's components, or of all of them, in the past that its world keeps.
        /// It fetches every page. An id works after its entity has gone.
        /// </summary>
        public Task<EntityHistory> HistoryAsync(
            JsonValue entity, string[]? components = null, HistoryOptions? options = null) =>
            // The pages must all come from one world, though the client may move between two.
            EntityHistory.FetchAsync(this, loop, entity, components, options ?? new HistoryOptions(), connection.World);

        /// <summary>Mirrors a query's text or spec, across reconnects. It may be called before connecting.</summary>
        public WorlddStream Subscribe(JsonValue query, SubscribeOptions? options = null) =>
            new WorlddStream(loop, connection, query, options ?? new SubscribeOptions());

        /// <summary>Subscribes to resources or events alone.</summary>
        public WorlddStream Subscribe(SubscribeOptions options) => Subscribe(default, options);

        /// <summary>Subscribes to a query, and shows it a little late, so that it can move between frames.</summary>
        public InterpolatedView Interpolate(JsonValue query, ViewOptions? options = null)
        {
            string? world = options?.World;
            WorldClock clock = views.Find(each => each.Clock.World == world && !each.Stream.IsDone)?.Clock
                ?? new WorldClock(this, loop, world);
            var view = new InterpolatedView(this, loop, clock, query, options ?? new ViewOptions());
            views.Add(view);
            return view;
        }

        /// <summary>
        /// Sends an input without waiting for an answer, and gives its <c>seq</c>, which rises from 1
        /// for the client's whole life. While the connection is down, the input is dropped.
        /// </summary>
        /// <param name="data">The fields that the world's script declares.</param>
        /// <param name="seen">The tick, with a fraction, that the player was looking at.</param>
        public long SendInput(JsonValue data, double? seen = null)
        {
            lastSeq++;
            connection.Link?.SendInput(new JsonObject
            {
                ["world"] = JsonValue.Optional(connection.World),
                ["seq"] = lastSeq,
                ["data"] = data,
                ["seen"] = JsonValue.Optional(seen),
            });
            return lastSeq;
        }

        /// <summary>Closes for good. Streams end without callbacks, and calls that await a reply fail.</summary>
        public void Dispose()
        {
            // The connection no longer knows a view that has ended, and is showing its last frames.
            foreach (InterpolatedView view in views) view.Unsubscribe();
            connection.Close();
            // No Poll may follow, and no task is to be left waiting for one.
            if (!isPolling) Poll();
        }

        internal async Task<T> CallAsync<T>(string method, JsonValue parameters, Func<JsonValue, T> pick) =>
            pick(await loop.Resume(CallAsync(method, parameters)));

        private static double ReadStopwatch() => Stopwatch.GetTimestamp() * (1000.0 / Stopwatch.Frequency);

        /// <summary>The others act on no world, or are too drastic to act on one by default.</summary>
        private static bool ActsOnWorld(string method) => method switch
        {
            "stream.subscribe" => true,
            "auth.login" or "auth.info" or "query.unregister" or "template.list" => false,
            "world.list" or "world.create" or "world.drop" => false,
            _ => method.Split('.')[0] is not ("server" or "rpc" or "node" or "stream"),
        };
    }
}
