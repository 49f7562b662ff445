// Listing and calling procedures.

import assert from "node:assert/strict";
import { button, enter, label, MARKUP, scenario, text, value } from "./scenario.js";
import { becomes } from "./support.js";

const SHOP = `
worldd.procedure("heal", { by = { type = "u8", default = 5 } }, function(args, from)
  if not from then worldd.refuse("only a player can heal") end
  local health = get(from, "Health").value + args.by
  if health > 50 then worldd.refuse('too much ${MARKUP}', { over = health - 50 }) end
  set(from, { Health = health })
  return { health = health }
end)
worldd.procedure("echo", {
  on = "bool", serial = "u64", note = "string", owner = "entity", extra = "json", aim = "f32[3]",
  mode = { type = "enum", values = { "idle", "run" } },
  level = { type = "u8", default = 7 }, title = { type = "string", default = "hi" },
}, function(args) return args end)
worldd.procedure("crash", {}, function() error "oops" end)`;

const loadScript = (daemon, source) => daemon.call("system.load", { name: "shop", source });
const json = (page, name) => async () => JSON.parse(await text(page, name)());
const names = (page) => () => label(page, "Procedures").locator(".line strong").allTextContents();
const faultOf = (page, name) => () =>
  label(page, `Argument ${name}`).getByRole("alert").textContent();
const focused = (page) => () => page.evaluate(() => document.activeElement.ariaLabel);

async function openForm(page, name) {
  await page.getByRole("tab", { name: "Procedures" }).click();
  await button(page, name).click();
}

scenario(
  "a form takes every type, and shows faults at their inputs",
  async ({ daemon, open, id }) => {
    await loadScript(daemon, SHOP);
    const page = await open();
    await openForm(page, "echo");
    assert.match(await text(page, "Argument level")(), /default 7/);
    assert.match(await text(page, "Argument note")(), /required/);
    assert.equal(await value(page, "title")(), "hi");

    await button(page, "Call").click();
    await becomes(faultOf(page, "serial"), "serial needs a value");
    await becomes(focused(page), "aim[0]");
    await button(page, "Pass an empty string").click();
    await label(page, "on").check();
    await label(page, "mode").selectOption("run");
    const texts = { serial: "9007199254740993", owner: "shp", extra: '{"a": [1]}', level: "300" };
    for (const [name, typed] of Object.entries({ ...texts, "aim[0]": "1", "aim[1]": "x" })) {
      await label(page, name).fill(typed);
    }
    await enter(page, "aim[2]", "3");
    await becomes(faultOf(page, "aim"), '"x" is not a number');
    await enter(page, "aim[1]", "2");
    await becomes(faultOf(page, "owner"), /no entity "shp"/);
    await enter(page, "owner", "ship");
    await becomes(faultOf(page, "level"), /0 to 255/);
    await becomes(focused(page), "level");
    await enter(page, "level", "");
    await becomes(json(page, "Value"), {
      ...{ on: true, serial: "9007199254740993", note: "", owner: await id("ship") },
      ...{ extra: { a: [1] }, aim: [1, 2, 3], mode: "run", level: 7, title: "hi" },
    });
    assert.equal(await page.getByRole("alert").count(), 0);

    await button(page, "Reset").click();
    await becomes(value(page, "level"), "7");
    assert.equal(await value(page, "owner")(), "");
  },
);

scenario("an admin calls as a player, by keyboard alone", async ({ daemon, open, id, get }) => {
  await loadScript(daemon, SHOP);
  const page = await open({ entity: await id("ship") });
  await page.getByRole("tab", { name: "Procedures" }).press("Enter");
  await becomes(names(page), ["crash", "echo", "heal"]);
  for (const key of ["Tab", "Tab", "Tab", "Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await becomes(text(page, "Outcome"), /^Refused.*only a player can heal$/);

  await enter(page, "As player", "nobody");
  assert.match(await page.getByRole("alert").textContent(), /no entity "nobody"/);
  await button(page, `Use entity ${await id("ship")}`).press("Enter");
  await label(page, "by").focus();
  await page.keyboard.down("Enter");
  await becomes(json(page, "Value"), { health: 35 });
  await page.keyboard.down("Enter"); // The key repeats.
  await page.keyboard.up("Enter");
  await enter(page, "by", "20");
  await becomes(json(page, "Detail"), { over: 5 });
  assert((await text(page, "Outcome")()).includes(`too much ${MARKUP}`));
  assert.equal((await get("ship")).Health, 35);
  assert.equal(await page.getByRole("textbox", { name: "Health" }).inputValue(), "35");

  await button(page, "crash").press("Enter");
  await button(page, "Call").press("Enter");
  await becomes(text(page, "Outcome"), /^Failed.*shop:\d+: oops$/);
});

scenario("the form follows its script, and keeps what still fits", async ({ daemon, open }) => {
  const script = (args) => `worldd.procedure("give", ${args}, function(args) return args end)`;
  const page = await open();
  await page.getByRole("tab", { name: "Procedures" }).click();
  await page.getByText("This world has no procedures").waitFor();
  await loadScript(daemon, script(`{ a = "u8", b = "u8", c = { type = "u8", default = 1 } }`));
  await button(page, "give").click();
  await label(page, "a").fill("1");
  await label(page, "b").fill("2");

  await daemon.call("system.remove", { name: "shop" });
  await page.getByText("No script has “give” any more").waitFor();
  await loadScript(daemon, script(`{ a = "u8", b = "string", c = { type = "u8", default = 9 } }`));
  await becomes(value(page, "c"), "9");
  assert.equal(await value(page, "b")(), "");
  await enter(page, "b", "two");
  await becomes(json(page, "Value"), { a: 1, b: "two", c: 9 });

  await loadScript(daemon, `for n = 1, 12 do worldd.procedure("p" .. n, {}, function() end) end`);
  await label(page, "Filter procedures").fill("2");
  await becomes(names(page), ["p2", "p12"]);
});

scenario("a call goes once, and a lost answer is told", async ({ daemon, openProxied, stop }) => {
  await loadScript(
    daemon,
    `n = 0 worldd.procedure("count", {}, function() n = n + 1 return n end)`,
  );
  const { page, proxy } = await openProxied();
  await openForm(page, "count");
  let release = proxy.hold();
  await button(page, "Call").focus();
  for (const key of ["Enter", "Enter"]) await page.keyboard.press(key);
  release();
  await becomes(json(page, "Value"), 1);
  await button(page, "Call").dblclick();
  await becomes(json(page, "Value"), 2);
  assert.deepEqual(await daemon.call("procedure.call", { name: "count" }), { value: 3 });

  release = proxy.hold();
  await button(page, "Call").click();
  await stop();
  release();
  await becomes(text(page, "Outcome"), /^No answer.*It may have run/);
});

const tokens = ["admin", "write", "read"].map((role) => ({ token: `the-${role}-token`, role }));

scenario(
  "a reader sees the arguments, and a writer calls as nobody",
  async ({ daemon, open }) => {
    await loadScript(daemon, SHOP);
    const [reader, writer] = [await open(), await open()];
    await enter(reader, "Token", "the-read-token");
    await openForm(reader, "heal");
    await reader.getByText("Calling needs the role write or admin").waitFor();
    assert(await label(reader, "by").isDisabled());
    assert.equal(await button(reader, "Call").count(), 0);

    await enter(writer, "Token", "the-write-token");
    await openForm(writer, "heal");
    await button(writer, "Call").click();
    await becomes(text(writer, "Outcome"), /only a player can heal/);
    assert.equal(await label(writer, "As player").count(), 0);
  },
  { tokens },
);
