// All that the page asks of the daemon.

/** @import { Client, Region, Stream } from "worldd" */
/** @typedef {{frame(): void, ended(error: Error): void}} Live What the page does for any stream. */
/** @typedef {{title: string, region: Region}} Fence */
/** @typedef {{fence: Fence, flight: number, entered: boolean}} Alert */

const ON_GLOBE = { component: "Place", geo: true };

/** @type {(title: string, ring: number[][]) => Fence} */
const polygon = (title, ring) => ({ title, region: { ...ON_GLOBE, polygon: [ring] } });

/** @type {(title: string, around: number, radius: number) => Fence} */
export const ball = (title, around, radius) => ({ title, region: { ...ON_GLOBE, around, radius } });

// prettier-ignore
export const FENCES = [
  polygon("North Atlantic", [[-50, 42], [-18, 42], [-14, 58], [-42, 58], [-52, 52]]),
  polygon("Date line", [[172, -30], [-172, -30], [-172, 58], [172, 58]]),
  polygon("High Arctic", [[0, 75], [120, 75], [-120, 75]]),
];

/**
 * An aircraft that begins to match has entered the fence, and one that stops has left.
 * @param {Client} world
 * @param {Fence} fence
 * @param {Live} live
 * @param {(alert: Alert) => void} alert
 */
export function watchFence(world, fence, live, alert) {
  let isArmed = false; // The first frame brings those that were inside already.
  const query = { with: ["Flight"], within: fence.region };
  return world.subscribe(query, {
    added: (flight) => isArmed && alert({ fence, flight, entered: true }),
    removed: (flight) => alert({ fence, flight, entered: false }),
    frame() {
      isArmed = true;
      live.frame();
    },
    ended: live.ended,
  });
}

/** @type {(world: Client, flight: number, live: Live) => Stream} */
export const watchNearest = (world, flight, live) =>
  world.subscribe("Airport, Place", {
    order: [[{ distance: { ...ON_GLOBE, around: flight } }, "asc"]],
    limit: 5,
    ...live,
  });

/** @type {(world: Client, live: Live) => Stream} */
export const watchCountries = (world, live) =>
  world.subscribe("Flight, Course", {
    aggregate: {
      by: ["Flight.country"],
      values: { flights: ["count"], meanKm: ["avg", "Course.km"], nextKm: ["min", "Course.km"] },
    },
    decimals: 0,
    ...live,
  });

/**
 * The airports with that text in their names or as their code, the busiest first.
 * @param {Client} world
 * @param {string} text
 */
export async function search(world, text) {
  const any = [
    ["Airport.title", "contains", text],
    ["Airport.city", "contains", text],
    ["Airport.code", "==", text.toUpperCase()],
  ];
  const query = { select: ["Airport", "Place"], filter: { any } };
  const order = [["Airport.routes", "desc"]];
  return (await world.call("query.run", { query, order, limit: 6 })).rows;
}
