#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>The requests with a <c>once</c> key, each sent on link after link until it is answered.</summary>
    internal sealed class Retries
    {
        private readonly Loop loop;
        private readonly TimeSpan timeout;
        /// <summary>In the order made.</summary>
        private readonly List<Request> requests = new List<Request>();
        /// <summary>Those that got <c>Unavailable</c>. Each holds back the ones after it.</summary>
        private readonly HashSet<Request> blocking = new HashSet<Request>();
        private readonly Backoff backoff = new Backoff();
        private Loop.Timer? pause;
        private Link? link;
        private object? keyOwner;

        public Retries(Loop loop, TimeSpan timeout)
        {
            this.loop = loop;
            this.timeout = timeout;
        }

        public Task<JsonValue> CallAsync(string method, JsonObject parameters)
        {
            if (parameters["once"] == true) parameters["once"] = Guid.NewGuid().ToString("N");
            var request = new Request(method, parameters, DateTime.UtcNow + timeout);
            request.Timer = loop.After(timeout.TotalMilliseconds, () =>
            {
                if (TimeOut(request)) SendWaiting();
            });
            requests.Add(request);
            if (blocking.Count == 0) Send(request);
            return request.Reply.Task;
        }

        public void Resume(Link next, object? nextKeyOwner)
        {
            if (!Equals(nextKeyOwner, keyOwner))
            {
                foreach (Request request in requests.FindAll(each => each.WasSent))
                    GiveUp(request, "the new login is another caller's");
            }
            keyOwner = nextKeyOwner;
            link = next;
            SendWaiting();
        }

        public void GiveUpAll(string why, WorlddException? cause = null)
        {
            foreach (Request request in requests.ToArray()) GiveUp(request, why, cause);
        }

        private void SendWaiting()
        {
            if (pause != null) return;
            foreach (Request request in requests.ToArray())
            {
                // Past the daemon's memory of the key, it would happen twice.
                if (DateTime.UtcNow > request.Deadline) TimeOut(request);
                else if (!request.IsUnderWay) Send(request);
                if (blocking.Contains(request)) return;
            }
        }

        private void Send(Request request)
        {
            if (link == null || link.Loss != null) return;
            request.WasSent = request.IsUnderWay = true;
            link.Request(
                request.Method,
                request.Parameters,
                result =>
                {
                    request.Reply.TrySetResult(result);
                    if (Remove(request)) SendWaiting();
                },
                error => Failed(request, error));
        }

        private void Failed(Request request, WorlddException error)
        {
            if (request.Reply.Task.IsCompleted) return;
            request.IsUnderWay = false;
            request.Failure = error;
            if (error.Kind == ErrorKind.Unavailable)
            {
                blocking.Add(request);
                pause ??= loop.After(backoff.NextMs(), () =>
                {
                    pause = null;
                    SendWaiting();
                });
            }
            else if (error.Kind != ErrorKind.Disconnected)
            {
                request.Reply.SetException(error);
                if (Remove(request)) SendWaiting();
            }
        }

        private bool TimeOut(Request request) => GiveUp(request, $"{timeout.TotalMilliseconds:0} ms have passed");

        /// <summary>Returns whether it held others back.</summary>
        private bool GiveUp(Request request, string why, WorlddException? cause = null)
        {
            cause ??= request.Failure;
            string outcome = request.WasSent ? "may have happened" : "was never sent";
            string message = $"gave up on {request.Method}, which {outcome}: {why}";
            if (cause != null) message += $" ({cause.Message})";
            request.Reply.TrySetException(WorlddException.Disconnected(message, cause));
            return Remove(request);
        }

        /// <summary>Returns whether it held others back.</summary>
        private bool Remove(Request request)
        {
            request.Timer?.Dispose();
            requests.Remove(request);
            if (!blocking.Remove(request)) return false;
            if (blocking.Count == 0)
            {
                pause?.Dispose();
                pause = null;
                backoff.Reset();
            }
            return true;
        }

        private sealed class Request
        {
            public Request(string method, JsonValue parameters, DateTime deadline)
            {
                Method = method;
                Parameters = parameters;
                Deadline = deadline;
            }

            public string Method { get; }
            public JsonValue Parameters { get; }
            /// <summary>By the wall clock, which unlike a timer runs while a device sleeps.</summary>
            public DateTime Deadline { get; }
            public TaskCompletionSource<JsonValue> Reply { get; } = new TaskCompletionSource<JsonValue>();
            public Loop.Timer? Timer { get; set; }
            public bool WasSent { get; set; }
            public bool IsUnderWay { get; set; }
            /// <summary>Of the last attempt.</summary>
            public WorlddException? Failure { get; set; }
        }
    }
}
