#nullable enable
using System;
using System.Threading.Tasks;

namespace Worldd
{
    public enum ConnectionStatus
    {
        /// <summary>No attempt to connect has succeeded yet.</summary>
        Unconnected,
        Connected,
        Reconnecting,
        /// <summary>
        /// It was disposed, the player was kicked, its world was dropped, or it cannot log in or join
        /// again. Unless it was disposed, <see cref="WorlddClient.JoinAsync"/> connects again.
        /// </summary>
        Closed,
    }

    /// <summary>Give at most one of <see cref="Token"/>, <see cref="TokenFunction"/> and <see cref="Join"/>.</summary>
    public sealed class ClientOptions
    {
        /// <summary>Half of the hour for which the daemon keeps a <c>once</c> key.</summary>
        private static readonly TimeSpan MaxRetryTimeout = TimeSpan.FromMinutes(30);

        /// <summary>The world of every call and stream that names none; by default "main".</summary>
        public string? World { get; set; }

        /// <summary>Logs in with it, after each reconnect too. The default is <c>WORLDD_TOKEN</c>.</summary>
        public string? Token { get; set; }

        /// <summary>
        /// Gives a token: for the first login, before a player's token ends, and when the last has
        /// expired or is refused on a reconnect. Null closes the client.
        /// </summary>
        public Func<Task<string?>>? TokenFunction { get; set; }

        /// <summary>Joins a world as a player, after each reconnect too.</summary>
        public JoinOptions? Join { get; set; }

        /// <summary>Hears each change of the status, with its cause.</summary>
        public Action<ConnectionStatus, WorlddException?>? OnStatus { get; set; }

        /// <summary>Hears what went wrong where no callback listens. By default it goes to stderr.</summary>
        public Action<string> OnWarning { get; set; } = message => Console.Error.WriteLine(message);

        /// <summary>The link is dead when no bytes have arrived for this long.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(15);

        /// <summary>A call with <c>once</c>, or a join, gives up after this long; at most 30 minutes.</summary>
        public TimeSpan RetryTimeout { get; set; } = TimeSpan.FromSeconds(60);

        internal void Check()
        {
            if (Timeout <= TimeSpan.Zero) throw new ArgumentException($"Timeout must be above zero, not {Timeout}");
            if (RetryTimeout <= TimeSpan.Zero || RetryTimeout > MaxRetryTimeout)
                throw new ArgumentException(
                    $"RetryTimeout must be above zero and at most 30 minutes, not {RetryTimeout}");
            if ((Token == null ? 0 : 1) + (TokenFunction == null ? 0 : 1) + (Join == null ? 0 : 1) > 1)
                throw new ArgumentException("a client takes only one of Token, TokenFunction and Join");
        }
    }

    /// <summary>Give one of the three credentials. In a move, none means those of the last join.</summary>
    public sealed class JoinOptions
    {
        /// <summary>The default is the client's world.</summary>
        public string? World { get; set; }

        /// <summary>A secret of at least 16 characters, such as <see cref="WorlddClient.GuestSecret"/> gives.</summary>
        public string? Guest { get; set; }

        /// <summary>A JSON Web Token.</summary>
        public string? Jwt { get; set; }

        /// <summary>Is asked for a JSON Web Token at each join. Null closes the client.</summary>
        public Func<Task<string?>>? JwtFunction { get; set; }

        /// <summary>For the world's <c>admit</c>. It is sent again after a reconnect, but not on a move.</summary>
        public JsonValue Data { get; set; }

        internal JoinOptions Copy()
        {
            var copy = (JoinOptions)MemberwiseClone();
            copy.Data = Data.Clone();
            return copy;
        }
    }

    public sealed class ProcedureOptions
    {
        /// <summary>Retries safely: true for a random key, or a key of up to 128 bytes.</summary>
        public JsonValue Once { get; set; }

        /// <summary>For an admin: the player to act as.</summary>
        public JsonValue From { get; set; }

        /// <summary>Overrides the client's world.</summary>
        public string? World { get; set; }
    }
}
