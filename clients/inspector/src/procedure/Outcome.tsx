// What came of a call.

import type { JSX } from "preact";
import { clipped } from "../format";
import type { Value } from "../world/schema";
import type { Outcome } from "./calls";

const MOST_CHARACTERS = 20_000;

/** After these, the call may have run though no answer came. */
const UNCERTAIN = ["Disconnected", "Unavailable"];

const Json = ({ label, value }: { label: string; value: Value }): JSX.Element => (
  <pre class="code" role="group" aria-label={label} tabIndex={0}>
    {clipped(JSON.stringify(value, null, 2), MOST_CHARACTERS)}
  </pre>
);

/** The time tells a call from the one before, which may have had the same answer. */
const Title = ({ words, at }: { words: string; at: Date }): JSX.Element => (
  <p class="outcome-title">
    <strong>{words}</strong> <span class="type">{at.toLocaleTimeString()}</span>
  </p>
);

export function CallOutcome({ outcome }: { outcome: Outcome }): JSX.Element {
  if ("value" in outcome) {
    const { value, at } = outcome;
    return (
      <div class="outcome returned">
        <Title words={value === null ? "Done, with no value" : "Returned"} at={at} />
        {value !== null && <Json label="Value" value={value} />}
      </div>
    );
  }
  const { kind = "", message, detail, reason } = outcome.problem;
  const uncertain = UNCERTAIN.includes(kind) || reason !== undefined;
  const words = kind === "Refused" ? "Refused" : uncertain ? "No answer" : "Failed";
  return (
    <div class={kind === "Refused" ? "outcome refused" : "outcome failed"}>
      <Title words={words} at={outcome.at} />
      <p>{clipped(message, 2000)}</p>
      {detail !== undefined && <Json label="Detail" value={detail} />}
      {uncertain && <p class="faint">It may have run. Look before you call it again.</p>}
    </div>
  );
}
