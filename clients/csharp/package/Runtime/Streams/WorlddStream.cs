#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>A mirror, fed by one of the daemon's streams after another as links come and go.</summary>
    public sealed partial class WorlddStream
    {
        /// <summary>For a daemon of release 0.1, which cannot size the window itself.</summary>
        private const int FixedWindow = 4;
        /// <summary>Between attempts to resume in a world that is unavailable.</summary>
        private const double ResumePauseMs = 250;

        private readonly Loop loop;
        private readonly Connection connection;
        private readonly JsonValue query, parameters;
        private readonly SubscribeOptions options;
        private readonly Playhead playhead = new Playhead();
        private readonly TaskCompletionSource<bool> readiness = new TaskCompletionSource<bool>();
        private Link? link;
        private long? id;
        /// <summary>The region that the next stream must have, if it was moved.</summary>
        private JsonValue region;
        /// <summary>The stream is not yet at that region, so its frames are kept from the mirror.</summary>
        private bool isMisplaced;
        /// <summary>While <see cref="Start"/> awaits its reply.</summary>
        private TaskCompletionSource<bool>? starting;

        internal WorlddStream(Loop loop, Connection connection, JsonValue query, SubscribeOptions options)
        {
            if (query.HasValue && query.Kind is not (JsonKind.String or JsonKind.Object))
                throw new ArgumentException("Subscribe takes a query's text or spec; an id is lost on a reconnect");
            this.loop = loop;
            this.connection = connection;
            this.options = options.Copy();
            // Whatever cannot be sent throws here, and not at a reconnect.
            parameters = new JsonObject(options.ToParams())
            {
                ["query"] = query.HasValue ? query : default,
                ["world"] = JsonValue.Optional(options.World),
            };
            this.query = parameters["query"];
            playhead.Set(options.At.Clone(), options.Speed);
            Difference = new Difference(!QueryText.SelectsEverything(query));
            Ready = Loop.Observed(WhenReadyAsync());
            connection.Streams.Add(this);
            if (connection.Link != null) Start(connection.Link);
            else if (connection.Status == ConnectionStatus.Closed)
                loop.Post(() => Fail(WorlddException.Disconnected("the client is closed")));
        }

        /// <summary>
        /// Completes once the first frame is in the mirror, or on an unsubscribe or a join. Fails
        /// if refused.
        /// </summary>
        public Task Ready { get; }

        internal bool IsDone { get; private set; }

        /// <summary>Whether the game itself ended it, after which no callback may run.</summary>
        internal bool IsUnsubscribed { get; private set; }

        /// <summary>Runs when it fails, before the game hears of that.</summary>
        internal Action? Failing { get; set; }

        /// <summary>
        /// Replaces the query's region from the next tick on, or from the reconnect if offline. That is
        /// a spec's <c>within</c>, or a text's one region outside <c>|</c>, <c>!</c> and parentheses.
        /// </summary>
        public async Task MoveAsync(JsonValue within)
        {
            within = within.Clone();
            while (starting != null) await loop.Resume(starting.Task);
            await loop.Resume(SteerAsync("stream.move", new JsonObject { ["within"] = within }, () => region = within));
        }

        /// <summary>
        /// Goes to another tick, or changes the speed. With <paramref name="at"/>, it completes once the
        /// mirror shows that tick or a later seek's, or the stream has ended. If offline, it completes at
        /// once and takes effect at the reconnect. A refusal leaves the stream as it was.
        /// </summary>
        /// <param name="at">A tick, a time, or <see cref="JsonValue.Null"/> for the present.</param>
        /// <param name="speed">A multiple of the world's own pace; 0 pauses.</param>
        public async Task SeekAsync(JsonValue at = default, double? speed = null)
        {
            at = at.Clone();
            while (starting != null) await loop.Resume(starting.Task);
            var seek = new JsonObject { ["at"] = at, ["speed"] = JsonValue.Optional(speed) };
            await loop.Resume(SteerAsync("stream.seek", seek, () => playhead.Set(at, speed)));
            bool isComing = !IsDone && id != null && link?.Loss == null;
            if (isComing && at.Kind != JsonKind.Undefined) await loop.Resume(playhead.Arrival);
        }

        /// <summary>No callback runs after this. The mirror stays as it is.</summary>
        public void Unsubscribe()
        {
            IsUnsubscribed = true;
            Stop();
            readiness.TrySetResult(true);
        }

        internal void Start(Link next)
        {
            link = next;
            id = null;
            ReleaseParts();
            replacement = null;

            // If the query cannot be spelt with its region, the stream starts elsewhere, then moves.
            JsonValue placed = region.HasValue ? QueryText.WithRegion(query, region) : query;
            isMisplaced = region.HasValue && !placed.HasValue;
            // A misplaced stream needs a reset, which a cursor of the past always brings.
            bool resumes = playhead.Target.Kind == JsonKind.Undefined && (!isMisplaced || Past != null);
            var request = new JsonObject(parameters)
            {
                ["world"] = JsonValue.Optional(options.World ?? connection.World),
                ["window"] = options.Window ?? (next.Key == null ? FixedWindow : (JsonValue)"auto"),
                ["query"] = isMisplaced ? (JsonValue)QueryText.WithEmptyRegion(query.AsString()) : placed,
                ["cursor"] = JsonValue.Optional(resumes ? cursor : null),
                ["at"] = playhead.Target.HasValue ? playhead.Target : default,
                ["speed"] = JsonValue.Optional(playhead.Speed),
            };
            starting ??= new TaskCompletionSource<bool>();
            next.Request("stream.subscribe", request, result => Attach(next, result["stream"].AsLong()), Refused);
        }

        /// <summary>The link is lost, so no frame is worth waiting for.</summary>
        internal void Interrupt() => playhead.Release();

        internal void Fail(WorlddException error)
        {
            if (IsDone) return;
            Stop();
            // The world that a client is leaving may be dropped first.
            bool wasLeft = error.Reason == EndReason.Joined
                || (error.Kind == ErrorKind.UnknownWorld && connection.IsMoving);
            if (wasLeft) readiness.TrySetResult(true);
            else readiness.TrySetException(error);
            Failing?.Invoke();
            if (IsUnsubscribed) return;
            if (options.Ended != null) loop.Call(options.Ended, error);
            else if (!wasLeft) loop.Warn($"a stream ended: {error.Message}");
        }

        private async Task WhenReadyAsync() => await loop.Resume(readiness.Task);

        /// <summary>Sends a move or a seek. Unless it is refused, it is accepted: now, or for the next link.</summary>
        private Task<bool> SteerAsync(string method, JsonObject request, Action accept)
        {
            var done = new TaskCompletionSource<bool>();
            void Settle(WorlddException? error)
            {
                if (error != null && error.Kind != ErrorKind.Disconnected && !IsDone) done.SetException(error);
                else
                {
                    accept();
                    done.SetResult(true);
                }
            }

            request["stream"] = JsonValue.Optional(id);
            if (IsDone || link == null || id == null) Settle(null);
            else link.Request(method, request, _ => Settle(null), Settle);
            return done.Task;
        }

        private void Attach(Link on, long stream)
        {
            EndStarting();
            if (IsDone)
            {
                on.Notify("stream.unsubscribe", new JsonObject { ["stream"] = stream });
                return;
            }
            id = stream;
            on.Streams[stream] = this;
            if (!isMisplaced) return;
            var move = new JsonObject { ["stream"] = stream, ["within"] = region };
            on.Request("stream.move", move, _ => isMisplaced = false, Refused);
        }

        private void Refused(WorlddException error)
        {
            EndStarting();
            // A cluster's world may be between owners. The past is another matter: few daemons can play it.
            bool isInPresent = cursor != null && Past == null && !playhead.Target.HasValue;
            if (error.Kind == ErrorKind.Unavailable && isInPresent && id == null) StartLater(link!);
            else if (error.Kind != ErrorKind.Disconnected) Fail(error);
        }

        private void StartLater(Link on) => loop.After(ResumePauseMs, () =>
        {
            if (!IsDone && on.Loss == null) Start(on);
        });

        private void EndStarting()
        {
            starting?.SetResult(true);
            starting = null;
        }

        private void Stop()
        {
            if (IsDone) return;
            IsDone = true;
            connection.Streams.Remove(this);
            playhead.Release();
            if (id == null) return;
            link?.Streams.Remove(id.Value);
            link?.Notify("stream.unsubscribe", new JsonObject { ["stream"] = id.Value });
        }
    }
}
