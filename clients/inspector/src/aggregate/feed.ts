// Keeps the current query's groups current.

import { useState } from "preact/hooks";
import type { Query } from "../../../js/worldd.js";
import { clamp } from "../format";
import { currentQuery } from "../query/query";
import { call } from "../world/connection";
import { ticksBetweenFrames, useLive } from "../world/live";
import { requestOf, type Group } from "./aggregate";

/** Each frame has all groups sorted again, so more groups get fewer frames. */
const MOST_GROUPS_A_SECOND = 50_000;
const MOST_FRAMES_A_SECOND = 10;

export function useGroups(by: string[], values: string[]): { groups?: Group[]; problem?: string } {
  const subject = JSON.stringify([currentQuery.value, by, values]);
  const [result, setResult] = useState<{ subject: string; groups: Group[] }>();
  const aggregate = requestOf(by, values);
  const frames = clamp(
    MOST_GROUPS_A_SECOND / (result?.groups.length ?? 0),
    1,
    MOST_FRAMES_A_SECOND,
  );
  const read = async (query: Query): Promise<Group[]> =>
    (await call<{ groups: Group[] }>("query.aggregate", { query, ...aggregate })).groups;
  const problem = useLive(
    currentQuery.value,
    { aggregate, every: ticksBetweenFrames(frames) },
    {
      read,
      fromStream: (stream) => Array.from(stream.groups, ([key, values]) => ({ key, values })),
    },
    (groups) => setResult({ subject, groups }),
  );
  return result?.subject === subject && !problem ? result : { problem };
}
