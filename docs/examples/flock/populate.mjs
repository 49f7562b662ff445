import { HALF_HEIGHT, HALF_WIDTH } from "./flocking.mjs";

const FLOCKS = ["starlings", "swifts", "larks", "terns"];
const BIRDS_IN_A_FLOCK = 750;
const HAWKS = 3;

const COMPONENTS = [
  { name: "Position", fields: { x: "f32", y: "f32" } },
  { name: "Velocity", fields: { x: "f32", y: "f32" } },
  { name: "Bird", fields: { flock: "u8", speed: "f32", hunter: "bool" } },
  { name: "Mood", fields: { state: { type: "enum", values: ["calm", "fleeing", "hunting"] } } },
  { name: "Frozen" },
  {
    name: "Flocking",
    fields: { cohesion: "f32", alignment: "f32", separation: "f32", fear: "f32" },
  },
];

/**
 * @param {number} low
 * @param {number} high
 */
const between = (low, high) => low + (high - low) * Math.random();

/** @param {import("../../../clients/js/worldd.js").Client} world */
export async function populate(world) {
  for (const definition of COMPONENTS) await world.call("component.define", definition);
  const value = { cohesion: 1, alignment: 1, separation: 1, fear: 1 };
  await world.call("resource.set", { name: "Flocking", value });

  for (const [flock, name] of [...FLOCKS, "hawks"].entries()) {
    const hunter = flock === FLOCKS.length;
    const count = hunter ? HAWKS : BIRDS_IN_A_FLOCK;
    /** @type {<T>(item: (index: number) => T) => T[]} */
    const column = (item) => Array.from({ length: count }, (_, index) => item(index));
    const { entity } = await world.call("entity.spawn", { components: { Name: name } });
    await world.call("batch.spawn", {
      count,
      components: { ChildOf: entity, Mood: {} },
      columns: {
        Name: column((index) => `${name.slice(0, -1)}-${index + 1}`),
        Position: {
          x: column(() => between(-HALF_WIDTH, HALF_WIDTH)),
          y: column(() => between(-HALF_HEIGHT, HALF_HEIGHT)),
        },
        Velocity: { x: column(() => between(-40, 40)), y: column(() => between(-40, 40)) },
        Bird: {
          flock: column(() => flock),
          speed: column(() => Math.round(hunter ? 85 : between(55, 65))),
          hunter: column(() => hunter),
        },
      },
    });
  }
}
