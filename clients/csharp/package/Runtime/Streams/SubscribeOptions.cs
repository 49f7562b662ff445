#nullable enable
using System;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// A frame is applied whole before its callbacks run, in the order in which they stand here.
    /// After a reset they tell only what differs from the mirror as it was.
    /// </summary>
    public class SubscribeOptions
    {
        /// <summary>An entity matches no more. The bool is true if it is known to be despawned.</summary>
        public Action<long, bool>? Removed { get; set; }

        /// <summary>An entity matches now. Its data lasts until the next frame.</summary>
        public Action<long, JsonValue>? Added { get; set; }

        /// <summary>A slot was written, gained or lost. The data has every slot.</summary>
        public Action<long, JsonValue>? Changed { get; set; }

        /// <summary>The sequence of a ranked stream is another, if only by an entity that came or went.</summary>
        public Action<IReadOnlyList<long>>? Reordered { get; set; }

        /// <summary>The group with this key is new or has other values. They are null if it has gone.</summary>
        public Action<JsonValue, JsonValue>? Group { get; set; }

        /// <summary>The daemon's backlog overflowed, and so many will never come. The default is a warning.</summary>
        public Action<long>? EventsLost { get; set; }

        /// <summary>Hears each event that <see cref="Events"/> names: in order and once, across a resume too.</summary>
        public Action<WorldEvent>? Event { get; set; }

        /// <summary>Runs once for each frame.</summary>
        public Action<FrameInfo>? Frame { get; set; }

        /// <summary>The daemon refused or ended the stream, or the client moved or closed by itself.</summary>
        public Action<WorlddException>? Ended { get; set; }

        /// <summary>How to rank the rows, as in <c>[["Health", "desc"]]</c>. It needs a limit.</summary>
        public JsonValue Order { get; set; }

        /// <summary>Makes the stream ranked: it holds this many rows at most, by the order or else by id.</summary>
        public int? Limit { get; set; }

        /// <summary>How many of the first rows a ranked stream passes over.</summary>
        public int? Offset { get; set; }

        /// <summary>Mirrors groups in place of rows: an object of <c>by</c> and <c>values</c>.</summary>
        public JsonValue Aggregate { get; set; }

        /// <summary>Overrides the client's world.</summary>
        public string? World { get; set; }

        /// <summary>Frames only at ticks divisible by this.</summary>
        public int? Every { get; set; }

        /// <summary>Rounds floats to this many decimals, which makes frames smaller and faster to read.</summary>
        public int? Decimals { get; set; }

        /// <summary>The names of the resources to keep in <see cref="WorlddStream.Resources"/>.</summary>
        public IEnumerable<string>? Resources { get; set; }

        /// <summary>The names of the events to hear.</summary>
        public IEnumerable<string>? Events { get; set; }

        /// <summary>How many frames may be on their way. By default that follows the round trip.</summary>
        public int? Window { get; set; }

        /// <summary>Makes ticks wait for this subscriber. Admin only.</summary>
        public bool Lossless { get; set; }

        /// <summary>An alter that leaves the query valid brings a reset with the new fields, and no end.</summary>
        public bool Adapt { get; set; }

        /// <summary>Each tick brings a frame even if that is empty, and so does going live.</summary>
        public bool Progress { get; set; }

        /// <summary>For a player: each frame tells the last of its inputs that was applied.</summary>
        public bool Inputs { get; set; }

        /// <summary>Plays the past from this tick or time, and goes on live on reaching the present.</summary>
        public JsonValue At { get; set; }

        /// <summary>How fast the past plays, as a multiple of the world's own pace; 0 stands still.</summary>
        public double? Speed { get; set; }

        internal SubscribeOptions Copy() => (SubscribeOptions)MemberwiseClone();

        /// <summary>Those that go to <c>stream.subscribe</c> in the same form on every link.</summary>
        internal JsonValue ToParams()
        {
            if (Event != null && Events == null)
                throw new ArgumentException("the callback Event needs the option Events, a list of their names");
            if (Reordered != null && Limit == null)
                throw new ArgumentException(
                    "the callback Reordered needs the option Limit, which makes a stream ranked");
            if (Group != null && !Aggregate.HasValue)
                throw new ArgumentException("the callback Group needs the option Aggregate");
            return new JsonObject
            {
                ["format"] = "columns",
                ["order"] = Order,
                ["limit"] = JsonValue.Optional(Limit),
                ["offset"] = JsonValue.Optional(Offset),
                ["aggregate"] = Aggregate,
                ["every"] = JsonValue.Optional(Every),
                ["decimals"] = JsonValue.Optional(Decimals),
                ["resources"] = Names(Resources),
                ["events"] = Names(Events),
                ["lossless"] = Flag(Lossless),
                ["adapt"] = Flag(Adapt),
                ["progress"] = Flag(Progress),
                ["inputs"] = Flag(Inputs),
            };

            // An earlier daemon refuses the keys that it does not know, even with false.
            static JsonValue Flag(bool isSet) => isSet ? true : default(JsonValue);
            static JsonValue Names(IEnumerable<string>? names) =>
                names == null ? default : JsonValue.Array(names, name => name);
        }
    }

    /// <summary>What a client's <c>event.emit</c>, or a system, sent.</summary>
    public sealed class WorldEvent
    {
        internal WorldEvent(JsonValue wire)
        {
            Name = wire["name"].AsString();
            Data = wire["data"].Clone();
            Tick = wire["tick"].AsLong();
            From = wire["from"].HasValue ? wire["from"].AsLong() : (long?)null;
        }

        public string Name { get; }
        public JsonValue Data { get; }
        public long Tick { get; }

        /// <summary>The entity of the player that emitted it, or else null.</summary>
        public long? From { get; }
    }

    public readonly struct FrameInfo
    {
        internal FrameInfo(long tick, bool reset, long skipped, long? input, double arrivedMs)
        {
            Tick = tick;
            Reset = reset;
            Skipped = skipped;
            Input = input;
            ArrivedMs = arrivedMs;
        }

        public long Tick { get; }

        /// <summary>
        /// The daemon sent everything afresh: at first, or after a seek, a failed resume or an
        /// alter.
        /// </summary>
        public bool Reset { get; }

        /// <summary>How many ticks were merged into this frame because the subscriber had no room.</summary>
        public long Skipped { get; }

        /// <summary>With <c>Inputs</c>, the last <c>seq</c> applied. After a reconnect it is 0 until one is.</summary>
        public long? Input { get; }

        internal double ArrivedMs { get; }
    }
}
