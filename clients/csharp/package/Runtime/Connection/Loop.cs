#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>
    /// The client's share of the game's loop. All of the client but its transport runs on the
    /// game's thread, so every await in it goes through <see cref="Resume"/>. Other threads only
    /// post, and read the time.
    /// </summary>
    internal sealed class Loop
    {
        private readonly Func<double> clock;
        private readonly Action<string> warn;
        private readonly double longestStepMs;
        private readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();
        private readonly List<Timer> timers = new List<Timer>();
        private double advancedMs;
        private ExceptionDispatchInfo? thrown;

        public Loop(Func<double> clock, double timeoutMs, Action<string> warn)
        {
            this.clock = clock;
            this.warn = warn;
            TimeoutMs = timeoutMs;
            longestStepMs = timeoutMs / Link.Intervals;
            advancedMs = clock();
        }

        public double NowMs => clock();

        /// <summary>
        /// A time in which a loading screen, a debugger or a sleep counts as a third of the timeout
        /// at most. Whether a peer is too slow is judged by this.
        /// </summary>
        public double AwakeMs { get; private set; }

        public double TimeoutMs { get; }

        /// <summary>Keeps a failure that is told in another way from being reported as unobserved.</summary>
        public static T Observed<T>(T task) where T : Task
        {
            task.ContinueWith(
                failed => failed.Exception, default, TaskContinuationOptions.OnlyOnFaulted, TaskScheduler.Default);
            return task;
        }

        public void Post(Action action) => posted.Enqueue(action);

        /// <summary>Makes an await go on in the game's loop, wherever its task ends.</summary>
        public Awaiter Resume(Task task) => new Awaiter(this, task);

        public Awaiter<T> Resume<T>(Task<T> task) => new Awaiter<T>(this, task);

        public Timer After(double delayMs, Action action) => new Timer(this, NowMs + delayMs, false, action);

        /// <summary>Runs once the game has been awake for the client's timeout.</summary>
        public Timer AfterTimeout(Action action) => new Timer(this, AwakeMs + TimeoutMs, true, action);

        /// <summary>Ends early, and without an error, if it is cancelled.</summary>
        public async Task DelayAsync(double delayMs, CancellationToken cancellation)
        {
            var done = new TaskCompletionSource<bool>();
            using (After(delayMs, () => done.TrySetResult(true)))
            using (cancellation.Register(() => done.TrySetResult(true)))
                await Resume(done.Task);
        }

        /// <summary>Waits for work on another thread, and tells whether it ended in time.</summary>
        public async Task<bool> EndsInTimeAsync(Task work, CancellationToken cancellation)
        {
            var late = new TaskCompletionSource<bool>();
            using (AfterTimeout(() => late.TrySetResult(true)))
            using (cancellation.Register(() => late.TrySetResult(true)))
                await Resume(Task.WhenAny(work, late.Task));
            return work.IsCompleted;
        }

        public void Advance()
        {
            double nowMs = NowMs;
            AwakeMs += Math.Min(nowMs - advancedMs, longestStepMs);
            advancedMs = nowMs;
        }

        public void RunPosted()
        {
            while (posted.TryDequeue(out Action? action)) action();
        }

        public void RunTimers()
        {
            // A timer may start and stop others, so the search begins anew after each.
            for (int index = 0; index < timers.Count; index++)
            {
                Timer timer = timers[index];
                if (timer.DueMs > (timer.SkipsStalls ? AwakeMs : advancedMs)) continue;
                timers.RemoveAt(index);
                timer.Action();
                RunPosted();
                index = -1;
            }
        }

        public void Warn(string message) => Call(warn, $"worldd: {message}");

        /// <summary>Runs a user's callback. What it throws waits for <see cref="Rethrow"/>.</summary>
        public void Call<T>(Action<T>? callback, T argument)
        {
            try { callback?.Invoke(argument); }
            catch (Exception error) { thrown ??= ExceptionDispatchInfo.Capture(error); }
        }

        public void Call<T1, T2>(Action<T1, T2>? callback, T1 first, T2 second)
        {
            try { callback?.Invoke(first, second); }
            catch (Exception error) { thrown ??= ExceptionDispatchInfo.Capture(error); }
        }

        public void Rethrow()
        {
            ExceptionDispatchInfo? first = thrown;
            thrown = null;
            first?.Throw();
        }

        public sealed class Timer : IDisposable
        {
            private readonly Loop loop;

            public Timer(Loop loop, double dueMs, bool skipsStalls, Action action)
            {
                this.loop = loop;
                DueMs = dueMs;
                SkipsStalls = skipsStalls;
                Action = action;
                loop.timers.Add(this);
            }

            public double DueMs { get; }
            public bool SkipsStalls { get; }
            public Action Action { get; }

            public void Dispose() => loop.timers.Remove(this);
        }

        public class Awaiter : INotifyCompletion
        {
            private readonly Loop loop;
            private readonly Task task;

            public Awaiter(Loop loop, Task task)
            {
                this.loop = loop;
                this.task = task;
            }

            public bool IsCompleted => task.IsCompleted;

            public Awaiter GetAwaiter() => this;

            public void GetResult() => task.GetAwaiter().GetResult();

            public void OnCompleted(Action continuation) => task.ContinueWith(
                _ => loop.Post(continuation),
                CancellationToken.None, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default);
        }

        public sealed class Awaiter<T> : Awaiter
        {
            private readonly Task<T> task;

            public Awaiter(Loop loop, Task<T> task) : base(loop, task) => this.task = task;

            public new Awaiter<T> GetAwaiter() => this;

            public new T GetResult() => task.GetAwaiter().GetResult();
        }
    }
}
