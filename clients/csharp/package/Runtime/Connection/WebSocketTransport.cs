#nullable enable
using System;
using System.Collections.Concurrent;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Reads and writes on the thread pool, so that a link outlasts a stall of the game.</summary>
    internal sealed class WebSocketTransport : Transport
    {
        private const int BufferBytes = 96 * 1024;
        /// <summary>How long what was sent before a close may take to leave.</summary>
        private const int LingerMs = 1000;
        private static readonly byte[] Ping =
            JsonWriter.Utf8.GetBytes("{\"jsonrpc\":\"2.0\",\"method\":\"server.ping\"}");

        private readonly Uri url;
        private readonly Loop loop;
        private readonly ClientWebSocket socket = new ClientWebSocket();
        private readonly CancellationTokenSource opening = new CancellationTokenSource();
        /// <summary>Null asks for the close frame.</summary>
        private readonly ConcurrentQueue<byte[]?> outbox = new ConcurrentQueue<byte[]?>();
        private readonly SemaphoreSlim queued = new SemaphoreSlim(0);

        public WebSocketTransport(Uri url, Loop loop)
        {
            this.url = url;
            this.loop = loop;
        }

#if UNITY_WEBGL && !UNITY_EDITOR
        public static bool IsSupported => false;
#else
        public static bool IsSupported => true;
#endif

        public static Uri ParseAddress(string address)
        {
            string text = address.Contains("://") ? address : $"ws://{address}";
            if (text.StartsWith("http", StringComparison.OrdinalIgnoreCase)) text = $"ws{text.Substring(4)}";
            if (!Uri.TryCreate(text, UriKind.Absolute, out Uri? url) || url.Scheme is not ("ws" or "wss"))
            {
                throw new ArgumentException(
                    $"\"{address}\" is not an address: give HOST:PORT, or a ws:// or wss:// URL");
            }
            string path = url.AbsolutePath == "/" ? "/ws" : url.AbsolutePath;
            return new Uri(url.GetLeftPart(UriPartial.Authority) + path + url.Query);
        }

        public override Task OpenAsync(int intervalMs, int pieceBytes) => Task.Run(async () =>
        {
            socket.Options.KeepAliveInterval = TimeSpan.Zero;
            // .NET would send even this through the proxy that http_proxy names.
            if (url.IsLoopback) socket.Options.Proxy = null;
            await socket.ConnectAsync(url, opening.Token).ConfigureAwait(false);
            _ = Loop.Observed(SendAllAsync(intervalMs));
            _ = ReceiveAllAsync(pieceBytes);
        });

        public override void Send(byte[] message) => Enqueue(message);

        public override void Close()
        {
            Enqueue(null);
            Task.Delay(LingerMs).ContinueWith(
                _ =>
                {
                    opening.Cancel();
                    socket.Abort();
                    socket.Dispose();
                },
                TaskScheduler.Default);
        }

        private void Enqueue(byte[]? message)
        {
            outbox.Enqueue(message);
            queued.Release();
        }

        // If this fails, so does the receiver, which tells of it.
        private async Task SendAllAsync(int intervalMs)
        {
            while (true)
            {
                byte[]? message = Ping;
                if (await queued.WaitAsync(intervalMs).ConfigureAwait(false)) outbox.TryDequeue(out message);
                if (message == null) break;
                var bytes = new ArraySegment<byte>(message);
                await socket.SendAsync(bytes, WebSocketMessageType.Text, true, default).ConfigureAwait(false);
            }
            await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", default).ConfigureAwait(false);
        }

        private async Task ReceiveAllAsync(int pieceBytes)
        {
            byte[] buffer = new byte[BufferBytes];
            try
            {
                for (int length = 0; ;)
                {
                    if (buffer.Length - length < pieceBytes) Array.Resize(ref buffer, 2 * buffer.Length);
                    // A receive may wait until it has filled its buffer, so that is one piece at most.
                    ValueWebSocketReceiveResult piece = await socket
                        .ReceiveAsync(buffer.AsMemory(length, pieceBytes), default).ConfigureAwait(false);
                    if (piece.MessageType == WebSocketMessageType.Close) break;
                    CountArrival();
                    length += piece.Count;
                    if (!piece.EndOfMessage || length == 0) continue;
                    if (piece.MessageType == WebSocketMessageType.Binary && buffer[length - 1] != '\n') continue;
                    Deliver(buffer.AsSpan(0, length), loop.NowMs);
                    length = 0;
                    if (buffer.Length > BufferBytes) buffer = new byte[BufferBytes];
                }
                End = "the connection was closed by the peer";
            }
            catch (FormatException error)
            {
                End = $"the peer sent something other than JSON-RPC: {error.Message}";
            }
            catch (Exception)
            {
                // Each runtime has exceptions of its own for this.
                End = "the connection was lost";
            }
        }
    }
}
