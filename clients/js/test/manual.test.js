// The examples of the READMEs, docs/javascript.md and docs/netcode.md, taken from the pages.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { format } from "node:util";
import * as vue from "@vue/reactivity";
import * as worldd from "../worldd.js";
import { launchChromium, openClient, startDaemon, until } from "./harness.js";
import { blocksOf, read, startPlayground } from "./manual.js";

const AsyncFunction = (async () => {}).constructor;

/** Runs a module's code with `globals` and what it imports. Its clients end with the test. */
function run(t, address, code, globals) {
  const connect = (url, options) => openClient(t, url.replace("localhost:7373", address), options);
  const scope = { ...vue, ...worldd, connect, ...globals };
  const imports = /^import \{ (.*) \} from "(worldd|vue)";$/gm;
  const names = Array.from(code.matchAll(imports), ([, list]) => list.split(", ")).flat();
  const visible = [...new Set([...names, ...Object.keys(globals)])];
  const body = new AsyncFunction(...visible, code.replace(imports, ""));
  return body(...visible.map((name) => scope[name]));
}

for (const page of ["README.md", "clients/js/README.md"]) {
  test(`the_renderer_of_${page}_keeps_a_scene_in_step`, async (t) => {
    const { address, control } = await startDaemon(t);
    await control.call("component.define", { name: "Sprite", type: "string" });
    const { entity } = await control.call("entity.spawn", { components: { Position: { x: 1 } } });
    const heard = [];
    const scene = {};
    for (const name of ["create", "update", "destroy"]) {
      scene[name] = (...given) => heard.push([name, ...given]);
    }
    await run(t, address, blocksOf(page, "js")[0], { scene });
    await until(() => heard.length === 1);
    await control.call("entity.set", { entity, components: { Sprite: "ship.png" } });
    await control.call("world.step");
    await until(() => heard.length === 2);
    await control.call("entity.despawn", { entity });
    await control.call("world.step");
    await until(() => heard.length === 3);
    assert.deepEqual(heard, [
      ["create", entity, { Position: { x: 1, y: 0 }, Sprite: null }],
      ["update", entity, { Position: { x: 1, y: 0 }, Sprite: "ship.png" }],
      ["destroy", entity],
    ]);
  });
}

test("each_example_of_the_page_prints_what_it_says", async (t) => {
  const { address } = await startPlayground(t, "docs/javascript.md");
  const blocks = blocksOf("docs/javascript.md", "js");
  const startOf = (name) => {
    const lines = blocks.find((code) => code.includes(`const ${name} = `)).split("\n");
    return lines.slice(0, 3).join("\n");
  };

  for (const code of blocks) {
    const name = ["player", "world"].find((each) => code.includes(`${each}.`));
    const start = code.includes(`const ${name} = `) ? "" : startOf(name);
    const expected = Array.from(code.matchAll(/\/\/ prints: (.*)/g), ([, line]) => line);
    const printed = [];
    const console = { log: (...values) => printed.push(format(...values)) };
    await run(t, address, `${start}\n${code}`, { console });
    await until(() => printed.length >= Math.max(expected.length, 1), code);
    assert.deepEqual(printed, expected, code);
  }
});

test("the_netcode_page_moves_between_ticks_and_predicts_without_a_correction", async (t) => {
  const page = "docs/netcode.md";
  assert.ok(read("docs/examples/playground.lua").includes(blocksOf(page, "lua")[0]));
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const { address, control } = await startPlayground(t, page, (command) =>
    command.replace("http://localhost:8000", origin),
  );
  const script = `${blocksOf(page, "js").join("\n")} Object.assign(window, { world, view, me });`;
  server.on("request", ({ url }, response) => {
    const [type, text] =
      url === "/main.js" ? ["javascript", script] : ["html", blocksOf(page, "html")[0]];
    response.writeHead(200, { "Content-Type": `text/${type}` });
    response.end(text.replaceAll("localhost:7373", address));
  });
  const browser = await launchChromium();
  t.after(() => browser.close());
  const tab = await browser.newPage();
  await tab.goto(origin);

  await tab.waitForFunction("window.view?.tick % 1 > 0 && me.state");
  await tab.keyboard.down("ArrowRight");
  await tab.waitForFunction("me.state.Position.x >= 40");
  await tab.keyboard.up("ArrowRight");
  const entity = await tab.evaluate("world.entity");
  await until(async () => {
    const { x } = (await control.call("entity.get", { entity })).components.Position;
    return x >= 40 && x === (await tab.evaluate("view.get(world.entity).Position.x"));
  });
  assert.equal(await tab.evaluate("me.corrections"), 0);
});
