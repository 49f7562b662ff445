// How the daemon answers the current query, in a few words.

import type { JSX } from "preact";
import type { Explanation as Plan, Index } from "../../../js/worldd.js";
import { address } from "../address";
import { count } from "../format";
import { inPast } from "../past/moment";
import { call } from "../world/connection";
import { usePoll } from "../world/poll";
import { indexNames, indexSubject } from "../world/state";
import { currentQuery } from "./query";

/** Explaining runs the query, so it is done seldom, and when the world's indexes change. */
const INTERVAL_MS = 5000;

const named = (index: Index): string =>
  index.component ? `${index.kind} index on ${indexSubject(index)}` : `by ${index.kind}`;

const listed = (indexes: Index[]): string => indexes.map(named).join("; ");

function summary({ method, indexes, rows, examined }: Plan): string {
  if (method === "tables") return "no scan: components alone decide";
  const way = method === "index" ? listed(indexes) : method;
  return `${way}: tested ${count(examined)}${examined < rows ? ` of ${count(rows)}` : ""}`;
}

function details({ method, wanted }: Plan): string {
  const meanings: Record<string, string> = {
    tables: "No row is tested: it is enough to know which components an entity has.",
    scan: "Every entity that has the components is tested.",
    index: "Only the entities that an index finds are tested.",
  };
  const hope =
    wanted.length > 0 ? ` If such queries recur, the daemon builds: ${listed(wanted)}.` : "";
  return `How the daemon answers this query. ${meanings[method] ?? ""}${hope}`;
}

function Explained(): JSX.Element | null {
  const query = currentQuery.value;
  const { value } = usePoll(() => call<Plan>("query.explain", { query }), {
    intervalMs: INTERVAL_MS,
    seldom: true,
    subject: address.query.value,
    part: indexNames.value,
  });
  if (!value) return null;
  return (
    <span class="explanation" role="note" aria-label="How it was answered" title={details(value)}>
      {summary(value)}
    </span>
  );
}

/** The daemon explains only the present. */
export const Explanation = (): JSX.Element | null => (inPast.value ? null : <Explained />);
