// What the user has typed or chosen, until it is written or dropped.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { report } from "../shell/Notice";
import { problemOf } from "../world/connection";
import { Overtaken } from "./stores";

interface State<T> {
  value: T;
  /** Confirmed, and on its way. It stays on show until the world's value has caught up. */
  sent?: boolean;
  refusal?: string;
}

export interface Draft<T> {
  value: T | undefined;
  unconfirmed: boolean;
  problem: JSX.Element | null;
  change(value: T): void;
  drop(): void;
  /** The only way to `save`. A refused value stays, to be mended. */
  confirm(value: T): void;
}

export function useDraft<T>(save: (value: T) => Promise<unknown>): Draft<T> {
  const [state, setState] = useState<State<T> | null>(null);
  const gone = useRef(false);
  useLayoutEffect(() => () => void (gone.current = true), []);

  async function confirm(value: T): Promise<void> {
    const sent = { value, sent: true };
    setState(sent);
    let outcome: State<T> | null = null;
    try {
      await save(value);
    } catch (error) {
      // An editor whose component has gone is about to go too, with any message beside it.
      if (gone.current || error instanceof Overtaken) report(error);
      else outcome = { value, refusal: problemOf(error).message };
    }
    // What was typed meanwhile is a new draft.
    setState((now) => (now === sent ? outcome : now));
  }

  return {
    value: state?.value,
    unconfirmed: state !== null && !state.sent,
    problem: state?.refusal ? (
      <p class="problem" role="alert">
        {state.refusal}
      </p>
    ) : null,
    change: (value) => setState({ value }),
    drop: () => setState(null),
    confirm: (value) => void confirm(value),
  };
}
