#nullable enable
using System;
using System.Collections.Concurrent;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Carries one connection's messages. It is all that works beside the game's thread.</summary>
    internal abstract class Transport
    {
        private volatile int arrivals;
        private volatile string? end;

        public ConcurrentQueue<Message> Inbox { get; } = new ConcurrentQueue<Message>();

        /// <summary>Changes whenever bytes arrive, if only a piece of a message.</summary>
        public int Arrivals => arrivals;

        /// <summary>Why nothing more will come. It is set after the last message.</summary>
        public string? End
        {
            get => end;
            protected set => end = value;
        }

        /// <summary>Connects. From then on it sends something in each interval, unasked.</summary>
        public abstract Task OpenAsync(int intervalMs, int pieceBytes);

        public abstract void Send(byte[] message);

        /// <summary>Returns at once, without waiting for a peer that may be dead.</summary>
        public abstract void Close();

        protected void CountArrival() => arrivals = unchecked(arrivals + 1);

        protected void Deliver(ReadOnlySpan<byte> bytes, double nowMs)
        {
            Message message = Message.Parse(bytes, nowMs);
            // Acks bound the frames that wait for a stalled game, but nothing would bound these.
            if (message["method"].Is("server.heartbeat")) message.Release();
            else Inbox.Enqueue(message);
        }
    }
}
