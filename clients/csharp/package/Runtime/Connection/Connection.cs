#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>One link after another, and the streams and retries that outlive them.</summary>
    internal sealed class Connection
    {
        private readonly Loop loop;
        private readonly string host;
        private readonly Func<Transport> makeTransport;
        private readonly Action<ConnectionStatus, WorlddException?>? onStatus;
        private readonly TimeSpan retryTimeout;
        /// <summary>The current link, and any that is opening.</summary>
        private readonly List<Link> links = new List<Link>();
        private readonly Backoff backoff = new Backoff();
        private Session session;
        /// <summary>Lets the next link end the last, if the daemon still has it.</summary>
        private string? key;
        /// <summary>Cancelled when the status becomes closed. A join after that makes another.</summary>
        private CancellationTokenSource closing = new CancellationTokenSource();
        private bool isDisposed;
        private Loop.Timer? retryTimer;
        /// <summary>Why there is no link.</summary>
        private WorlddException? loss;
        /// <summary>Joins and attempts to connect take turns. This is the last.</summary>
        private Task turn = Task.CompletedTask;
        /// <summary>How many joins are unanswered. While there are any, it is for them to reconnect.</summary>
        private int joinCount;

        public Connection(Loop loop, string host, Func<Transport> makeTransport, ClientOptions options)
        {
            this.loop = loop;
            this.host = host;
            this.makeTransport = makeTransport;
            onStatus = options.OnStatus;
            retryTimeout = options.RetryTimeout;
            Retries = new Retries(loop, retryTimeout);
            World = options.Join?.World ?? options.World;
            string? token = options.Token ?? Environment.GetEnvironmentVariable("WORLDD_TOKEN");
            if (options.Join == null) session = new TokenSession(loop, token, options.TokenFunction);
            else session = new JoinSession(loop, options.Join, World, null);
        }

        public ConnectionStatus Status { get; private set; }
        public string? World { get; private set; }
        public long? Entity => session.Entity;
        public bool IsMoving => joinCount > 0;
        public Retries Retries { get; }
        public List<WorlddStream> Streams { get; } = new List<WorlddStream>();

        /// <summary>Only while it is logged in and alive.</summary>
        public Link? Link { get; private set; }

        public void Poll()
        {
            for (int index = 0; index < links.Count; index++) links[index].Poll();
            links.RemoveAll(link => link.Loss != null);
        }

        public Task ConnectAsync() => InTurnAsync(() => Status switch
        {
            ConnectionStatus.Unconnected => OpenFirstAsync(),
            ConnectionStatus.Closed => throw WorlddException.Disconnected("cannot connect: the client is closed"),
            _ => Task.CompletedTask,
        });

        public async Task JoinAsync(JoinOptions options)
        {
            JoinOptions copy = options.Copy();
            joinCount++;
            retryTimer?.Dispose();
            try
            {
                await loop.Resume(InTurnAsync(() => MoveAsync(copy)));
            }
            finally
            {
                joinCount--;
                if (Link == null && loss != null) Recover(loss);
            }
        }

        public void Close()
        {
            isDisposed = true;
            foreach (WorlddStream stream in Streams.ToArray()) stream.Unsubscribe();
            Finish(null);
        }

        private Task InTurnAsync(Func<Task> work)
        {
            return turn = AfterAsync(turn);

            async Task AfterAsync(Task last)
            {
                await loop.Resume(Task.WhenAny(last)); // However that ends.
                await loop.Resume(work());
            }
        }

        /// <summary>Connects once, unless the daemon is there and a join may yet work.</summary>
        private Task OpenFirstAsync() => PersistAsync(() => OpenAsync(session), loop.TimeoutMs, error =>
            // The game may stall while it starts, until the daemon tires of waiting for a login.
            error.InnerException is WorlddException { Reason: EndReason.Timeout }
            || (session is JoinSession && error.MayPass && error.Kind != ErrorKind.Disconnected));

        /// <summary>Repeats an attempt that may yet work, until the time is up or the client closes.</summary>
        private async Task PersistAsync(Func<Task> attempt, double limitMs, Func<WorlddException, bool> mayPass)
        {
            CancellationToken closed = closing.Token;
            double deadlineMs = loop.AwakeMs + limitMs;
            for (var delays = new Backoff(); ;)
            {
                Link? link = Link;
                try
                {
                    await loop.Resume(attempt());
                    return;
                }
                catch (WorlddException error) when (mayPass(error))
                {
                    double delayMs = link?.Farewell?.Reason == EndReason.Dropped ? 0 : delays.NextMs();
                    if (loop.AwakeMs + delayMs > deadlineMs) throw;
                    await loop.Resume(loop.DelayAsync(delayMs, closed));
                    if (closed.IsCancellationRequested) throw;
                }
            }
        }

        /// <summary>Makes one attempt to connect, and to log in or join.</summary>
        private async Task OpenAsync(Session next)
        {
            var link = new Link(loop, makeTransport());
            links.Add(link);
            double openedMs = loop.NowMs;
            link.OnLost = error =>
            {
                key = link.Key ?? key;
                if (Link != link) return;
                Link = null;
                foreach (WorlddStream stream in Streams) stream.Interrupt();
                // A daemon that accepts and then drops its clients is backed off from too.
                if (loop.NowMs - openedMs > Backoff.MaxDelayMs) backoff.Reset();
                Recover(link.Farewell ?? error);
            };
            try
            {
                await loop.Resume(link.OpenAsync(host, key));
                await loop.Resume(next.LogInAsync(link));
                if (link.Loss != null) throw link.Loss;
            }
            catch (Exception)
            {
                link.Close(WorlddException.Disconnected("the connection was closed"));
                if (link.Farewell != null && next.IsFinal(link.Farewell)) throw link.Farewell;
                throw;
            }
            Adopt(next);
            if (link.Loss != null) throw link.Loss; // An Ended callback closed the client.
            Link? last = Link;
            Link = link;
            last?.Close(WorlddException.Disconnected($"the client has joined \"{World}\""));
            _ = (next as TokenSession)?.KeepRenewingAsync(link, Finish);
            foreach (WorlddStream stream in Streams.ToArray()) stream.Start(link);
            Retries.Resume(link, next.KeyOwner);
            SetStatus(ConnectionStatus.Connected, null);
        }

        /// <summary>Joins on the link that there is, or else on a new one, while that may yet work.</summary>
        private Task MoveAsync(JoinOptions options)
        {
            if (isDisposed) throw WorlddException.Disconnected("cannot join: the client is closed");
            var next = new JoinSession(loop, options, World, session as JoinSession);
            if (closing.IsCancellationRequested) closing = new CancellationTokenSource();
            return PersistAsync(AttemptAsync, retryTimeout.TotalMilliseconds, error => error.MayPass);

            async Task AttemptAsync()
            {
                // Calls under a token need not name their world, so a first join leaves their link to them.
                Link? link = session is JoinSession ? Link : null;
                await loop.Resume(link == null ? OpenAsync(next) : next.LogInAsync(link));
                if (link == null) return;
                Adopt(next);
                Retries.Resume(link, next.KeyOwner);
            }
        }

        /// <summary>
        /// Takes on a session that has just logged in. If it follows another, all that was meant for
        /// that ends. Each call and input names its world, so none that is on its way can reach another.
        /// </summary>
        private void Adopt(Session next)
        {
            bool follows = next != session && Status != ConnectionStatus.Unconnected;
            session = next;
            if (next is JoinSession joined) World = joined.World;
            if (!follows) return;
            var error = WorlddException.Unauthorized(EndReason.Joined, $"the client has joined \"{World}\"");
            Retries.GiveUpAll(error.Message);
            foreach (WorlddStream stream in Streams.ToArray()) stream.Fail(error);
        }

        /// <summary>Reconnects later, or closes if that could not help.</summary>
        private void Recover(WorlddException cause)
        {
            if (closing.IsCancellationRequested || Status == ConnectionStatus.Closed) return;
            loss = cause;
            if (joinCount == 0)
            {
                if (session.IsFinal(cause))
                {
                    Finish(cause);
                    return;
                }
                if (cause.Reason == EndReason.Expired) (session as TokenSession)?.ForgetToken();
                retryTimer?.Dispose();
                retryTimer = loop.After(backoff.NextMs(), () => _ = RetryAsync());
            }
            SetStatus(ConnectionStatus.Reconnecting, cause);
        }

        private async Task RetryAsync()
        {
            try
            {
                await loop.Resume(InTurnAsync(() =>
                    Status == ConnectionStatus.Reconnecting ? OpenAsync(session) : Task.CompletedTask));
            }
            catch (Exception error)
            {
                Recover(error as WorlddException ?? WorlddException.Disconnected(error.Message, error));
            }
        }

        private void Finish(WorlddException? error)
        {
            retryTimer?.Dispose();
            closing.Cancel();
            foreach (Link link in links.ToArray())
                link.Close(WorlddException.Disconnected("the connection was closed"));
            Retries.GiveUpAll("the connection is closed", error);
            WorlddStream[] ended = Streams.ToArray();
            SetStatus(ConnectionStatus.Closed, error);
            if (error == null) return;
            foreach (WorlddStream stream in ended) stream.Fail(error);
        }

        private void SetStatus(ConnectionStatus status, WorlddException? error)
        {
            if (status == Status) return;
            Status = status;
            loop.Call(onStatus, status, error);
        }
    }
}
