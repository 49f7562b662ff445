import type { JSX } from "preact";
import { useId, useRef } from "preact/hooks";
import { selected } from "../address";
import { TextInput } from "../entity/inputs";
import { once } from "../shell/Icon";
import { online } from "../world/connection";
import { mayAdminister, mayWrite } from "../world/state";
import { ArgumentField } from "./ArgumentField";
import type { Procedure } from "./arguments";
import { callOf, forms, type Call } from "./calls";
import { CallOutcome } from "./Outcome";

function Player({ call }: { call: Call }): JSX.Element {
  const id = useId();
  const { player } = forms();
  const fault = call.faults.value.get("from");
  const entity = selected();
  function change(text: string): void {
    player.value = text;
    call.forgive("from");
  }
  return (
    <div class="argument player">
      <p class="argument-name">
        <span>As player</span>
        <span class="type">optional</span>
        {entity !== null && (
          <button type="button" class="link" onClick={() => change(String(entity))}>
            Use entity {entity}
          </button>
        )}
      </p>
      <div class="inputs">
        <TextInput
          aria-label="As player"
          aria-invalid={fault !== undefined}
          aria-describedby={id}
          placeholder="Its entity’s id or name"
          value={player.value}
          onInput={(event) => change(event.currentTarget.value)}
        />
        {fault && (
          <p id={id} class="problem" role="alert">
            {fault}
          </p>
        )}
      </div>
    </div>
  );
}

export function CallForm({ procedure }: { procedure: Procedure }): JSX.Element {
  const form = useRef<HTMLFormElement>(null);
  const call = callOf(procedure.name);

  async function send(): Promise<void> {
    if (!online.peek()) return;
    const focused = document.activeElement;
    await call.send(procedure, mayAdminister.peek() ? forms().player.peek() : "");
    await new Promise(requestAnimationFrame);
    // On a slow link the user may be typing elsewhere by now.
    if (document.activeElement !== focused) return;
    const faulty = form.current?.querySelector<HTMLElement>('[aria-invalid="true"]');
    faulty?.focus();
    const news = faulty?.closest(".argument") ?? form.current?.querySelector(".outcome");
    news?.scrollIntoView({ block: "nearest" });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const target = event.target as HTMLElement;
    if (event.key !== "Enter" || event.isComposing) return;
    // A key that is held down must not call again and again.
    if (event.repeat) return event.preventDefault();
    if (event.shiftKey || !target.matches("input, textarea")) return;
    event.preventDefault();
    void send();
  }

  return (
    <form
      ref={form}
      aria-label={`Call ${procedure.name}`}
      autocomplete="off"
      autocapitalize="off"
      onKeyDown={onKeyDown}
      onSubmit={(event) => event.preventDefault()}
    >
      {procedure.args.length === 0 && <p class="faint">It takes no arguments.</p>}
      {procedure.args.map((argument) => (
        <ArgumentField key={argument.name} argument={argument} call={call} />
      ))}
      {mayAdminister.value && <Player call={call} />}
      {mayWrite.value && (
        <div class="actions">
          {/* Not `disabled`, which would take the focus from it. */}
          <button
            type="submit"
            class="button primary"
            aria-disabled={call.pending.value || !online.value}
            onClick={once(() => void send())}
          >
            Call
          </button>
          {procedure.args.length > 0 && (
            <button type="button" class="button" onClick={() => call.reset()}>
              Reset
            </button>
          )}
        </div>
      )}
      <div role="status" aria-label="Outcome">
        {call.outcome.value && <CallOutcome outcome={call.outcome.value} />}
      </div>
    </form>
  );
}
