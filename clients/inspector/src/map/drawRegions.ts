// Paints the query's regions over the dots.

import { themeColor } from "../shell/theme";
import { visibleBox, widened, type Point } from "./camera";
import type { Scene } from "./draw";
import { clippedTo, outlineOf, type IsSmooth, type Outline } from "./outline";
import type { Box } from "./planes";
import type { Projection } from "./projection";
import type { MapRegion } from "./regions";

const FILL_OPACITY = 0.1;
const LINE_PX = 1.5;
const SMOOTH_PX = 0.2;

/** A ring that winds round the globe more often is drawn in part. */
const MOST_COPIES = 8;

/** How far east a ring must be moved for each time that it shows in `view`. */
function shiftsOf(ring: Point[], view: Box): number[] {
  const { min, max } = widened(null, ring) ?? view;
  const first = Math.ceil((view.min[0] - max[0]) / 360);
  const length = Math.min(Math.floor((view.max[0] - min[0]) / 360) - first + 1, MOST_COPIES);
  return Array.from({ length }, (_, at) => (first + at) * 360);
}

/** Out of view a curve may be as coarse as it likes. */
function smoothness(view: Box, to: Projection, wraps: boolean): IsSmooth {
  return (from, middle, end) => {
    const off = (axis: 0 | 1): number => Math.abs((from[axis] + end[axis]) / 2 - middle[axis]);
    if (Math.max(off(0), off(1)) * to.scale < SMOOTH_PX) return true;
    const isAway = (axis: 0 | 1): boolean =>
      Math.max(from[axis], end[axis]) + 2 * off(axis) < view.min[axis] ||
      Math.min(from[axis], end[axis]) - 2 * off(axis) > view.max[axis];
    return isAway(1) || (!wraps && isAway(0));
  };
}

/** Its area, and those of its lines that are edges: not seams, poles, or where `view` cut it. */
function pathsOf(
  { rings, seams }: Outline,
  view: Box,
  to: Projection,
  wraps: boolean,
): [area: Path2D, edge: Path2D] {
  const [area, edge] = [new Path2D(), new Path2D()];
  for (const ring of rings) {
    for (const shift of wraps ? shiftsOf(ring, view) : [0]) {
      const [west, east] = [view.min[0] - shift, view.max[0] - shift];
      const points = clippedTo({ min: [west, view.min[1]], max: [east, view.max[1]] }, ring);
      const cuts = [
        [west, east, ...seams],
        [view.min[1], view.max[1]],
      ] as const;
      const isCut = (a: Point, b: Point, axis: 0 | 1): boolean =>
        cuts[axis].some(
          (at) => (Math.abs(a[axis] - at) + Math.abs(b[axis] - at)) * to.scale < SMOOTH_PX,
        );
      [...points, ...points.slice(0, 1)].forEach((point, index) => {
        const before = points[index - 1];
        const [x, y] = [to.x(point[0] + shift), to.y(point[1])];
        area[before ? "lineTo" : "moveTo"](x, y);
        const drawn = before && !isCut(before, point, 0) && !isCut(before, point, 1);
        edge[drawn ? "lineTo" : "moveTo"](x, y);
      });
    }
  }
  return [area, edge];
}

/** The dot's own place is fresher than the one that was read, and keeps the two together. */
function centerOf({ around }: MapRegion, { cloud }: Scene): Point | undefined {
  const row = around ? cloud.entities.indexOf(around.entity) : -1;
  return row < 0 ? around?.at : [cloud.x[row] ?? NaN, cloud.y[row] ?? NaN];
}

export function drawRegions(context: CanvasRenderingContext2D, scene: Scene, to: Projection): void {
  const view = visibleBox(scene.camera, scene.size, 2 * LINE_PX);
  context.save();
  context.fillStyle = context.strokeStyle = themeColor("region");
  context.lineWidth = LINE_PX;
  context.lineJoin = "round";
  for (const region of scene.regions) {
    const wraps = region.within.geo === true || view.geo === true;
    const isSmooth = smoothness(view, to, wraps);
    const outline = outlineOf(region.within, scene.plane, centerOf(region, scene), isSmooth);
    if (!outline) continue;
    const [area, edge] = pathsOf(outline, view, to, wraps);
    context.globalAlpha = region.negated ? 0 : FILL_OPACITY;
    context.fill(area, "evenodd");
    context.globalAlpha = 1;
    context.setLineDash(region.negated ? [5, 4] : []);
    context.stroke(edge);
  }
  context.restore();
}
