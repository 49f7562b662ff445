// The query's input. Its text is transparent, over a coloured copy that also marks the error.

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, amend, go } from "../address";
import { clipped } from "../format";
import { restingMoment } from "../past/moment";
import { Icon, IconButton } from "../shell/Icon";
import { call, online, problemOf, type Problem } from "../world/connection";
import { schema } from "../world/state";
import { complete, type Completion, type Suggestion } from "./complete";
import { Examples } from "./Examples";
import { useNameSuggestions } from "./names";
import { isSpec, parseQuery } from "./query";
import { faultAt, KEYWORDS, tokenize, type Token } from "./tokens";

const TYPING_PAUSE_MS = 200;

/** A pasted polygon may have tens of thousands of tokens, too many to colour on each key. */
const MOST_COLORED_CHARACTERS = 10_000;

function tokenClass({ kind, text }: Token): string {
  if (kind !== "word") return kind;
  if (schema.value.has(text.split(".")[0] ?? "")) return "component";
  return KEYWORDS.includes(text) ? "keyword" : "word";
}

function Colored({ text, column }: { text: string; column?: number }): JSX.Element {
  if (text.length > MOST_COLORED_CHARACTERS) return <>{text}</>;
  const [start, end] = column ? faultAt(text, column) : [0, 0];
  return (
    <>
      {tokenize(text).map((token) => {
        const faulty = token.start < end && token.start + token.text.length > start;
        return <span class={`${tokenClass(token)}${faulty ? " fault" : ""}`}>{token.text}</span>;
      })}
      <span class={end > text.length ? "fault" : ""}>{"\u00a0"}</span>
    </>
  );
}

/** Applies `draft` once the daemon accepts it. Until then the last good query stays on show. */
function useChecked(draft: string, apply: (query: string) => void): Problem | null {
  const [verdict, setVerdict] = useState<{ draft: string; problem: Problem } | null>(null);
  useEffect(() => {
    if (!online.value) return;
    let current = true;
    const timer = setTimeout(async () => {
      try {
        await call("query.run", { query: parseQuery(draft), limit: 1 });
        if (!current) return;
        setVerdict(null);
        apply(draft);
      } catch (error) {
        if (current && online.peek()) setVerdict({ draft, problem: problemOf(error) });
      }
    }, TYPING_PAUSE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [draft, schema.value, online.value, restingMoment.value]);
  return verdict?.draft === draft ? verdict.problem : null;
}

export function QueryBar(): JSX.Element {
  const [draft, setDraft] = useState(address.query.value);
  const [completion, setCompletion] = useState<Completion | null>(null);
  const [active, setActive] = useState(0);
  const [helping, setHelping] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const copy = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLUListElement>(null);
  // All that is typed in one visit to the input is one step for Back.
  const typed = useRef<string>();
  const problem = useChecked(draft, (query) => {
    if (query === address.query.peek()) return;
    (typed.current === address.query.peek() ? amend : go)({ query });
    typed.current = query;
  });
  const names = useNameSuggestions(completion?.name);
  const suggestions = [...(completion?.suggestions ?? []), ...names];

  const alignCopy = (): void => copy.current?.scrollTo(input.current?.scrollLeft ?? 0, 0);
  useLayoutEffect(alignCopy);
  useLayoutEffect(() => setDraft(address.query.value), [address.query.value]);
  useEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);

  function suggest(field: HTMLInputElement): void {
    const next = complete(field.value, field.selectionStart ?? 0, schema.value);
    const word = field.value.slice(next.start, next.end);
    const finished = next.suggestions.length === 1 && next.suggestions[0]?.text === word;
    setDraft(field.value);
    setCompletion(finished ? null : next);
    // With nothing typed, Enter and Tab keep their usual meaning until an arrow picks a line.
    setActive(
      word
        ? Math.max(
            0,
            next.suggestions.findIndex((s) => s.text === word),
          )
        : -1,
    );
  }

  function accept({ text }: Suggestion): void {
    const field = input.current;
    if (!field || !completion) return;
    field.setRangeText(text, completion.start, completion.end, "end");
    suggest(field);
    if (!/[([@ ]$/.test(text)) setCompletion(null);
  }

  function onKeyDown(event: JSX.TargetedKeyboardEvent<HTMLInputElement>): void {
    const { key } = event;
    const chosen = suggestions[active];
    const { length } = suggestions;
    if (key === "ArrowDown" && length) setActive((active + 1) % length);
    else if (key === "ArrowUp" && length) setActive((Math.max(active, 0) + length - 1) % length);
    else if (key === "ArrowDown" || (key === " " && event.ctrlKey)) suggest(event.currentTarget);
    else if ((key === "Enter" || key === "Tab") && chosen) accept(chosen);
    else if (key === "Escape" && !length) event.currentTarget.blur();
    else {
      if (["Enter", "Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) {
        setCompletion(null);
      }
      return;
    }
    event.preventDefault();
  }

  return (
    <div class="query">
      <div class={`query-box${problem ? " invalid" : ""}`}>
        <Icon name="search" />
        <div class="query-text">
          <div class="query-copy code" ref={copy} aria-hidden="true">
            <Colored text={draft} column={isSpec(draft) ? undefined : problem?.column} />
          </div>
          <input
            id="query"
            class="code"
            ref={input}
            value={draft}
            placeholder="Position, ?Name, !Frozen"
            role="combobox"
            aria-label="Query"
            aria-invalid={problem !== null}
            aria-expanded={suggestions.length > 0}
            aria-controls="suggestions"
            aria-activedescendant={suggestions[active] && `suggestion-${active}`}
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
            onInput={(event) => suggest(event.currentTarget)}
            onKeyDown={onKeyDown}
            onFocus={() => (typed.current = undefined)}
            onScroll={alignCopy}
            onClick={() => setCompletion(null)}
            onBlur={() => setCompletion(null)}
          />
        </div>
        <IconButton icon="help" label="Query syntax" onClick={() => setHelping(!helping)} />
      </div>
      {suggestions.length > 0 ? (
        <ul
          id="suggestions"
          class="popup suggestions"
          role="listbox"
          ref={list}
          style={{ "--column": completion?.start }}
          onMouseDown={(event) => event.preventDefault()}
        >
          {suggestions.map((suggestion, index) => (
            <li
              id={`suggestion-${index}`}
              role="option"
              aria-selected={index === active}
              onClick={() => accept(suggestion)}
            >
              <span class="code">{clipped(suggestion.text, 32)}</span>
              <span class="faint">{suggestion.detail}</span>
            </li>
          ))}
        </ul>
      ) : (
        problem && (
          <p class="popup query-problem" role="alert">
            {problem.message}
          </p>
        )
      )}
      {helping && <Examples close={() => setHelping(false)} />}
    </div>
  );
}
