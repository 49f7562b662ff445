#nullable enable
using System;
using System.Threading.Tasks;

namespace Worldd
{
    /// <summary>Logs links in with the client's token, and gets the next from a token function.</summary>
    internal sealed class TokenSession : Session
    {
        /// <summary>A token is renewed when this much of the time that it had left has passed.</summary>
        private const double RenewalFraction = 2.0 / 3;
        /// <summary>A backend that gives the same token again is asked ever sooner, down to this.</summary>
        private const double MinRenewalMs = 100;

        private readonly Loop loop;
        private readonly CredentialSource? source;
        private string? token;

        public TokenSession(Loop loop, string? token, Func<Task<string?>>? function)
        {
            this.loop = loop;
            if (function == null) this.token = token;
            else source = new CredentialSource(loop, "token", function);
        }

        public override bool IsFinal(WorlddException error) => error.Reason switch
        {
            EndReason.Expired => source == null,
            EndReason.Dropped => true,
            EndReason.Timeout => false,
            _ => error.Kind == ErrorKind.Unauthorized,
        };

        /// <summary>Spares the next link a login that is sure to be refused.</summary>
        public void ForgetToken() => token = null;

        // The function is asked only while a link is open. So a daemon that is down costs the
        // backend nothing, and no restart can explain why a fresh token is refused.
        public override async Task LogInAsync(Link link)
        {
            if (token != null && token != "")
            {
                try
                {
                    await loop.Resume(PresentAsync(link, token));
                    return;
                }
                catch (WorlddException error) when (error.Kind == ErrorKind.Unauthorized && source != null)
                {
                    ForgetToken();
                }
            }
            if (source == null) await loop.Resume(link.CallAsync("server.ping"));
            else await loop.Resume(PresentAsync(link, token = await loop.Resume(source.AskAsync(link))));
        }

        /// <summary>
        /// Renews a player's token for as long as the link lives. Only the function's word ends the
        /// session: after any other failure, the old token is still good.
        /// </summary>
        public async Task KeepRenewingAsync(Link link, Action<WorlddException> onDeclined)
        {
            if (source == null || Entity == null) return;
            var backoff = new Backoff();
            for (bool isDue = false; link.Loss == null;)
            {
                try
                {
                    if (isDue)
                    {
                        await loop.Resume(RenewAsync(link, await loop.Resume(source.AskAsync(link))));
                        backoff.Reset();
                    }
                    else
                    {
                        JsonValue ttl = (await loop.Resume(link.CallAsync("auth.info")))["ttl"];
                        if (!ttl.HasValue) return;
                        double delayMs = Math.Max(1000 * ttl.AsDouble() * RenewalFraction, MinRenewalMs);
                        await loop.Resume(loop.DelayAsync(delayMs, link.Ending));
                    }
                    isDue = !isDue;
                }
                catch (WorlddException error)
                {
                    if (error.Reason == EndReason.Declined) onDeclined(error);
                    if (error.Kind == ErrorKind.MethodNotFound) return; // Release 0.1 cannot renew.
                    await loop.Resume(loop.DelayAsync(backoff.NextMs(), link.Ending));
                }
            }
        }

        private async Task RenewAsync(Link link, string next)
        {
            try
            {
                await loop.Resume(PresentAsync(link, next));
            }
            catch (WorlddException error) when (error.Kind == ErrorKind.Unauthorized)
            {
                // Asking again at once would bring another like it, so this counts as the renewal.
                loop.Warn($"a renewal was refused: {error.Message}");
            }
        }

        private async Task PresentAsync(Link link, string next)
        {
            JsonValue result = await loop.Resume(link.CallAsync("auth.login", new JsonObject { ["token"] = next }));
            token = next;
            Entity = result["entity"].HasValue ? result["entity"].AsLong() : (long?)null;
            KeyOwner = (object?)Entity ?? next;
        }
    }
}
