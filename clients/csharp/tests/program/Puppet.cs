#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldd.Tests
{
    /// <summary>
    /// A game that does what puppet.py says, a line at a time. Like an engine, it has a synchronization
    /// context, but runs nothing that is posted to it: the client is not to depend on that.
    /// </summary>
    internal sealed class Puppet : SynchronizationContext
    {
        private readonly TextWriter output = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
        private readonly Queue<TaskCompletionSource<string?>> tokenRequests =
            new Queue<TaskCompletionSource<string?>>();
        private readonly List<JsonValue> events = new List<JsonValue>(), statuses = new List<JsonValue>();
        private readonly List<string> warnings = new List<string>();
        private readonly Dictionary<JsonValue, JsonValue> heardGroups = new Dictionary<JsonValue, JsonValue>();
        private long[] heardOrder = Array.Empty<long>();
        private WorlddException? endError, closeError;
        private WorlddClient client = new WorlddClient();
        private WorlddStream stream = null!;
        private bool isPolling;

        public override void Post(SendOrPostCallback d, object? state) =>
            Environment.FailFast("a task was not completed in Poll");

        public void Serve()
        {
            SetSynchronizationContext(this);
            using var lines = new BlockingCollection<string>();
            new Thread(() =>
            {
                using var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
                while (input.ReadLine() is string line) lines.Add(line);
                lines.CompleteAdding();
            }).Start();
            while (!lines.IsCompleted)
            {
                if (lines.TryTake(out string? line, 1)) _ = AnswerAsync(JsonValue.Parse(line));
                Polling(client.Poll);
            }
        }

        private static JsonValue Describe(WorlddException? error) => error == null ? null : new JsonObject
        {
            ["kind"] = error.Kind,
            ["path"] = error.Path,
            ["message"] = error.Message,
            ["detail"] = error.Detail.HasValue ? error.Detail : JsonValue.Null,
            ["reason"] = error.Reason,
        };

        private static string? Text(JsonValue value) => value.HasValue ? value.AsString() : null;

        private static int? Integer(JsonValue value) => value.HasValue ? value.AsInt() : (int?)null;

        private static double? Number(JsonValue value) => value.HasValue ? value.AsDouble() : (double?)null;

        private static string[]? Texts(JsonValue list) =>
            list.HasValue ? list.Items.Select(item => item.AsString()).ToArray() : null;

        private void Polling(Action poll)
        {
            isPolling = true;
            poll();
            isPolling = false;
        }

        private void Record(List<JsonValue> list, JsonValue entry)
        {
            if (!isPolling || Current != this) Environment.FailFast($"{entry} was heard outside Poll");
            list.Add(entry);
        }

        private void Hear(params JsonValue[] parts) => Record(events, JsonValue.Array(parts));

        private async Task AnswerAsync(JsonValue line)
        {
            if (line[0].Is("give_token"))
            {
                if (!tokenRequests.TryDequeue(out var request)) return;
                JsonValue given = line[1][0];
                if (given.Kind == JsonKind.Object) request.SetException(new IOException(given["throw"].AsString()));
                else request.SetResult(Text(given));
                return;
            }
            var answer = new JsonObject { ["result"] = JsonValue.Null, ["error"] = JsonValue.Null };
            try
            {
                JsonValue result = await DoAsync(line[0].AsString(), line[1][0], line[1][1], line[1][2]);
                if (result.HasValue) answer["result"] = result;
            }
            catch (Exception error)
            {
                answer["error"] =
                    Describe(error as WorlddException ?? new WorlddException("Exception", error.ToString()));
            }
            answer["events"] = JsonValue.Array(events.ToArray());
            answer["statuses"] = JsonValue.Array(statuses.ToArray());
            answer["end_error"] = Describe(endError);
            answer["close_error"] = Describe(closeError);
            events.Clear();
            output.WriteLine(answer);
        }

        private async Task<JsonValue> DoAsync(string command, JsonValue first, JsonValue second, JsonValue third)
        {
            switch (command)
            {
                case "call": return await client.CallAsync(first.AsString(), second);
                case "procedure":
                    var options = new ProcedureOptions { Once = third["once"], From = third["from"] };
                    return await client.ProcedureAsync(first.AsString(), second, options);
                case "join": return await JoinAsync(first);
                case "seek": return await SeekAsync(first);
                case "history": return await HistoryAsync(first, Texts(second), third);
                case "entity": return JsonValue.Optional(client.Entity);
                case "input": return JsonValue.Optional(stream.Input);
                case "send_input": return client.SendInput(first, Number(second));
                case "past": return stream.Past;
                case "warnings": return warnings.ToArray();
                case "mirror":
                    var rows = new JsonObject();
                    foreach (var (entity, data) in stream.Mirror) rows[((JsonValue)entity).ToString()] = data;
                    return rows;
                case "order":
                    Check.That(heardOrder.SequenceEqual(stream.Order), "the order is the one that was heard");
                    Check.That(heardOrder.SequenceEqual(stream.Mirror.Entities.ToArray()),
                        "the rows are in that order");
                    return heardOrder;
                case "groups":
                    Check.Equal(heardGroups.Count, stream.Groups.Count);
                    return JsonValue.Array(heardGroups.Keys,
                        key => new JsonObject { ["key"] = key, ["values"] = stream.Groups[key] });
                case "connect": await ConnectAsync(first.AsString(), second); break;
                case "subscribe": await Subscribe(first, second).Ready; break;
                case "move": await stream.MoveAsync(first); break;
                case "unsubscribe": stream.Unsubscribe(); break;
                case "start": _ = ReportAsync(DoAsync(first.AsString(), second[0], second[1], second[2])); break;
                case "stall": Thread.Sleep(TimeSpan.FromSeconds(first.AsDouble())); break;
                case "case": Program.RunCase(first.AsString(), second.AsString(), third.AsString()); break;
                case "reset": Reset(); break;
                case "work": Thread.Sleep(1); break;
                default: throw new ArgumentException($"no command {command}");
            }
            return default;
        }

        private async Task ReportAsync(Task<JsonValue> task)
        {
            try
            {
                Hear("completed", await task);
            }
            catch (WorlddException error)
            {
                Hear("completed", error.Kind);
            }
        }

        private void Reset()
        {
            Polling(client.Dispose);
            events.Clear();
            statuses.Clear();
            warnings.Clear();
            tokenRequests.Clear();
            endError = closeError = null;
        }

        private Task<string?> AskForToken()
        {
            var request = new TaskCompletionSource<string?>();
            tokenRequests.Enqueue(request);
            output.WriteLine("{\"wants_token\":true}");
            return request.Task;
        }

        private Task ConnectAsync(string address, JsonValue given)
        {
            Reset();
            client = new WorlddClient(address, new ClientOptions
            {
                World = Text(given["world"]),
                Token = Text(given["token"]),
                TokenFunction = given["has_token_function"].HasValue ? AskForToken : null,
                Join = given["guest"].HasValue ? new JoinOptions { Guest = given["guest"].AsString() } : null,
                Timeout = TimeSpan.FromSeconds(Number(given["timeout"]) ?? 15),
                RetryTimeout = TimeSpan.FromSeconds(Number(given["retry_timeout"]) ?? 60),
                OnWarning = warnings.Add,
                OnStatus = (status, error) =>
                {
                    if (status == ConnectionStatus.Closed) closeError = error;
                    Record(statuses, JsonValue.Array(status.ToString(), error?.Reason));
                },
            });
            return given["leaves_it_to_a_join"] == true ? Task.CompletedTask : client.ConnectAsync();
        }

        private async Task<JsonValue> JoinAsync(JsonValue given)
        {
            await client.JoinAsync(new JoinOptions
            {
                World = Text(given["world"]),
                Guest = Text(given["guest"]),
                Jwt = Text(given["jwt"]),
                JwtFunction = given["has_jwt_function"].HasValue ? AskForToken : null,
                Data = given["data"],
            });
            return JsonValue.Optional(client.Entity);
        }

        private WorlddStream Subscribe(JsonValue query, JsonValue given)
        {
            heardOrder = Array.Empty<long>();
            heardGroups.Clear();
            return stream = client.Subscribe(query, new SubscribeOptions
            {
                Order = given["order"],
                Limit = Integer(given["limit"]),
                Offset = Integer(given["offset"]),
                Aggregate = given["aggregate"],
                Events = Texts(given["events"]),
                Window = Integer(given["window"]),
                Adapt = given["adapt"] == true,
                Progress = given["progress"] == true,
                Inputs = given["inputs"] == true,
                At = given["at"],
                Speed = Number(given["speed"]),
                Added = (entity, data) => Hear("added", entity, data),
                Changed = (entity, data) => Hear("changed", entity, data),
                Removed = (entity, _) => Hear("removed", entity, JsonValue.Null),
                Reordered = given["limit"].HasValue ? HearOrder : null,
                Group = given["aggregate"].HasValue ? HearGroup : null,
                Event = given["events"].HasValue ? HearEvent : null,
                EventsLost = count => Hear("events_lost", count),
                Ended = error => endError = error,
            });
        }

        private void HearEvent(WorldEvent heard) => Hear("event", heard.Data, JsonValue.Optional(heard.From));

        private void HearOrder(IReadOnlyList<long> order)
        {
            Check.That(!order.SequenceEqual(heardOrder), "the order is another");
            heardOrder = order.ToArray();
        }

        private void HearGroup(JsonValue key, JsonValue values)
        {
            Check.That(heardGroups.Remove(key, out JsonValue old) ? old != values : values.HasValue,
                "the group differs");
            if (values.HasValue) heardGroups[key] = values;
        }

        private async Task<JsonValue> SeekAsync(JsonValue given)
        {
            await stream.SeekAsync(given["at"], Number(given["speed"]));
            return JsonValue.Optional(stream.Tick);
        }

        private async Task<JsonValue> HistoryAsync(JsonValue entity, string[]? components, JsonValue given)
        {
            var options = new HistoryOptions
            {
                Since = given["since"],
                Until = given["until"],
                PageSize = Integer(given["page_size"])
            };
            EntityHistory history = await client.HistoryAsync(entity, components, options);
            return new JsonObject
            {
                ["gaps"] = JsonValue.Array(history.Gaps,
                    gap => new JsonObject { ["since"] = gap.Since, ["until"] = gap.Until }),
                ["changes"] = JsonValue.Array(history.Changes, change => new JsonObject
                {
                    ["tick"] = change.Tick,
                    ["time"] = change.Time,
                    ["components"] = change.Components,
                    ["despawned"] = change.Despawned ? true : default(JsonValue),
                }),
            };
        }
    }
}
