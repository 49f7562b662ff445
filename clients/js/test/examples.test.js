import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect } from "../worldd.js";
import { openClient, ROOT, startDaemon, startProgram, temporaryFolder, until } from "./harness.js";

function replay(t, address, recording) {
  const file = join(temporaryFolder(t), "walk.txt");
  writeFileSync(file, recording);
  const args = [join(ROOT, "docs/examples/replay.mjs"), file, "--server", address];
  return promisify(execFile)(process.execPath, [...args, "--step", "--fps", "1000"]);
}

const CLEAN = "0 1 0 0\n0 2 5 5\n10 1 1 0.5\n10 2 4 5\n10 3 9 9\n20 3 8 9\n";
const UNTIDY =
  "\ufeffframe,id,x,y\r\n20.0,3.0,8,9\r\n\r\n# by id\r\n0.0,1.0,0,0\r\n10.0,1.0,1,0.5\r\n" +
  "0.0\t2.0\t5\t5\r\n10.0, 2.0, 4, 5\r\n10.0,3.0,9,9";

for (const [name, recording] of [
  ["a_clean_recording", CLEAN],
  ["an_untidy_recording", UNTIDY],
  ["a_recording_in_utf16", Buffer.from(UNTIDY, "utf16le")],
]) {
  test(`${name}_is_replayed_frame_by_frame`, async (t) => {
    const { address, control } = await startDaemon(t);
    const seen = [];
    const { mirror, ready } = control.subscribe("Name, Position", {
      lossless: true,
      frame() {
        const rows = [...mirror.values()].map(({ Name, Position: p }) => `${Name} ${p.x} ${p.y}`);
        seen.push(rows.sort());
      },
    });
    await ready;
    await replay(t, address, recording);
    await until(async () => (await control.call("world.info")).entities === 0);
    assert.deepEqual(seen, [
      [],
      ["walker-1 0 0", "walker-2 5 5"],
      ["walker-1 1 0.5", "walker-2 4 5", "walker-3 9 9"],
      ["walker-3 8 9"],
    ]);
  });
}

test("a_replay_stands_while_the_world_is_paused_and_each_step_plays_one_frame", async (t) => {
  const { address, control } = await startDaemon(t);
  await control.call("world.configure", { rate: 100 });
  const file = join(temporaryFolder(t), "walk.txt");
  writeFileSync(file, Array.from({ length: 9999 }, (_, n) => `${n} 1 ${n} 0\n`).join(""));
  const args = [join(ROOT, "docs/examples/replay.mjs"), file, "--server", address, "--fps", "50"];
  const { child } = await startProgram(t, process.execPath, args, /replaying/);
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  const { mirror } = control.subscribe("Position");
  const shown = () => mirror.column("Position", "x")[0];
  const written = async () =>
    (await control.call("entity.get", { entity: "walker-1" })).components.Position.x;
  await until(() => shown() > 2);

  await control.call("world.configure", { rate: 0 });
  await until(() => output.includes("the world is paused"));
  await sleep(300);
  const paused = await written();
  for (const steps of [1, 2, 3]) {
    await control.call("world.step");
    await until(async () => (await written()) >= paused + steps);
    assert.equal(shown(), paused + steps - 1);
  }
  await sleep(200);
  assert.equal(await written(), paused + 3);

  await control.call("world.configure", { rate: 100 });
  await until(() => shown() > paused + 6);
});

test("a_broken_recording_names_its_line_and_writes_nothing", async (t) => {
  const { address, control } = await startDaemon(t, { components: [] });
  for (const [recording, stderr] of [
    [`${CLEAN}30 3 eight 9\n`, /walk.txt:7: expected "frame id x y"/],
    [`${CLEAN}20 3 1 1\n`, /walk.txt:7: frame 20 has id "3" twice/],
    ["", /has no "frame id x y" lines/],
  ]) {
    await assert.rejects(replay(t, address, recording), { code: 1, stderr });
  }
  assert.equal((await control.call("world.info")).tick, 0);
});

test("the_flock_example_flies_its_birds_and_stops_on_ctrl_c", async (t) => {
  const args = [join(ROOT, "docs/examples/flock/main.mjs"), "--listen", "127.0.0.1:0"];
  const { match, stop } = await startProgram(t, process.execPath, args, /Open +(http:\S+)/);
  const world = await openClient(t, match[1]);
  const moves = new Map();
  const { mirror } = world.subscribe("Position", {
    changed: (entity, { Position }) =>
      moves.set(entity, new Set(moves.get(entity)).add(Position.x)),
  });
  await until(() => [...moves.values()].filter((places) => places.size >= 3).length > 2900);

  await world.call("entity.despawn", { entity: "swifts" });
  await until(() => mirror.size === 2253);
  moves.clear();
  await until(() => [...moves.values()].some((places) => places.size >= 3));

  assert.equal(await stop("SIGINT"), 0);
  await assert.rejects(connect(match[1]), { kind: "Disconnected" });
});
