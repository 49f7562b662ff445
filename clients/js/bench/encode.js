// Colyseus's side of the daemon's benchmarks. It reads {path, balls?} as JSON: where the points are
// at each step, and with `balls` a region for each viewer. It prints the CPU nanoseconds of the
// best step. Without regions a step is to change and encode; with them it is to update the views
// and encode those, and neither moving nor finding who is in which region is counted.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { Encoder, schema, StateView, t } from "@colyseus/schema";

/** @typedef {{x: number[], y: number[], z: number[]}} Step */
/** @typedef {{center: number[], radius: number}} Ball */

const { path, balls } = /** @type {{path: Step[], balls?: Ball[]}} */ (await json(process.stdin));
Encoder.BUFFER_SIZE = 1 << 26;
const Point = schema({ x: t.float32(), y: t.float32(), z: t.float32() }, "Point");
const World = schema({ points: balls ? t.map(Point).view() : t.map(Point) }, "World");
const world = new World();
const encoder = new Encoder(world);
const points = path[0].x.map(() => new Point());
points.forEach((point, index) => world.points.set(`${index}`, point));
const viewers = (balls ?? []).map((ball) => ({ ...ball, view: new StateView() }));

/**
 * @param {Step} step
 * @param {number} shift Colyseus passes over a value that stays the same.
 */
function place({ x, y, z }, shift) {
  for (let index = 0; index < points.length; index++) {
    const point = points[index];
    point.x = x[index] + shift;
    point.y = y[index] + shift;
    point.z = z[index] + shift;
  }
}

/** @param {() => void} work */
function timed(work) {
  const before = process.cpuUsage();
  work();
  encoder.discardChanges();
  const { user, system } = process.cpuUsage(before);
  return 1000 * (user + system);
}

/** @type {(step: Step, number: number) => number} */
const forAll = (step, number) =>
  timed(() => {
    place(step, number + 1);
    assert(encoder.encode().length > 12 * points.length);
  });

/** @param {Step} step */
function forViews(step) {
  place(step, 0);
  const crossings = viewers.map(({ center: [x, y], radius, view }) =>
    points.filter((point) => Math.hypot(point.x - x, point.y - y) <= radius !== view.has(point)),
  );
  return timed(() => {
    viewers.forEach(({ view }, index) => {
      for (const point of crossings[index]) view[view.has(point) ? "remove" : "add"](point);
    });
    const iterator = { offset: 0 };
    encoder.encode(iterator);
    for (const { view } of viewers)
      assert(encoder.encodeView(view, iterator.offset, { ...iterator }).length > 100);
  });
}

console.log(Math.min(...path.map(balls ? forViews : forAll).slice(1)));
