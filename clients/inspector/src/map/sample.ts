// Learning the shape of a world that is too large to read whole.

import type { QuerySpec, Region } from "../../../js/worldd.js";
import { call, countOf } from "../world/connection";
import { member, type Row } from "../world/schema";
import { FARTHEST, holds, widened, type Point } from "./camera";
import { wrapped } from "./globe";
import type { Box, Plane } from "./planes";

const RUN_ROWS = 20;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

async function readRows(query: QuerySpec, offset: number, limit: number): Promise<Row[]> {
  return (await call<{ rows: Row[] }>("query.run", { query, offset, limit })).rows;
}

/**
 * About `wanted` of `total` rows, in short runs from all over. The gaps are uneven, or every run
 * could fall on the same column of a grid. With a region, each run would cost a search.
 */
export async function readSample(query: QuerySpec, total: number, wanted: number): Promise<Row[]> {
  if (total <= wanted) return readRows(query, 0, wanted);
  const runs = Math.ceil(wanted / RUN_ROWS);
  const stride = total / runs;
  const offset = (run: number): number =>
    Math.floor(run * stride + ((run * GOLDEN_RATIO) % 1) * (stride - RUN_ROWS));
  const reads = Array.from({ length: runs }, (_, run) => readRows(query, offset(run), RUN_ROWS));
  return (await Promise.all(reads)).flat();
}

export const placeOf = (plane: Plane, { data }: Row): Point => {
  const value = member(data, plane.component);
  return [plane.read(value, 0), plane.read(value, 1)];
};

/** A box as the daemon takes it. Undefined if the plane cannot be a region. */
export function regionOf({ component, axes, geo }: Plane, { min, max }: Box): Region | undefined {
  if (!axes) return undefined;
  if (!geo) return { component, axes, min, max };
  // Rounding must not turn a whole turn into none.
  const [west, east] = max[0] - min[0] > 359.999 ? [-180, 180] : [wrapped(min[0]), wrapped(max[0])];
  return { component, axes, geo, min: [west, min[1]], max: [east, max[1]] };
}

/** The four sides of a box within `all`, past a gap that the margin of a fitted view covers. */
function beyond({ min, max }: Box, all: Box): Box[] {
  const gap = (axis: 0 | 1): number => (max[axis] - min[axis] || 1) / 100;
  const sides: Box[] = [
    { ...all, max: [min[0] - gap(0), all.max[1]] },
    { ...all, max: [all.max[0], min[1] - gap(1)] },
    { ...all, min: [max[0] + gap(0), all.min[1]] },
    { ...all, min: [all.min[0], max[1] + gap(1)] },
  ];
  return sides.filter(({ min, max }) => min[0] <= max[0] && min[1] <= max[1]);
}

/** The box around those of `places` that lie in `all`. */
function boundsIn(all: Box, places: Point[], box: Box | null = null): Box | null {
  const inside = places.filter((place) => holds(all, ...place));
  return widened(box, all.geo ? inside.map(([x, y]) => [wrapped(x, all.min[0] + 180), y]) : inside);
}

/** The whole plane. A globe is cut open at the date line, unless the places gather around that. */
function wholeOf({ geo }: Plane, places: Point[]): Box {
  if (!geo) return { min: [-FARTHEST, -FARTHEST], max: [FARTHEST, FARTHEST] };
  const from = (west: number): Box => ({ min: [west, -90], max: [west + 360, 90], geo });
  const width = (box: Box | null): number => (box ? box.max[0] - box.min[0] : 0);
  const pacific = width(boundsIn(from(0), places)) < 0.75 * width(boundsIn(from(-180), places));
  return from(pacific ? 0 : -180);
}

const BOUNDS_ROWS = 5000;
const MOST_ROUNDS = 10;

/** Without a region to ask for, the strays can only be found by reading everything. */
const MOST_READ_WHOLE = 250_000;

/** The box around the plane's entities: that of a sample, widened until nothing lies beyond. */
export async function readBounds(plane: Plane): Promise<Box | null> {
  const { component, axes } = plane;
  const query = { select: [component] };
  const total = await countOf(query);
  const wanted = !axes && total <= MOST_READ_WHOLE ? total : BOUNDS_ROWS;
  const places = (rows: Row[]): Point[] => rows.map((row) => placeOf(plane, row));
  const sample = places(await readSample(query, total, wanted));
  const all = wholeOf(plane, sample);
  let box = boundsIn(all, sample);
  for (let round = 0; axes && box && total > wanted && round < MOST_ROUNDS; round++) {
    const sides = await Promise.all(
      beyond(box, all).map((side) =>
        readRows({ ...query, within: regionOf(plane, side) }, 0, BOUNDS_ROWS),
      ),
    );
    box = boundsIn(all, places(sides.flat()), box);
    if (sides.every((rows) => rows.length < BOUNDS_ROWS)) break;
  }
  return box;
}
