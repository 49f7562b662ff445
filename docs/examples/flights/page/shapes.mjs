// The daemon's regions and distances, in the terms of d3-geo.

import { geoArea, geoCircle, geoDistance } from "d3-geo";

/** @typedef {{lon: number, lat: number}} Place */

const EARTH_METRES = 6371008.8;
const STEPS_PER_EDGE = 40;

/** @type {(place: Place) => [number, number]} */
export const point = ({ lon, lat }) => [lon, lat];

/** @type {(a: Place, b: Place) => number} */
export const kmBetween = (a, b) => (geoDistance(point(a), point(b)) * EARTH_METRES) / 1000;

/** @type {(center: Place, metres: number) => import("d3-geo").GeoGeometryObjects} */
export const circle = (center, metres) =>
  geoCircle()
    .center(point(center))
    .radius((metres / EARTH_METRES) * (180 / Math.PI))();

/**
 * The daemon's edges are straight in degrees and d3's are great circles, so each is cut up. And d3
 * tells inside from outside by the winding, which the daemon ignores.
 * @param {number[][]} ring
 * @returns {import("d3-geo").GeoGeometryObjects}
 */
export function outline(ring) {
  const points = ring.flatMap(([lon, lat], index) => {
    const [nextLon, nextLat] = ring[(index + 1) % ring.length];
    const [east, north] = [((nextLon - lon + 540) % 360) - 180, nextLat - lat];
    const shares = Array.from({ length: STEPS_PER_EDGE }, (_, step) => step / STEPS_PER_EDGE);
    return shares.map((share) => [lon + east * share, lat + north * share]);
  });
  points.push(points[0]);
  if (geoArea({ type: "Polygon", coordinates: [points] }) > 2 * Math.PI) points.reverse();
  return { type: "Polygon", coordinates: [points] };
}
