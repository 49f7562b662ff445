// Longitudes and latitudes, in degrees.

import type { Point } from "./camera";

export const RADIANS = Math.PI / 180;
const EARTH_RADIUS_M = 6_371_008.8;

/** The same longitude, no more than half a turn from `middle`. */
export const wrapped = (lon: number, middle = 0): number =>
  Math.abs(lon - middle) <= 180 ? lon : lon - 360 * Math.round((lon - middle) / 360);

const haversine = (degrees: number): number => Math.sin((degrees * RADIANS) / 2) ** 2;

/**
 * The edge of all that lies within `metres` of a place, as `turn` goes from 0 to 1. Around a pole
 * every longitude is inside, and the edge runs along the meridian opposite the place.
 */
export function circleOnGlobe([lon, lat]: Point, metres: number): (turn: number) => Point {
  const reach = Math.min(metres / EARTH_RADIUS_M / RADIANS, 180);
  const [south, north] = [Math.max(lat - reach, -90), Math.min(lat + reach, 90)];
  return (turn) => {
    const y = south + (north - south) * haversine(360 * turn);
    const narrowing = Math.cos(lat * RADIANS) * Math.cos(y * RADIANS);
    const share = Math.max(0, haversine(reach) - haversine(y - lat)) / narrowing;
    const across = share >= 1 ? 180 : (2 * Math.asin(Math.sqrt(share))) / RADIANS;
    return [turn <= 0.5 ? lon + across : lon - across, y];
  };
}

/**
 * A ring whose longitudes go on past the date line, where they would jump. One that goes round the
 * globe is closed over its pole, along two meridians that are no part of its edge: the seams.
 */
export function ringOnGlobe(ring: Point[]): { ring: Point[]; seams: number[] } {
  const [first = [0, 0]] = ring;
  const points: Point[] = [];
  let [before, shift] = [first[0], 0];
  for (const [lon, lat] of [...ring, first]) {
    if (Math.abs(lon - before) > 180) shift -= 360 * Math.sign(lon - before);
    points.push([lon + shift, lat]);
    before = lon;
  }
  if (shift === 0) return { ring: points, seams: [] };
  const corners = String(ring.at(-1)) === String(first) ? ring.slice(1) : ring;
  const pole = corners.reduce((sum, [, lat]) => sum + lat, 0) < 0 ? -90 : 90;
  const seams = [first[0] + shift, first[0]];
  return { ring: [...points, ...seams.map((lon): Point => [lon, pole])], seams };
}
