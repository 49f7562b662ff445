// Completes an entity's name.

import { useEffect, useState } from "preact/hooks";
import { call } from "../world/connection";
import type { Row } from "../world/schema";
import type { Completion, Suggestion } from "./complete";

const MOST_NAMES = 20;

async function readNames(prefix: string): Promise<Row[]> {
  const query = { select: ["Name"], where: prefix ? [["Name", "starts_with", prefix]] : [] };
  const params = { query, order: [["Name", "asc"]], limit: MOST_NAMES };
  return (await call<{ rows: Row[] }>("query.run", params)).rows;
}

export function useNameSuggestions(name: Completion["name"]): Suggestion[] {
  const [found, setFound] = useState<{ prefix: string; rows: Row[] }>();
  useEffect(() => {
    if (!name) return;
    // A token that may not read names gets no suggestions.
    const show = (rows: Row[]): void => setFound({ prefix: name.prefix, rows });
    readNames(name.prefix).then(show, () => show([]));
  }, [name?.prefix]);
  if (!name || found?.prefix !== name.prefix) return [];
  return found.rows.map(({ entity, data }) => ({
    text: name.sign + JSON.stringify(data.Name),
    detail: `entity ${entity}`,
  }));
}
