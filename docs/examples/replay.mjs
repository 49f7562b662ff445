// Replays a recording into a world. Each line is `frame id x y`; each id becomes an entity with a
// Name and a Position for as long as the frames list it. While the world is paused, so is the
// recording, and each step of the world plays one frame.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect } from "../../clients/js/worldd.js"; // Once installed: from "worldd".

/** @import { Client } from "../../clients/js/worldd.js" */
/** @typedef {Map<string, {x: number, y: number}>} Frame Places by id. */

const USAGE = `usage: node replay.mjs FILE [options]
  --server HOST:PORT   default 127.0.0.1:7373
  --world NAME         default main
  --token SECRET       default $WORLDD_TOKEN
  --fps N              recorded frames a second, default 10
  --loop               start again at the end
  --step               tick the world after each frame, for a world at rate 0`;

const PAUSED_POLL_MS = 20;

/** @param {string} path */
function readText(path) {
  const bytes = readFileSync(path);
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(
    bytes,
  );
}

/**
 * Lines may come in any order, with spaces, tabs or commas, `#` comments and a header.
 * @param {string} path
 * @returns {Frame[]}
 */
function readRecording(path) {
  /** @type {Map<number, Frame>} */
  const frames = new Map();
  for (const [index, line] of readText(path)
    .split(/\r\n?|\n/)
    .entries()) {
    const words = line
      .replace(/#.*/, "")
      .trim()
      .split(/\s*,\s*|\s+/);
    const numbers = words.map((word) => (word === "" ? NaN : Number(word)));
    const isHeader = frames.size === 0 && numbers.every(Number.isNaN);
    if (isHeader || words.join("") === "") continue;

    const [number, , x, y] = numbers;
    if (words.length !== 4 || ![number, x, y].every(Number.isFinite)) {
      throw new Error(`${path}:${index + 1}: expected "frame id x y", not ${JSON.stringify(line)}`);
    }
    const id = words[1].replace(/\.0*$/, "");
    const frame = frames.get(number) ?? new Map();
    if (frame.has(id)) {
      throw new Error(`${path}:${index + 1}: frame ${number} has id ${JSON.stringify(id)} twice`);
    }
    frames.set(number, frame.set(id, { x, y }));
  }
  if (frames.size === 0) throw new Error(`${path} has no "frame id x y" lines`);
  return [...frames].sort(([a], [b]) => a - b).map(([, frame]) => frame);
}

/**
 * Makes the world show a frame, in one request so that no subscriber sees half of it.
 * @param {Client} world
 * @param {Map<string, number>} entities Those of the frame before, by id. Updated.
 * @param {Frame} frame
 */
async function show(world, entities, frame) {
  const arriving = [...frame].filter(([id]) => !entities.has(id));
  const staying = [...frame].filter(([id]) => entities.has(id));
  const leaving = [...entities].filter(([id]) => !frame.has(id));

  const spawns = arriving.map(([id, Position]) => ({
    method: "entity.spawn",
    // Ephemeral entities go when this program does, however it ends.
    params: { components: { Name: `walker-${id}`, Position }, ephemeral: true },
  }));
  const Position = { x: staying.map(([, { x }]) => x), y: staying.map(([, { y }]) => y) };
  const move = {
    method: "batch.set",
    params: { entities: staying.map(([id]) => entities.get(id)), columns: { Position } },
  };
  const despawn = {
    method: "batch.despawn",
    params: { entities: leaving.map(([, entity]) => entity) },
  };
  const { results } = await world.call("batch.apply", { ops: [...spawns, move, despawn] });

  arriving.forEach(([id], index) => entities.set(id, results[index].entity));
  leaving.forEach(([id]) => entities.delete(id));
}

/** Says when the next frame is due: by the clock while the world runs, and else by its steps. */
class Pace {
  #world;
  #frameMs;
  #dueMs = performance.now();
  /** The tick at which the last frame was written. Subscribers see that frame at the next. */
  #tick = 0;
  #isPaused = false;

  /**
   * @param {Client} world
   * @param {number} frameMs
   */
  constructor(world, frameMs) {
    this.#world = world;
    this.#frameMs = frameMs;
  }

  async awaitClock() {
    this.#dueMs = Math.max(this.#dueMs + this.#frameMs, performance.now());
    await sleep(Math.max(this.#dueMs - performance.now(), 0));
  }

  async awaitWorld() {
    if (!this.#isPaused) {
      this.#tick = (await this.#world.call("world.info")).tick;
      await this.awaitClock();
    }
    // No frame tells of a tick in which nothing changed, so this has to ask.
    for (; ; await sleep(PAUSED_POLL_MS)) {
      const { rate, tick } = await this.#world.call("world.info");
      const wasPaused = this.#isPaused;
      this.#isPaused = rate === 0;
      if (!this.#isPaused) return;
      if (!wasPaused) console.log("the world is paused: resume it, or step it for a frame");
      if (tick > this.#tick) {
        // Steps that come faster than this asks still get a frame each.
        this.#tick = wasPaused ? this.#tick + 1 : tick;
        return;
      }
    }
  }
}

async function main() {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      server: { type: "string" },
      world: { type: "string" },
      token: { type: "string" },
      fps: { type: "string", default: "10" },
      loop: { type: "boolean" },
      step: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (options.help) return console.log(USAGE);
  if (positionals.length !== 1) throw new Error(`give one recording\n${USAGE}`);
  const frameMs = 1000 / Number(options.fps);
  if (!(frameMs >= 0 && frameMs < Infinity)) throw new Error("--fps must be a number above 0");

  const frames = readRecording(positionals[0]);
  const world = await connect(options.server, { world: options.world, token: options.token });
  try {
    const { components } = await world.call("component.list");
    if (!components.some((/** @type {{name: string}} */ { name }) => name === "Position")) {
      await world.call("component.define", { name: "Position", fields: { x: "f32", y: "f32" } });
    }
    const ids = new Set(frames.flatMap((frame) => [...frame.keys()]));
    console.log(`replaying ${ids.size} entities over ${frames.length} frames`);

    const entities = new Map();
    const pace = new Pace(world, frameMs);
    do {
      for (const frame of frames) {
        await show(world, entities, frame);
        if (options.step) await world.call("world.step");
        await (options.step ? pace.awaitClock() : pace.awaitWorld());
      }
    } while (options.loop);
  } finally {
    world.close();
  }
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
});
