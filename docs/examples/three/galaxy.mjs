// Stars on ellipses, each turned a little further than the one inside it. Where the ellipses crowd
// together, spiral arms appear and stay, though every star moves through them.

/** @import { Client } from "../../../clients/js/worldd.js" */

const RADIUS = 500;

/** @param {number} value */
const round = (value) => Math.round(value * 100) / 100;

/** About normally distributed, from -1.5 to 1.5. */
const scatter = () => Math.random() + Math.random() + Math.random() - 1.5;

/**
 * Spawns the stars, and moves them once for each tick of the world.
 * @param {Client} world
 * @param {number} count
 */
export async function runGalaxy(world, count) {
  const stars = Array.from({ length: count }, () => {
    const radius = RADIUS * Math.random() ** 1.3;
    return {
      radius,
      turn: (-7 * radius) / RADIUS + 0.25 * scatter(),
      phase: 2 * Math.PI * Math.random(),
      height: scatter() * (6 + 35 * Math.exp(-radius / 60)),
    };
  });

  /** @param {number} seconds */
  function columnsAt(seconds) {
    const [x, y, z] = [0, 1, 2].map(() => new Float64Array(count));
    stars.forEach(({ radius, turn, phase, height }, row) => {
      const angle = phase + (seconds * 50) / (radius + 60);
      const along = radius * Math.cos(angle);
      const across = 0.72 * radius * Math.sin(angle);
      x[row] = round(along * Math.cos(turn) - across * Math.sin(turn));
      y[row] = round(along * Math.sin(turn) + across * Math.cos(turn));
      z[row] = round(height * Math.cos(angle - phase + row));
    });
    return { Position: { x, y, z } };
  }

  await world.call("component.define", {
    name: "Position",
    fields: { x: "f32", y: "f32", z: "f32" },
  });
  if (count === 0) return;
  const { entities } = await world.call("batch.spawn", { count, columns: columnsAt(0) });
  const { dt } = await world.call("world.info");

  // Each write brings a frame at the next tick. One star is enough to hear of that.
  await world.call("entity.set", { entity: entities[0], components: { Name: "sun" } });
  world.subscribe('Position, Name == "sun"', {
    frame({ tick }) {
      world.call("batch.set", { entities, columns: columnsAt(tick * dt) }).catch((error) => {
        if (error.kind !== "Disconnected") console.error(`the stars stopped: ${error.message}`);
      });
    },
  });
}
