// Learning the shape of a world that is too large to read whole.

import type { QuerySpec } from "../../../js/worldd.js";
import { call, countOf } from "../world/connection";
import { member, type Row } from "../world/schema";
import { FARTHEST, type Point } from "./camera";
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

function widened(box: Box | null, places: Point[]): Box | null {
  for (const [x, y] of places) {
    if (!(Math.abs(x) <= FARTHEST && Math.abs(y) <= FARTHEST)) continue;
    const { min, max } = box ?? { min: [x, y], max: [x, y] };
    box = {
      min: [Math.min(min[0], x), Math.min(min[1], y)],
      max: [Math.max(max[0], x), Math.max(max[1], y)],
    };
  }
  return box;
}

/** The four sides of a box, past a gap that the margin of a fitted view covers. */
function beyond({ min, max }: Box): Box[] {
  const gap = (axis: 0 | 1): number => (max[axis] - min[axis] || 1) / 100;
  const all: Box = { min: [-FARTHEST, -FARTHEST], max: [FARTHEST, FARTHEST] };
  const sides: Box[] = [
    { ...all, max: [min[0] - gap(0), FARTHEST] },
    { ...all, max: [FARTHEST, min[1] - gap(1)] },
    { ...all, min: [max[0] + gap(0), -FARTHEST] },
    { ...all, min: [-FARTHEST, max[1] + gap(1)] },
  ];
  return sides.filter(({ min, max }) => min[0] <= max[0] && min[1] <= max[1]);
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
  let box = widened(null, places(await readSample(query, total, wanted)));
  for (let round = 0; axes && box && total > wanted && round < MOST_ROUNDS; round++) {
    const sides = await Promise.all(
      beyond(box).map((side) =>
        readRows({ ...query, within: { component, axes, ...side } }, 0, BOUNDS_ROWS),
      ),
    );
    box = widened(box, places(sides.flat()));
    if (sides.every((rows) => rows.length < BOUNDS_ROWS)) break;
  }
  return box;
}
