// The manual's recipes: deploying while people play, and testing rules.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { openClient, ROOT, startDaemon, temporaryFolder, until } from "./harness.js";

const blocks = (page, language) =>
  [...readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/```(\w+)\n(.*?)```/gs)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

const TRAIN = `worldd.procedure("train", {}, function(_, from)
  local hero = get(from, "Hero")
  hero.level = hero.level + 1
  return hero.level
end)`;
const [NEW_DEFINITION] = blocks("deploys.md", "lua");
const OLD_BUILD = NEW_DEFINITION.replace(', "mage" }', " }").replace(/mana.*/, "") + TRAIN;
const NEW_BUILD = NEW_DEFINITION + TRAIN;

test("players_stay_through_a_new_build_a_restart_and_the_way_back", async (t) => {
  const script = join(temporaryFolder(t), "rules.lua");
  const flags = ["--data", temporaryFolder(t), "--script", script, "--rate", "50"];
  const options = { tokens: [{ token: "secret", role: "admin" }], components: [], flags };
  writeFileSync(script, OLD_BUILD);
  let daemon = await startDaemon(t, options);
  const restart = async (build, signal) => {
    await daemon.stop(signal);
    writeFileSync(script, build);
    daemon = await startDaemon(t, { ...options, listen: daemon.address });
  };

  // One has a stored token, and the other a function.
  const rights = { read: ["Hero"], call: ["train"] };
  const issue = async (params) =>
    (await daemon.control.call("auth.issue", { ...rights, ...params })).token;
  const { entities } = await daemon.control.call("batch.spawn", {
    count: 2,
    components: { Hero: {} },
  });
  const tokens = [
    await issue({ entity: entities[0], stored: true }),
    () => issue({ entity: entities[1] }),
  ];
  const players = await Promise.all(
    tokens.map((token) => openClient(t, daemon.address, { token })),
  );
  const streams = players.map((player) => player.subscribe("Hero", { adapt: true }));

  let level = 0;
  async function playThrough(deploy, ...heroes) {
    const train = (player) => player.procedure("train", {}, { once: true });
    const play = async (player) => {
      for (let step = 1; step <= 20; step++) assert.equal(await train(player), level + step);
    };
    await Promise.all([deploy(), ...players.map(play)]);
    level += 20;
    const expected = JSON.stringify(
      heroes.map((hero) => ({ ...hero, level })),
      ["class", "level", "mana"],
    );
    const shown = ({ mirror }) =>
      JSON.stringify(
        entities.map((id) => mirror.get(id)?.Hero),
        ["class", "level", "mana"],
      );
    await until(() => streams.every((stream) => shown(stream) === expected), expected);
  }

  const [knight, mage] = [
    { class: "knight", mana: 50 },
    { class: "mage", mana: 7 },
  ];
  const promote = () =>
    daemon.control.call("entity.set", { entity: entities[1], components: { Hero: mage } });
  await playThrough(() => {}, { class: "knight" }, { class: "knight" });
  await playThrough(() => writeFileSync(script, NEW_BUILD), knight, knight);
  await playThrough(() => promote().then(() => restart(NEW_BUILD, "SIGTERM")), knight, mage);
  await playThrough(() => restart(OLD_BUILD, "SIGKILL"), knight, mage);
});

test("the_manuals_tests_of_a_shop_pass", async (t) => {
  const { address } = await startDaemon(t, { flags: ["--rate", "30"] });
  const cwd = temporaryFolder(t);
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(join(ROOT, "clients/js"), join(cwd, "node_modules/worldd"));
  writeFileSync(join(cwd, "shop.lua"), blocks("procedures.md", "lua")[0]);
  writeFileSync(join(cwd, "shop.test.mjs"), blocks("procedures.md", "js")[0]);
  const env = { PATH: process.env.PATH, WORLDD_SERVER: address };
  const run = promisify(execFile)("node", ["--test-reporter=tap", "shop.test.mjs"], { cwd, env });
  assert.match((await run).stdout, /# pass 2\n# fail 0/);
});
