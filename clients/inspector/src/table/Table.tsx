// The query's rows. Only those near the visible ones are read and drawn, so the size of the result
// costs the page nothing.

import { Component, type JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { address, amend, go, select, selected } from "../address";
import { counted } from "../format";
import { Explanation } from "../query/Explanation";
import { currentQuery, slotsOf, withColumns, type Query } from "../query/query";
import { call, countOf } from "../world/connection";
import { usePoll } from "../world/poll";
import { leafValue, type Row } from "../world/schema";
import { liveIntervalMs, schema } from "../world/state";
import { Cell } from "./Cell";
import { entityWidth, groupsOf, noteSlots, type Column, type Group, type Slots } from "./columns";
import { Download } from "./Download";
import { Grid, Heading, ROW_PX, useScroll, type Sorting } from "./Grid";

/** Rows read before and after the visible ones, so that scrolling finds them waiting. */
const MARGIN_ROWS = 40;

interface Page {
  total: number;
  offset: number;
  rows: Row[];
}

const orderOf = (sort: string): string[][] | undefined =>
  sort ? [[sort.replace(/^-/, ""), sort.startsWith("-") ? "desc" : "asc"]] : undefined;

async function readPage(query: Query, sort: string, offset: number, limit: number): Promise<Page> {
  const order = orderOf(sort);
  const [total, { rows }] = await Promise.all([
    countOf(query),
    call<{ rows: Row[] }>("query.run", { query, order, offset, limit }),
  ]);
  return { total, offset, rows };
}

function sortingBy(path: string): Sorting {
  const current = address.sort.value;
  const sort = current === path ? `-${path}` : current === `-${path}` ? "" : path;
  return { name: path, current, onClick: () => go({ sort }) };
}

function Headings({ groups }: { groups: Group[] }): JSX.Element {
  return (
    <>
      <div role="columnheader" class="cell entity">
        Entity
      </div>
      {groups.map(({ name, columns }) => (
        <div class="group" key={name} style={{ gridColumn: `span ${columns.length}` }}>
          {columns[0]?.field !== undefined && <div class="group-name">{name}</div>}
          {columns.map(({ field, title, numeric, sortPath }) => (
            <Heading
              {...{ label: field ?? name, title, numeric }}
              sorting={sortPath ? sortingBy(sortPath) : undefined}
            />
          ))}
        </div>
      ))}
    </>
  );
}

/** Selects on the press: in a busy world the row may be another entity's by the release. */
function onPress(event: MouseEvent, entity: number): void {
  if (!(event.target as Element).closest("button")) select(entity);
}

interface LineProps {
  index: number;
  row: Row | undefined;
  columns: Column[];
  chosen: boolean;
}

/** A class, so that scrolling draws only the rows that come into view. */
class Line extends Component<LineProps> {
  override shouldComponentUpdate({ row, columns, chosen }: LineProps): boolean {
    return row !== this.props.row || columns !== this.props.columns || chosen !== this.props.chosen;
  }

  render({ index, row, columns, chosen }: LineProps): JSX.Element {
    return (
      <div
        role="row"
        class="table-row"
        style={{ height: ROW_PX }}
        aria-rowindex={index + 2}
        aria-selected={chosen}
        onMouseDown={(event) => row && onPress(event, row.entity)}
      >
        <div role="rowheader" class="cell entity">
          {row?.entity}
        </div>
        {row &&
          columns.map((column) => (
            <Cell value={leafValue(row.data, column) ?? null} column={column} />
          ))}
      </div>
    );
  }
}

export function Table(): JSX.Element {
  const query = useMemo(
    () => withColumns(currentQuery.value, schema.value),
    [currentQuery.value, schema.value],
  );
  const subject = useMemo(() => JSON.stringify(query), [query]);
  const slots = useMemo<Slots>(() => new Map(), [subject, schema.value]);
  const shown = useRef<Page>();
  const scroll = useScroll(shown.current?.total ?? 0);
  const { total, first, room, indexes } = scroll;

  const sort = address.sort.value;
  const offset = Math.max(0, first - MARGIN_ROWS - (first % 10));
  const limit = room + 2 * MARGIN_ROWS + 10;
  const { value: page, problem } = usePoll(() => readPage(query, sort, offset, limit), {
    intervalMs: liveIntervalMs.value,
    subject,
    part: `${sort} ${offset} ${limit}`,
  });
  const [, redraw] = useState(0);
  shown.current = page;
  useLayoutEffect(() => redraw(page?.total ?? 0), [page?.total]);
  useLayoutEffect(() => scroll.scroller.current?.scrollTo({ top: 0 }), [subject, sort]);

  useMemo(() => noteSlots(slots, page?.rows ?? []), [slots, page]);
  const groups = useMemo(
    () => groupsOf(slots, slotsOf(query), schema.value),
    [slots, [...slots].join()],
  );
  const columns = useMemo(() => groups.flatMap((group) => group.columns), [groups]);
  // It only grows, or the columns would jump as long ids come and go.
  const entityPx = useRef(0);
  entityPx.current = Math.max(entityPx.current, entityWidth(page?.rows ?? []));
  const widths = [entityPx.current, ...columns.map((column) => column.width)];
  const rowAt = (index: number): Row | undefined => page?.rows[index - page.offset];

  function onKeyDown(event: KeyboardEvent): void {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (step === 0) return;
    event.preventDefault();
    const current = indexes.find((index) => rowAt(index)?.entity === selected());
    const index = current === undefined ? first : current + step;
    const row = rowAt(index);
    if (!row) return;
    (selected() === null ? go : amend)({ entity: String(row.entity) });
    scroll.reveal(index);
  }

  return (
    <section class="pane table-pane" aria-label="Table">
      <Grid
        label="Matching entities"
        scroll={scroll}
        widths={widths.map((px) => ({ px }))}
        headings={<Headings groups={groups} />}
        onKeyDown={onKeyDown}
      >
        {indexes.map((index) => (
          <Line
            key={index}
            index={index}
            row={rowAt(index)}
            columns={columns}
            chosen={rowAt(index)?.entity === selected()}
          />
        ))}
      </Grid>
      {problem && <p class="empty problem">{problem.message}</p>}
      {page?.total === 0 && <p class="empty">No entity matches.</p>}
      <footer>
        <output>{page && counted(total, "row", "rows")}</output>
        {sort && (
          <button type="button" class="link" onClick={() => go({ sort: "" })}>
            Stop sorting by {sort.replace(/^-/, "")}
          </button>
        )}
        <Download key={subject} params={{ query, order: orderOf(sort) }} />
        <Explanation />
      </footer>
    </section>
  );
}
