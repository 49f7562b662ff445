// The query's rows. Only those near the visible ones are read and drawn, so the size of the result
// costs the page nothing.

import { Component, type JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { address, amend, go, select, selected } from "../address";
import { clamp, counted } from "../format";
import { withColumns } from "../query/tokens";
import { useSize } from "../shell/size";
import { call, countOf } from "../world/connection";
import { usePoll } from "../world/poll";
import type { Row } from "../world/schema";
import { liveIntervalMs, schema } from "../world/state";
import { Cell } from "./Cell";
import { entityWidth, groupsOf, noteSlots, type Column, type Group, type Slots } from "./columns";

const ROW_PX = 26;
const HEADER_PX = 44;

/** Rows read before and after the visible ones, so that scrolling finds them waiting. */
const MARGIN_ROWS = 40;

/** Browsers cannot scroll much further. A longer table moves more than a pixel for each pixel. */
const MOST_SCROLL_PX = 8_000_000;

interface Page {
  total: number;
  offset: number;
  rows: Row[];
}

async function readPage(query: string, sort: string, offset: number, limit: number): Promise<Page> {
  const order = sort
    ? [[sort.replace(/^-/, ""), sort.startsWith("-") ? "desc" : "asc"]]
    : undefined;
  const [total, { rows }] = await Promise.all([
    countOf(query),
    call<{ rows: Row[] }>("query.run", { query, order, offset, limit }),
  ]);
  return { total, offset, rows };
}

function Heading({ column, label }: { column: Column; label: string }): JSX.Element {
  const { sortPath, title, numeric } = column;
  const sort = address.sort.value;
  const way = sort === sortPath ? "ascending" : sort === `-${sortPath}` ? "descending" : undefined;
  const next = way === "ascending" ? `-${sortPath}` : way ? "" : (sortPath ?? "");
  return (
    <div
      role="columnheader"
      aria-sort={way}
      class={numeric ? "cell numeric" : "cell"}
      title={title}
    >
      {sortPath ? (
        <button type="button" aria-label={`Sort by ${sortPath}`} onClick={() => go({ sort: next })}>
          {label}
        </button>
      ) : (
        label
      )}
    </div>
  );
}

function Header({ groups }: { groups: Group[] }): JSX.Element {
  return (
    <div class="table-header" role="row" style={{ height: HEADER_PX }}>
      <div role="columnheader" class="cell entity">
        Entity
      </div>
      {groups.map(({ name, columns }) => (
        <div class="group" key={name} style={{ gridColumn: `span ${columns.length}` }}>
          {columns[0]?.field !== undefined && <div class="group-name">{name}</div>}
          {columns.map((column) => (
            <Heading column={column} label={column.field ?? name} />
          ))}
        </div>
      ))}
    </div>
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
        {row && columns.map((column) => <Cell data={row.data} column={column} />)}
      </div>
    );
  }
}

export function Table(): JSX.Element {
  const query = withColumns(address.query.value.trim() || "*", schema.value);
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const slots = useMemo<Slots>(() => new Map(), [query, schema.value]);
  const shown = useRef<Page>();

  const total = shown.current?.total ?? 0;
  const bodyPx = Math.max(0, size.height - HEADER_PX);
  const overflowPx = Math.max(0, total * ROW_PX - bodyPx);
  const scrollPx = Math.min(overflowPx, MOST_SCROLL_PX);
  const stretch = scrollPx > 0 ? overflowPx / scrollPx : 1;
  const topPx = clamp(scrollTop * stretch, 0, overflowPx);
  const first = Math.floor(topPx / ROW_PX);
  const visible = Math.ceil(bodyPx / ROW_PX) + 1;

  const sort = address.sort.value;
  const offset = Math.max(0, first - MARGIN_ROWS - (first % 10));
  const limit = visible + 2 * MARGIN_ROWS + 10;
  const { value: page, problem } = usePoll(() => readPage(query, sort, offset, limit), {
    intervalMs: liveIntervalMs.value,
    subject: query,
    part: `${sort} ${offset} ${limit}`,
  });
  const [, redraw] = useState(0);
  shown.current = page;
  useLayoutEffect(() => redraw(page?.total ?? 0), [page?.total]);
  useLayoutEffect(() => scroller.current?.scrollTo({ top: 0 }), [query, sort]);

  useMemo(() => noteSlots(slots, page?.rows ?? []), [slots, page]);
  const groups = useMemo(() => groupsOf(slots, schema.value), [slots, [...slots].join()]);
  const columns = useMemo(() => groups.flatMap((group) => group.columns), [groups]);
  // It only grows, or the columns would jump as long ids come and go.
  const entityPx = useRef(0);
  entityPx.current = Math.max(entityPx.current, entityWidth(page?.rows ?? []));
  const widths = [entityPx.current, ...columns.map((column) => column.width)];
  const rowAt = (index: number): Row | undefined => page?.rows[index - page.offset];
  const indexes = Array.from({ length: clamp(total - first, 0, visible) }, (_, at) => first + at);

  function onKeyDown(event: KeyboardEvent): void {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (step === 0) return;
    event.preventDefault();
    const current = indexes.find((index) => rowAt(index)?.entity === selected());
    const index = current === undefined ? first : current + step;
    const row = rowAt(index);
    if (!row) return;
    (selected() === null ? go : amend)({ entity: String(row.entity) });
    const top = clamp(topPx, (index + 1) * ROW_PX - bodyPx, index * ROW_PX);
    scroller.current?.scrollTo({ top: top / stretch });
  }

  return (
    <section class="pane table-pane" aria-label="Table">
      <div
        class="table"
        role="grid"
        tabIndex={0}
        aria-label="Matching entities"
        aria-rowcount={total + 1}
        ref={scroller}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <div
          class="table-content"
          style={{
            height: size.height + scrollPx,
            width: widths.reduce((sum, width) => sum + width),
            "--columns": widths.map((width) => `${width}px`).join(" "),
          }}
        >
          <div class="table-window" style={{ height: size.height }}>
            <Header groups={groups} />
            <div role="rowgroup" style={{ transform: `translateY(${first * ROW_PX - topPx}px)` }}>
              {indexes.map((index) => (
                <Line
                  key={index}
                  index={index}
                  row={rowAt(index)}
                  columns={columns}
                  chosen={rowAt(index)?.entity === selected()}
                />
              ))}
            </div>
          </div>
        </div>
      </div>
      {problem && <p class="empty problem">{problem.message}</p>}
      {page?.total === 0 && <p class="empty">No entity matches.</p>}
      <footer>
        <output>{page && counted(total, "row", "rows")}</output>
        {sort && (
          <button type="button" class="link" onClick={() => go({ sort: "" })}>
            Stop sorting by {sort.replace(/^-/, "")}
          </button>
        )}
      </footer>
    </section>
  );
}
