#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>JSON-RPC over one transport, for as long as that lives.</summary>
    internal sealed class Link
    {
        /// <summary>A link is dead after this many intervals of silence.</summary>
        public const int Intervals = 3;
        /// <summary>The daemon's patience with us is the client's own, within these bounds.</summary>
        private const double MinDaemonTimeoutMs = 60_000, MaxDaemonTimeoutMs = 86_400_000;
        private const double MinIntervalMs = 100, MaxIntervalMs = MinDaemonTimeoutMs / Intervals;
        /// <summary>A piece must arrive within the timeout, on a link as slow as this.</summary>
        private const double SlowestBytesPerMs = 4;
        private const double MinPieceBytes = 1024, MaxPieceBytes = 16_384;
        /// <summary>For so long after an input another is expected, and an ack waits for that.</summary>
        private const double AckPatienceMs = 50;

        private readonly Loop loop;
        private readonly Transport transport;
        private readonly CancellationTokenSource ending = new CancellationTokenSource();
        /// <summary>The daemon answers in the order of the requests.</summary>
        private readonly Queue<(long Id, Action<JsonValue> Resolve, Action<WorlddException> Reject)> replies =
            new Queue<(long, Action<JsonValue>, Action<WorlddException>)>();
        /// <summary>By stream, those that wait for the next input.</summary>
        private readonly Dictionary<long, string> acks = new Dictionary<long, string>();
        private long lastId;
        private double inputMs = double.NegativeInfinity;
        private bool isOpen;
        private int arrivals;
        private double heardMs;
        private bool hasPinged;

        public Link(Loop loop, Transport transport)
        {
            this.loop = loop;
            this.transport = transport;
        }

        /// <summary>Who gets the notifications of each stream.</summary>
        public Dictionary<long, WorlddStream> Streams { get; } = new Dictionary<long, WorlddStream>();

        public Action<WorlddException>? OnLost { get; set; }

        /// <summary>Why the link is closed, if it is.</summary>
        public WorlddException? Loss { get; private set; }

        /// <summary>What the daemon said in <c>connection.end</c>, if anything.</summary>
        public WorlddException? Farewell { get; private set; }

        /// <summary>By which a later link can have the daemon close this one. Release 0.1 gives none.</summary>
        public string? Key { get; private set; }

        public CancellationToken Ending => ending.Token;

        /// <summary>Connects, and asks for heartbeats, which come even while a call is pending.</summary>
        public async Task OpenAsync(string host, string? replaces)
        {
            int intervalMs = (int)Math.Clamp(loop.TimeoutMs / Intervals, MinIntervalMs, MaxIntervalMs);
            int pieceBytes = (int)Math.Clamp(loop.TimeoutMs * SlowestBytesPerMs, MinPieceBytes, MaxPieceBytes);
            Task opening = Loop.Observed(transport.OpenAsync(intervalMs, pieceBytes));
            bool isInTime = await loop.Resume(loop.EndsInTimeAsync(opening, Ending));
            if (Loss != null) throw Loss;
            if (!isInTime || !opening.IsCompletedSuccessfully)
            {
                Exception? cause = opening.Exception?.InnerException;
                string why = cause?.GetBaseException().Message ?? $"no answer in {loop.TimeoutMs:0} ms";
                throw WorlddException.Disconnected($"cannot connect to {host}: {why}", cause);
            }
            isOpen = true;
            heardMs = loop.AwakeMs;
            var parameters = new JsonObject
            {
                ["interval"] = intervalMs / 1000.0,
                ["timeout"] = Math.Clamp(loop.TimeoutMs, MinDaemonTimeoutMs, MaxDaemonTimeoutMs) / 1000,
                ["piece_bytes"] = pieceBytes,
                ["replaces"] = JsonValue.Optional(replaces),
            };
            Request("server.keepalive", parameters, result => Key = result["key"].AsString(), _ => { });
        }

        /// <summary>Unlike a task, the two actions run before anything else does.</summary>
        public void Request(
            string method, JsonValue parameters, Action<JsonValue> resolve, Action<WorlddException> reject)
        {
            if (Loss != null)
            {
                reject(Loss);
                return;
            }
            Send(Envelope(method, parameters, ++lastId));
            replies.Enqueue((lastId, resolve, reject));
        }

        public Task<JsonValue> CallAsync(string method, JsonValue parameters = default)
        {
            var reply = new TaskCompletionSource<JsonValue>();
            Request(method, parameters, reply.SetResult, reply.SetException);
            return reply.Task;
        }

        public void Notify(string method, JsonValue parameters) => Send(Envelope(method, parameters));

        /// <summary>A message costs the daemon more than what is in it, so acks go with inputs.</summary>
        public void Acknowledge(long stream, string cursor, bool mayWait)
        {
            bool waits = mayWait && loop.NowMs - inputMs < AckPatienceMs && !acks.ContainsKey(stream);
            // This is sent for each frame, so it is not built as an object.
            acks[stream] = "{\"jsonrpc\":\"2.0\",\"method\":\"stream.ack\",\"params\":{\"stream\":"
                + Numbers.Format(stream) + ",\"cursor\":" + ((JsonValue)cursor).ToString() + "}}";
            if (!waits) SendWithAcks(null);
        }

        public void SendInput(JsonValue parameters)
        {
            SendWithAcks(Envelope("input.send", parameters));
            inputMs = loop.NowMs;
        }

        /// <summary>Handles what had arrived when it was called, so that it always returns.</summary>
        public void Poll()
        {
            if (!isOpen) return;
            string? end = transport.End;
            for (int left = transport.Inbox.Count; left > 0 && Loss == null; left--)
            {
                if (transport.Inbox.TryDequeue(out Message? message)) Receive(message);
                loop.RunPosted();
            }
            if (end != null) Close(WorlddException.Disconnected(end));
            if (acks.Count > 0 && loop.NowMs - inputMs >= AckPatienceMs) SendWithAcks(null);
            Watch();
        }

        public void Close(WorlddException error)
        {
            if (Loss != null) return;
            Loss = error;
            ending.Cancel();
            transport.Close();
            while (replies.Count > 0) replies.Dequeue().Reject(error);
            OnLost?.Invoke(error);
        }

        private static string Envelope(string method, JsonValue parameters, long? id = null) => new JsonObject
        {
            ["jsonrpc"] = "2.0",
            ["id"] = JsonValue.Optional(id),
            ["method"] = method,
            ["params"] = parameters,
        }.ToString();

        private void Send(string message)
        {
            if (Loss == null) transport.Send(JsonWriter.Utf8.GetBytes(message));
        }

        private void SendWithAcks(string? input)
        {
            IEnumerable<string> batch = input == null ? acks.Values : acks.Values.Prepend(input);
            bool isBatch = acks.Count + (input == null ? 0 : 1) > 1;
            Send(isBatch ? $"[{string.Join(",", batch)}]" : batch.First());
            acks.Clear();
        }

        private void Watch()
        {
            if (arrivals != transport.Arrivals)
            {
                arrivals = transport.Arrivals;
                heardMs = loop.AwakeMs;
                hasPinged = false;
            }
            double silentMs = loop.AwakeMs - heardMs;
            if (silentMs >= loop.TimeoutMs)
            {
                Close(WorlddException.Disconnected("the daemon stopped answering"));
            }
            else if (silentMs >= loop.TimeoutMs / 2 && !hasPinged)
            {
                // A daemon of release 0.1 sends no heartbeats, but answers this.
                hasPinged = true;
                Request("server.ping", default, _ => { }, _ => { });
            }
        }

        private void Receive(Message message)
        {
            try
            {
                if (!Dispatch(message)) message.Release();
            }
            catch (Exception error) when (error is FormatException or InvalidOperationException)
            {
                Close(WorlddException.Disconnected($"the peer broke the protocol: {error.Message}", error));
            }
        }

        /// <summary>Returns whether a stream has taken the message.</summary>
        private bool Dispatch(Message message)
        {
            JsonValue method = message["method"], id = message["id"];
            if (method.Is("stream.frame") || method.Is("stream.end"))
            {
                if (!Streams.TryGetValue(message.Param("stream").AsLong(), out WorlddStream? stream)) return false;
                if (method.Is("stream.frame"))
                {
                    stream.Receive(message);
                    return true;
                }
                stream.Fail(WorlddException.FromWire(message.Param("error")));
            }
            else if (method.Is("connection.end"))
            {
                Farewell = WorlddException.FromWire(message.Param("error"));
                // It says nothing of what became of the pending calls, so they fail as on any lost link.
                Close(WorlddException.Disconnected(Farewell.Message, Farewell));
            }
            else if (id.Kind != JsonKind.Undefined && replies.Count > 0)
            {
                // A request that the daemon could not read is answered without its id, but in its turn.
                if (id.HasValue && id.AsLong() != replies.Peek().Id)
                    throw new FormatException("a reply is out of turn");
                if (message["error"].HasValue) replies.Dequeue().Reject(WorlddException.FromWire(message["error"]));
                else replies.Dequeue().Resolve(message["result"].Clone());
            }
            return false;
        }
    }
}
