// The part of the plane that the map shows. The y axis points up.

import { clamp } from "../format";
import type { Size } from "../shell/size";
import { RADIANS, wrapped } from "./globe";
import type { Box } from "./planes";

export interface Camera {
  x: number;
  y: number;
  /** Of the visible area, in the world's units. */
  height: number;
  /** It looks at a globe, of which it shows half a turn to either side. */
  geo?: boolean;
}

export type Point = [x: number, y: number];

const FIT_MARGIN = 1.1;

/** The menus and the legend cover this much of the map's height. */
const COVERED_PX = 110;

/** No camera goes further from the origin. */
export const FARTHEST = 1e30;

const MOST_DEGREES_HIGH = 1000;
const MOST_NARROWED_LATITUDE = 85;

export const middleOf = ({ min, max }: Box): Point => [
  (min[0] + max[0]) / 2,
  (min[1] + max[1]) / 2,
];

export function holds({ min, max, geo }: Box, x: number, y: number): boolean {
  const near = geo ? wrapped(x, (min[0] + max[0]) / 2) : x;
  return near >= min[0] && near <= max[0] && y >= min[1] && y <= max[1];
}

export function widened(box: Box | null, places: Point[]): Box | null {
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

/**
 * How wide a unit of x is drawn, beside one of y. On a globe, shapes in the middle of a close view
 * are true, and a view of all latitudes has square degrees.
 */
export function aspect({ y, height, geo }: Camera): number {
  const latitude = geo ? Math.abs(y) * (1 - (height / 180) ** 2) : 0;
  return Math.cos(clamp(latitude, 0, MOST_NARROWED_LATITUDE) * RADIANS);
}

/** Keeps a pixel far wider than a double's last digit, and every product finite. */
function bounded({ x, y, height, geo }: Camera): Camera {
  const near = (at: number): number => clamp(at, -FARTHEST, FARTHEST);
  [x, y] = geo ? [clamp(wrapped(x), -180, 180), clamp(y, -90, 90)] : [near(x), near(y)];
  const least = Math.max(Math.abs(x), Math.abs(y), 1e-6) * 1e-9;
  return { x, y, height: clamp(height, least, geo ? MOST_DEGREES_HIGH : 10 * FARTHEST), geo };
}

export function parseCamera(text: string, geo?: boolean): Camera | null {
  const [x = NaN, y = NaN, height = NaN] = text.split(",").map(Number);
  return Number.isFinite(x + y + height) && height > 0 ? bounded({ x, y, height, geo }) : null;
}

/** With no more digits than a screen can show. */
export function cameraText({ x, y, height }: Camera): string {
  const decimals = clamp(4 - Math.floor(Math.log10(height)), 0, 20);
  return [x, y, height].map((value) => Number(value.toFixed(decimals))).join(",");
}

export function toWorld(camera: Camera, size: Size, [x, y]: Point): Point {
  const unit = camera.height / size.height;
  return [
    camera.x + ((x - size.width / 2) * unit) / aspect(camera),
    camera.y - (y - size.height / 2) * unit,
  ];
}

export function visibleBox(camera: Camera, size: Size, marginPx = 0): Box {
  const min = toWorld(camera, size, [-marginPx, size.height + marginPx]);
  const max = toWorld(camera, size, [size.width + marginPx, -marginPx]);
  if (!camera.geo) return { min, max };
  return {
    min: [Math.max(min[0], camera.x - 180), Math.max(min[1], -90)],
    max: [Math.min(max[0], camera.x + 180), Math.min(max[1], 90)],
    geo: true,
  };
}

/** Zooms by `factor`, and carries what lay under the pixel `from` to the pixel `to`. */
export function moved(camera: Camera, size: Size, from: Point, to: Point, factor = 1): Camera {
  const zoomed = bounded({ ...camera, height: camera.height / factor });
  const [x, y] = toWorld(camera, size, from);
  // First y, on which the width of a degree depends.
  const raised = bounded({ ...zoomed, y: y - toWorld({ ...zoomed, y: 0 }, size, to)[1] });
  return bounded({ ...raised, x: x - toWorld({ ...raised, x: 0 }, size, to)[0] });
}

export function fitted({ min, max }: Box, size: Size, geo?: boolean): Camera {
  const freePx = Math.max(size.height - COVERED_PX, size.height / 2);
  const [x, y] = middleOf({ min, max });
  function heightFor(aspect: number): number {
    const unit = Math.max((max[1] - min[1]) / freePx, ((max[0] - min[0]) * aspect) / size.width);
    return (unit * size.height || 10) * FIT_MARGIN;
  }
  // A lower view never has wider degrees, so the box still fits.
  return bounded({ x, y, height: heightFor(aspect({ x, y, height: heightFor(1), geo })), geo });
}
