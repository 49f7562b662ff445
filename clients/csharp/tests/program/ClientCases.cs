#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using static Worldd.Tests.Check;

namespace Worldd.Tests
{
    internal static class ClientCases
    {
        public static void AStallCountsAsAThirdOfTheTimeout()
        {
            using var daemon = new FakeDaemon { IsSilent = true };
            Task<JsonValue> call = daemon.Client.CallAsync("world.step");
            foreach (double pauseMs in new[] { 3_600_000, 3_600_000, 4_999 })
            {
                daemon.NowMs += pauseMs;
                daemon.Client.Poll();
                Equal(ConnectionStatus.Connected, daemon.Client.Status);
            }
            daemon.NowMs += 1;
            Throws<WorlddException>("stopped answering", () => daemon.Client.Wait(call));
        }

        public static void AFirstConnectOrJoinOutlastsAStallThatTheDaemonDidNotWaitOut()
        {
            const string End = "{'method':'connection.end','params':{'error':{'data':{'reason':'timeout'}}}}";
            foreach (bool joins in new[] { false, true })
            {
                using var daemon = new FakeDaemon(connects: false);
                WorlddClient client = daemon.Client;
                daemon.Push(End);
                Task opening = joins ? client.JoinAsync(new JoinOptions { Guest = "a" }) : client.ConnectAsync();
                for (daemon.NowMs = 3_600_000; !opening.IsCompleted; daemon.NowMs += 10) client.Poll();
                Equal((joins, ConnectionStatus.Connected), (joins, client.Status));
            }
        }

        public static void ADaemonWithoutKeepaliveIsPingedAndGivenAFixedWindow()
        {
            using var daemon = new FakeDaemon(hasKeepalive: false) { Sent = new List<JsonValue>() };
            daemon.Client.Subscribe("Name");
            for (; daemon.NowMs < 60_000; daemon.NowMs += 1000) daemon.Client.Poll();
            Is("[4,'server.ping']", JsonValue.Array(daemon.Sent[0]["params"]["window"], daemon.Sent[1]["method"]));
            That(daemon.Sent.TrueForAll(request => !request["method"].Is("server.keepalive")), "it has kept its link");
        }

        public static void AReplyThatCameDuringAStallIsHeardBeforeItsRetriesRunOut()
        {
            using var daemon = new FakeDaemon();
            Task<JsonValue> call = daemon.Client.CallAsync("entity.spawn", Json("{'once':true}"));
            daemon.NowMs += 3_600_000;
            That(daemon.Client.Wait(call).HasValue, "the call has its result");
        }

        public static void WithoutAContextAnAwaitGoesOnInPollThoughATokenCameOnAnotherThread(string address)
        {
            var threads = new List<int>();
            var options = new ClientOptions { TokenFunction = () => Task.Run<string?>(() => "any") };
            using var client = new WorlddClient(address, options);
            async Task PlayAsync()
            {
                await client.ConnectAsync();
                threads.Add(Environment.CurrentManagedThreadId);
                await client.Subscribe("Name").Ready;
                threads.Add(Environment.CurrentManagedThreadId);
                await client.CallAsync("entity.spawn", Json("{'once':true}"));
                threads.Add(Environment.CurrentManagedThreadId);
            }

            SynchronizationContext? context = SynchronizationContext.Current;
            SynchronizationContext.SetSynchronizationContext(null);
            Task playing = PlayAsync();
            Thread.Sleep(50);
            int early = threads.Count;
            PollUntil(client, () => playing.IsCompleted);
            SynchronizationContext.SetSynchronizationContext(context);
            client.Wait(playing);
            Equal((0, 3), (early, threads.FindAll(thread => thread == Environment.CurrentManagedThreadId).Count));
        }

        public static void DisposeLeavesNoTaskWaitingAndWhatWasSentStillArrives(string address)
        {
            using var client = new WorlddClient(address);
            using var opening = new WorlddClient(address);
            client.Wait(client.ConnectAsync());
            Task[] tasks =
            {
                client.CallAsync("entity.spawn", Json("{'components':{'Name':'farewell'}}")),
                client.CallAsync("entity.spawn", Json("{'once':true}")),
                client.JoinAsync(new JoinOptions { Guest = WorlddClient.GuestSecret() }),
                opening.ConnectAsync(),
                client.Subscribe("Name").Ready,
            };
            client.Dispose();
            opening.Dispose();
            Equal("Faulted Faulted Faulted Faulted RanToCompletion",
                string.Join(" ", Array.ConvertAll(tasks, task => task.Status)));

            using var witness = new WorlddClient($"http://{address}");
            witness.Wait(witness.ConnectAsync());
            PollUntil(witness,
                () => witness.Wait(witness.CallAsync("query.count", Json("{'query':'Name'}")))["count"] == 1);
        }

        public static void MistakesAreNamed()
        {
            Throws<ArgumentException>("\"ftp://host\" is not an address", () => _ = new WorlddClient("ftp://host"));
            Throws<ArgumentException>("is not an address", () => _ = new WorlddClient("host:port"));
            Throws<ArgumentException>("Timeout must",
                () => _ = new WorlddClient("a", new ClientOptions { Timeout = default }));
            Throws<ArgumentException>("only one of",
                () => _ = new WorlddClient("a", new ClientOptions { Token = "", Join = new JoinOptions() }));
            using var client = new WorlddClient("127.0.0.1:1");
            Throws<ArgumentException>("one of Guest, Jwt", () => client.Wait(client.JoinAsync(new JoinOptions())));
            Throws<ArgumentException>("must be an object", () => client.Wait(client.CallAsync("world.step", "{}")));
            Throws<WorlddException>("the client is unconnected", () => client.Wait(client.CallAsync("world.step")));
        }

        public static void AnAddressMayBeAHostOrAWholeUrl()
        {
            Equal("ws://httpd:7373/ws", WebSocketTransport.ParseAddress("httpd:7373").AbsoluteUri);
            Equal("ws://[::1]:7373/ws", WebSocketTransport.ParseAddress("[::1]:7373").AbsoluteUri);
            Equal("wss://host/worlds/ws?a=1",
                WebSocketTransport.ParseAddress("HTTPS://host/worlds/ws?a=1#b").AbsoluteUri);
        }

        public static void AGuestSecretIsKeptInItsFile()
        {
            string path = Path.GetTempFileName();
            string secret = WorlddClient.GuestSecret(path), again = WorlddClient.GuestSecret(path);
            File.Delete(path);
            Equal((32, secret), (secret.Length, again));
            That(WorlddClient.GuestSecret() != WorlddClient.GuestSecret(), "without a file each is new");
        }
    }
}
