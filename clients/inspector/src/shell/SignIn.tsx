import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { refusal, signIn } from "../world/connection";

export function SignIn(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  function onSubmit(event: Event): void {
    event.preventDefault();
    signIn(input.current?.value.trim() ?? "");
  }
  return (
    <form class="card welcome" onSubmit={onSubmit}>
      <h2>This daemon needs a token</h2>
      <p class="faint">It is kept in this tab until you close it, and never put in the address.</p>
      <input
        ref={input}
        type="password"
        aria-label="Token"
        placeholder="Token"
        autocomplete="off"
        required
      />
      {refusal.value && (
        <p class="problem" role="alert">
          {refusal.value}
        </p>
      )}
      <button type="submit" class="button primary">
        Sign in
      </button>
    </form>
  );
}
