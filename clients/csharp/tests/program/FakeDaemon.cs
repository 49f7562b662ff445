#nullable enable
using System;
using System.Collections.Generic;
using System.Text;
using System.Threading.Tasks;

namespace Worldd.Tests
{
    /// <summary>A client whose clock and frames are the test's to give. Its one stream has the id 1.</summary>
    internal sealed class FakeDaemon : Transport, IDisposable
    {
        private readonly bool hasKeepalive;

        public FakeDaemon(bool hasKeepalive = true, bool connects = true)
        {
            this.hasKeepalive = hasKeepalive;
            var options = new ClientOptions { OnWarning = Warnings.Add };
            Client = new WorlddClient("127.0.0.1:1", options, () => NowMs, (_, _) => this);
            if (connects) Client.Wait(Client.ConnectAsync());
        }

        public WorlddClient Client { get; }
        public double NowMs { get; set; }
        public double Rate { get; set; } = 20;
        public bool IsSilent { get; set; }
        public List<string> Warnings { get; } = new List<string>();

        /// <summary>What the client has sent, if this is not null.</summary>
        public List<JsonValue>? Sent { get; set; }

        /// <summary>Makes a frame of its params, which have ' for ".</summary>
        public static byte[] Part(long tick, string members) => Encoding.UTF8.GetBytes(
            $"{{'jsonrpc':'2.0','method':'stream.frame','params':{{'stream':1,'tick':{tick},{members}}}}}".Replace('\'',
                '"'));

        public void Push(byte[] message)
        {
            CountArrival();
            Deliver(message, NowMs);
        }

        public void Push(string message) => Push(Encoding.UTF8.GetBytes(message.Replace('\'', '"')));

        public void Frame(long tick, string members)
        {
            Push(Part(tick, $"{members}{(members == "" ? "" : ",")}'cursor':'c{tick}'"));
            Client.Poll();
        }

        public override Task OpenAsync(int intervalMs, int pieceBytes) => Task.CompletedTask;

        public override void Send(byte[] message)
        {
            // Acks are passed over without allocating, for the tests that count bytes.
            if (Sent == null && message.AsSpan().IndexOf((byte)'i') != "{'jsonrpc':'2.0','".Length) return;
            JsonValue request = JsonValue.Parse(Encoding.UTF8.GetString(message));
            Sent?.Add(request);
            if (IsSilent || !request["id"].HasValue) return;
            double tickMs = Rate > 0 ? 1000 / Rate : double.MaxValue;
            var result = new JsonObject
            {
                ["key"] = "key",
                ["stream"] = 1,
                ["entity"] = 1,
                ["tick"] = Math.Floor(NowMs / tickMs),
                ["elapsed_ms"] = NowMs % tickMs,
                ["rate"] = Rate,
                ["dt"] = 0.05,
            };
            string outcome = !hasKeepalive && request["method"].Is("server.keepalive") ? "error" : "result";
            Push(Encoding.UTF8.GetBytes(new JsonObject { ["id"] = request["id"], [outcome] = result }.ToString()));
        }

        public override void Close() => Inbox.Clear();

        public void Dispose() => Client.Dispose();
    }
}
