#nullable enable
using System;

namespace Worldd
{
    /// <summary>An error from the daemon, or a failure to reach it.</summary>
    public sealed class WorlddException : Exception
    {
        internal WorlddException(string kind, string message, JsonValue data = default, Exception? cause = null)
            : base(message, cause)
        {
            Kind = kind;
            ErrorData = data;
        }

        /// <summary>One of <see cref="ErrorKind"/>, or one that a later daemon has added.</summary>
        public string Kind { get; }

        /// <summary>The place in the params that is at fault, such as <c>components.Position.x</c>.</summary>
        public string? Path => TextOf(ErrorData["path"]);

        /// <summary>With <c>Refused</c>, what the procedure gave beside its message.</summary>
        public JsonValue Detail => ErrorData["detail"];

        /// <summary>Why the connection was ended, if on purpose: one of <see cref="EndReason"/>.</summary>
        public string? Reason => TextOf(ErrorData["reason"]);

        /// <summary>The JSON-RPC code, if the error came from the daemon.</summary>
        public int? Code { get; private set; }

        /// <summary>All that the daemon told, such as the <c>column</c> of an error in a query.</summary>
        public JsonValue ErrorData { get; }

        /// <summary>Whether a join that failed with it may work later.</summary>
        internal bool MayPass => Kind is ErrorKind.Disconnected or ErrorKind.LimitExceeded
            or ErrorKind.Unavailable or ErrorKind.StorageFailed;

        internal static WorlddException FromWire(JsonValue error)
        {
            JsonValue data = error["data"].Clone();
            return new WorlddException(TextOf(data["kind"]) ?? "Unknown", TextOf(error["message"]) ?? "", data)
            {
                Code = error["code"].Kind == JsonKind.Number ? error["code"].AsInt() : (int?)null,
            };
        }

        internal static WorlddException Disconnected(string message, Exception? cause = null) =>
            new WorlddException(ErrorKind.Disconnected, message, default, cause);

        internal static WorlddException Unauthorized(string reason, string message) =>
            new WorlddException(ErrorKind.Unauthorized, message, new JsonObject { ["reason"] = reason });

        private static string? TextOf(JsonValue value) =>
            value.Kind == JsonKind.String ? value.AsString() : null;
    }

    /// <summary><c>Disconnected</c> comes from the client, and the rest from the daemon.</summary>
    public static class ErrorKind
    {
        public const string Disconnected = "Disconnected";
        public const string ParseError = "ParseError";
        public const string InvalidRequest = "InvalidRequest";
        public const string MethodNotFound = "MethodNotFound";
        public const string InvalidParams = "InvalidParams";
        public const string InvalidValue = "InvalidValue";
        public const string InvalidQuery = "InvalidQuery";
        public const string UnknownWorld = "UnknownWorld";
        public const string WorldExists = "WorldExists";
        public const string UnknownComponent = "UnknownComponent";
        public const string SchemaConflict = "SchemaConflict";
        public const string UnknownQuery = "UnknownQuery";
        public const string UnknownStream = "UnknownStream";
        public const string UnknownTemplate = "UnknownTemplate";
        public const string NameTaken = "NameTaken";
        public const string MissingEntity = "MissingEntity";
        public const string MissingResource = "MissingResource";
        public const string QueryMismatch = "QueryMismatch";
        public const string NoEntities = "NoEntities";
        public const string MultipleEntities = "MultipleEntities";
        public const string IndexOutOfRange = "IndexOutOfRange";
        public const string ReadOnlySlot = "ReadOnlySlot";
        public const string RelationCycle = "RelationCycle";
        public const string UnknownProcedure = "UnknownProcedure";
        public const string Refused = "Refused";
        public const string ScriptFailed = "ScriptFailed";
        public const string NotRetained = "NotRetained";
        public const string LimitExceeded = "LimitExceeded";
        public const string Unauthorized = "Unauthorized";
        public const string Forbidden = "Forbidden";
        public const string StorageFailed = "StorageFailed";
        public const string Unavailable = "Unavailable";
    }

    /// <summary><c>Declined</c> comes from the client, when a token function gives null.</summary>
    public static class EndReason
    {
        public const string Declined = "declined";
        public const string Revoked = "revoked";
        public const string Expired = "expired";
        public const string Dropped = "dropped";
        public const string Joined = "joined";
        public const string Stopping = "stopping";
        public const string Replaced = "replaced";
        public const string Restarted = "restarted";
        public const string Timeout = "timeout";
        public const string Slow = "slow";
        public const string Oversized = "oversized";
    }
}
