// The shape of a query's region on a plane, as rings of points.

import { itemsOf, type Value, type Values } from "../world/schema";
import { middleOf, widened, type Point } from "./camera";
import { circleOnGlobe, ringOnGlobe } from "./globe";
import type { Box, Plane } from "./planes";

export interface Outline {
  /** A point is inside if an odd number of them enclose it. */
  rings: Point[][];
  /** The longitudes at which a ring that goes round the globe was cut open. */
  seams: number[];
}

/** Whether the straight line between two points may stand for the curve through `middle`. */
export type IsSmooth = (from: Point, middle: Point, to: Point) => boolean;

const LEAST_PIECES = 32;
const MOST_HALVINGS = 20;

/** Where rounding is coarser than a pixel, no piece is ever smooth. */
const MOST_POINTS = 5000;

/** Halves each piece of a closed curve until it is smooth. */
function traced(pointAt: (turn: number) => Point, isSmooth: IsSmooth): Point[] {
  const ring = [pointAt(0)];
  function trace(start: number, length: number, halvings: number): void {
    const to = pointAt(start + length);
    const from = ring.at(-1) ?? to;
    const spent = halvings === MOST_HALVINGS || ring.length > MOST_POINTS;
    if (spent || isSmooth(from, pointAt(start + length / 2), to)) {
      ring.push(to);
    } else {
      trace(start, length / 2, halvings + 1);
      trace(start + length / 2, length / 2, halvings + 1);
    }
  }
  for (let piece = 0; piece < LEAST_PIECES; piece++) {
    trace(piece / LEAST_PIECES, 1 / LEAST_PIECES, 0);
  }
  return ring;
}

/** Which of a region's coordinates the plane shows, or null if it lacks one of the plane's axes. */
export function placesOn(plane: Plane, within: Values): [number, number] | null {
  const { component, geo, center, min } = within;
  const usual = geo ? ["lon", "lat"] : ["x", "y", "z"].slice(0, itemsOf(center ?? min).length || 2);
  const axes = within.axes ? itemsOf(within.axes) : usual;
  const [x = -1, y = -1] = plane.axes?.map((axis) => axes.indexOf(axis)) ?? [];
  return component === plane.component && x >= 0 && y >= 0 && (!geo || x === 0) ? [x, y] : null;
}

function ball([x, y]: Point, radius: number, geo: boolean, isSmooth: IsSmooth): Outline {
  if (geo) {
    return { rings: [traced(circleOnGlobe([x, y], radius), isSmooth)], seams: [x - 180, x + 180] };
  }
  const pointAt = (turn: number): Point => [
    x + radius * Math.cos(2 * Math.PI * turn),
    y + radius * Math.sin(2 * Math.PI * turn),
  ];
  return { rings: [traced(pointAt, isSmooth)], seams: [] };
}

const cornersOf = ({ min, max }: Box): Point[] => [min, [max[0], min[1]], max, [min[0], max[1]]];

function box(min: Point, max: Point, geo: boolean): Outline {
  const east = geo && min[0] > max[0] ? max[0] + 360 : max[0];
  const seams = geo && east - min[0] >= 360 ? [min[0], east] : [];
  return { rings: [cornersOf({ min, max: [east, max[1]] })], seams };
}

function polygon(rings: Point[][], geo: boolean): Outline {
  if (!geo) return { rings, seams: [] };
  const opened = rings.map(ringOnGlobe);
  return { rings: opened.map(({ ring }) => ring), seams: opened.flatMap(({ seams }) => seams) };
}

function shapeOf(
  within: Values,
  plane: Plane,
  around: Point | undefined,
  isSmooth: IsSmooth,
): Outline | null {
  const places = placesOn(plane, within);
  if (!places) return null;
  const geo = within.geo === true;
  function pointOf(coordinates: Value | undefined): Point {
    const [x, y] = places?.map((place) => itemsOf(coordinates)[place]) ?? [];
    return typeof x === "number" && typeof y === "number" ? [x, y] : [NaN, NaN];
  }
  const isPlace = ([x, y]: Point): boolean => Number.isFinite(x + y) && (!geo || Math.abs(y) <= 90);

  if (within.polygon) {
    const rings = itemsOf(within.polygon).map((ring) => itemsOf(ring).map(pointOf));
    return rings.every((ring) => ring.length > 2 && ring.every(isPlace))
      ? polygon(rings, geo)
      : null;
  }
  if (within.min) {
    const [min, max] = [pointOf(within.min), pointOf(within.max)];
    return isPlace(min) && isPlace(max) ? box(min, max, geo) : null;
  }
  const [center, radius] = [around ?? pointOf(within.center), Number(within.radius)];
  return isPlace(center) && radius >= 0 ? ball(center, radius, geo, isSmooth) : null;
}

/** `around` is where the region's entity is, if it follows one. Null if there is nothing to draw. */
export function outlineOf(
  within: Values,
  plane: Plane,
  around: Point | undefined,
  isSmooth: IsSmooth,
): Outline | null {
  const shape = shapeOf(within, plane, around, isSmooth);
  const bounds = shape && plane.geo && !within.geo && widened(null, shape.rings[0] ?? []);
  if (!shape || !bounds) return shape;
  // A flat region ends at the date line, unless it is meant for longitudes from 0 to 360.
  const west = middleOf(bounds)[0] > 180 ? 0 : -180;
  const globe: Box = { min: [west, -90], max: [west + 360, 90] };
  return { rings: shape.rings.map((ring) => clippedTo(globe, ring)), seams: [] };
}

/** The part of a ring that lies in a box. A canvas loses its way among far larger numbers. */
export function clippedTo({ min, max }: Box, ring: Point[]): Point[] {
  function cut(points: Point[], axis: 0 | 1, edge: number, side: number): Point[] {
    const isInside = (point: Point): boolean => (point[axis] - edge) * side >= 0;
    return points.flatMap((to, index): Point[] => {
      const from = points.at(index - 1) ?? to;
      if (isInside(from) === isInside(to)) return isInside(to) ? [to] : [];
      const other = axis === 0 ? 1 : 0;
      const share = (edge - from[axis]) / (to[axis] - from[axis]);
      const along = from[other] + (to[other] - from[other]) * share;
      const crossing: Point = axis === 0 ? [edge, along] : [along, edge];
      return isInside(to) ? [crossing, to] : [crossing];
    });
  }
  return cut(cut(cut(cut(ring, 0, min[0], 1), 0, max[0], -1), 1, min[1], 1), 1, max[1], -1);
}
