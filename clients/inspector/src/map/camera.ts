// The part of the plane that the map shows. The y axis points up.

import { clamp } from "../format";
import type { Size } from "../shell/size";
import type { Box } from "./planes";

export interface Camera {
  x: number;
  y: number;
  /** Of the visible area, in the world's units. */
  height: number;
}

export type Point = [x: number, y: number];

const FIT_MARGIN = 1.1;

/** The menus and the legend cover this much of the map's height. */
const COVERED_PX = 110;

/** No camera goes further from the origin. */
export const FARTHEST = 1e30;

export const holds = ({ min, max }: Box, x: number, y: number): boolean =>
  x >= min[0] && x <= max[0] && y >= min[1] && y <= max[1];

/** Keeps a pixel far wider than a double's last digit, and every product finite. */
function bounded({ x, y, height }: Camera): Camera {
  const least = Math.max(Math.abs(x), Math.abs(y), 1e-6) * 1e-9;
  const near = (at: number): number => clamp(at, -FARTHEST, FARTHEST);
  return { x: near(x), y: near(y), height: clamp(height, least, 10 * FARTHEST) };
}

export function parseCamera(text: string): Camera | null {
  const [x = NaN, y = NaN, height = NaN] = text.split(",").map(Number);
  return Number.isFinite(x + y + height) && height > 0 ? bounded({ x, y, height }) : null;
}

/** With no more digits than a screen can show. */
export function cameraText({ x, y, height }: Camera): string {
  const decimals = clamp(4 - Math.floor(Math.log10(height)), 0, 20);
  return [x, y, height].map((value) => Number(value.toFixed(decimals))).join(",");
}

export function toWorld(camera: Camera, size: Size, [x, y]: Point): Point {
  const unit = camera.height / size.height;
  return [camera.x + (x - size.width / 2) * unit, camera.y - (y - size.height / 2) * unit];
}

export function visibleBox(camera: Camera, size: Size, marginPx = 0): Box {
  return {
    min: toWorld(camera, size, [-marginPx, size.height + marginPx]),
    max: toWorld(camera, size, [size.width + marginPx, -marginPx]),
  };
}

/** Zooms by `factor`, and carries what lay under the pixel `from` to the pixel `to`. */
export function moved(camera: Camera, size: Size, from: Point, to: Point, factor = 1): Camera {
  const { height } = bounded({ ...camera, height: camera.height / factor });
  const [x, y] = toWorld(camera, size, from);
  const [dx, dy] = toWorld({ x: 0, y: 0, height }, size, to);
  return bounded({ x: x - dx, y: y - dy, height });
}

export function fitted({ min, max }: Box, size: Size): Camera {
  const freePx = Math.max(size.height - COVERED_PX, size.height / 2);
  const unit = Math.max((max[1] - min[1]) / freePx, (max[0] - min[0]) / size.width);
  return bounded({
    x: (min[0] + max[0]) / 2,
    y: (min[1] + max[1]) / 2,
    height: (unit * size.height || 10) * FIT_MARGIN,
  });
}
