// A table of any length, of which only the visible rows are drawn.

import type { ComponentChildren, JSX, RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { clamp } from "../format";
import { useSize } from "../shell/size";

export const ROW_PX = 26;
const HEADER_PX = 44;

/** Browsers cannot scroll much further. A longer table moves more than a pixel for each pixel. */
const MOST_SCROLL_PX = 8_000_000;

export interface Scroll {
  scroller: RefObject<HTMLDivElement>;
  total: number;
  first: number;
  /** How many rows have room. */
  room: number;
  /** Of the rows to draw. */
  indexes: number[];
  heightPx: number;
  scrollPx: number;
  /** How much of the first row is hidden. */
  hiddenPx: number;
  onScroll: (top: number) => void;
  reveal: (index: number) => void;
}

export function useScroll(total: number): Scroll {
  const scroller = useRef<HTMLDivElement>(null);
  const heightPx = useSize(scroller).height;
  const [scrollTop, onScroll] = useState(0);
  const bodyPx = Math.max(0, heightPx - HEADER_PX);
  const overflowPx = Math.max(0, total * ROW_PX - bodyPx);
  const scrollPx = Math.min(overflowPx, MOST_SCROLL_PX);
  const stretch = scrollPx > 0 ? overflowPx / scrollPx : 1;
  const topPx = clamp(scrollTop * stretch, 0, overflowPx);
  const first = Math.floor(topPx / ROW_PX);
  const room = Math.ceil(bodyPx / ROW_PX) + 1;
  return {
    ...{ scroller, total, first, room, heightPx, scrollPx, onScroll },
    indexes: Array.from({ length: clamp(total - first, 0, room) }, (_, at) => first + at),
    hiddenPx: topPx - first * ROW_PX,
    reveal(index) {
      const top = clamp(topPx, (index + 1) * ROW_PX - bodyPx, index * ROW_PX);
      scroller.current?.scrollTo({ top: top / stretch });
    },
  };
}

export interface Width {
  px: number;
  /** How far it grows where there is room, as a CSS grid has it: `260px`, `1fr`. */
  most?: string;
}

interface GridProps {
  label: string;
  scroll: Scroll;
  widths: Width[];
  headings: ComponentChildren;
  /** The rows of `scroll.indexes`. */
  children: ComponentChildren;
  onKeyDown?: (event: KeyboardEvent) => void;
}

export function Grid(props: GridProps): JSX.Element {
  const { label, scroll, widths, headings, children, onKeyDown } = props;
  const track = ({ px, most }: Width): string => (most ? `minmax(${px}px, ${most})` : `${px}px`);
  return (
    <div
      class="table"
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={scroll.total + 1}
      ref={scroll.scroller}
      onScroll={(event) => scroll.onScroll(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div
        class="table-content"
        style={{
          height: scroll.heightPx + scroll.scrollPx,
          width: widths.reduce((sum, { px }) => sum + px, 0),
          "--columns": widths.map(track).join(" "),
        }}
      >
        <div class="table-window" style={{ height: scroll.heightPx }}>
          <div class="table-header" role="row" style={{ height: HEADER_PX }}>
            {headings}
          </div>
          <div role="rowgroup" style={{ transform: `translateY(${-scroll.hiddenPx}px)` }}>
            {children}
          </div>
        </div>
      </div>
    </div>
  );
}

export interface Sorting {
  name: string;
  /** The sorting in force: a name, after a minus sign if descending. */
  current: string;
  onClick: () => void;
}

interface HeadingProps {
  label: string;
  title?: string;
  numeric: boolean;
  sorting?: Sorting;
}

export function Heading({ label, title, numeric, sorting }: HeadingProps): JSX.Element {
  const { name = "", current } = sorting ?? {};
  const way = current === name ? "ascending" : current === `-${name}` ? "descending" : undefined;
  return (
    <div
      role="columnheader"
      aria-sort={way}
      class={numeric ? "cell numeric" : "cell"}
      title={title}
    >
      {sorting ? (
        <button type="button" aria-label={`Sort by ${name}`} onClick={sorting.onClick}>
          {label}
        </button>
      ) : (
        label
      )}
    </div>
  );
}
