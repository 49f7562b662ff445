#nullable enable
using System;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Who the client is to the daemon, on link after link.</summary>
    internal abstract class Session
    {
        public long? Entity { get; protected set; }

        /// <summary>Among whose <c>once</c> keys the daemon looks: a player's entity, or a token.</summary>
        public object? KeyOwner { get; protected set; }

        /// <summary>Whether this end of a link, or failure to make one, is the end of the client.</summary>
        public abstract bool IsFinal(WorlddException error);

        public abstract Task LogInAsync(Link link);
    }

    /// <summary>A player's place in one world.</summary>
    internal sealed class JoinSession : Session
    {
        private readonly Loop loop;
        private readonly string? guest, jwt;
        private readonly CredentialSource? jwtSource;
        private readonly JsonValue data;

        /// <summary>Without credentials of its own, it takes those of the last join.</summary>
        public JoinSession(Loop loop, JoinOptions options, string? defaultWorld, JoinSession? last)
        {
            this.loop = loop;
            World = options.World ?? defaultWorld ?? "main";
            data = options.Data.Clone();
            (guest, jwt) = (options.Guest, options.Jwt);
            if (options.JwtFunction != null) jwtSource = new CredentialSource(loop, "JWT", options.JwtFunction);
            int given = (guest == null ? 0 : 1) + (jwt == null ? 0 : 1) + (jwtSource == null ? 0 : 1);
            if (given == 0 && last != null) (guest, jwt, jwtSource) = (last.guest, last.jwt, last.jwtSource);
            else if (given != 1) throw new ArgumentException("a join needs one of Guest, Jwt and JwtFunction");
        }

        public string World { get; }

        public override bool IsFinal(WorlddException error) => error.Reason == null
            ? !error.MayPass
            : error.Reason is EndReason.Dropped or EndReason.Revoked or EndReason.Declined;

        public override async Task LogInAsync(Link link)
        {
            string? token = jwtSource == null ? jwt : await loop.Resume(jwtSource.AskAsync(link));
            var parameters = new JsonObject
            {
                ["world"] = World,
                ["guest"] = JsonValue.Optional(guest),
                ["jwt"] = JsonValue.Optional(token),
                ["data"] = data,
            };
            JsonValue result = await loop.Resume(link.CallAsync("auth.join", parameters));
            KeyOwner = Entity = result["entity"].AsLong();
        }
    }

    /// <summary>A user's function that gives a token, kept within the client's timeout.</summary>
    internal sealed class CredentialSource
    {
        private readonly Loop loop;
        private readonly string name;
        private readonly Func<Task<string?>> function;
        /// <summary>Its failures are logged once until it works again.</summary>
        private bool logsFailure;

        public CredentialSource(Loop loop, string name, Func<Task<string?>> function)
        {
            this.loop = loop;
            this.name = name;
            this.function = function;
        }

        /// <summary>A backend that hangs must neither stall the reconnects nor outlast the link.</summary>
        public async Task<string> AskAsync(Link link)
        {
            string? token;
            try
            {
                Task<string?> asking = function();
                if (!await loop.Resume(loop.EndsInTimeAsync(asking, link.Ending)))
                    throw new TimeoutException($"no answer in {loop.TimeoutMs:0} ms");
                token = await loop.Resume(asking);
                if (token == "")
                    throw new InvalidOperationException("it must give a token or null, not an empty string");
            }
            catch (Exception cause)
            {
                if (link.Loss != null) throw link.Loss;
                var error = WorlddException.Disconnected($"the {name} function failed: {cause.Message}", cause);
                if (logsFailure) loop.Warn(error.Message);
                logsFailure = false;
                throw error;
            }
            logsFailure = true;
            return token
                ?? throw WorlddException.Unauthorized(EndReason.Declined, $"the {name} function ended the session");
        }
    }
}
