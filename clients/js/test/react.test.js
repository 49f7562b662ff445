import assert from "node:assert/strict";
import { test } from "node:test";
import { JSDOM } from "jsdom";
import { Activity, createElement as h, memo, startTransition, StrictMode } from "react";
import { renderToString } from "react-dom/server";
import { useQuery } from "../worldd/react/hook.js";
import { openClient, POSITION, startDaemon, startProxy, startRelay, until } from "./harness.js";

const { window } = new JSDOM();
Object.assign(globalThis, { window, document: window.document });
globalThis.navigator ??= window.navigator;
const { flushSync } = await import("react-dom");
const { createRoot, hydrateRoot } = await import("react-dom/client");

const COMPONENTS = [
  POSITION,
  { name: "Health", type: "i32" },
  { name: "Team", type: "enum", values: ["red", "blue"] },
];

/** A world of three, and `write`, which sets components and passes the tick. */
async function startWorld(t) {
  const { address, control } = await startDaemon(t, { components: COMPONENTS });
  const columns = { Name: ["anna", "bo", "cleo"], Health: [5, 9, 7], Team: ["red", "red", "blue"] };
  await control.call("batch.spawn", { count: 3, columns });
  await control.call("world.step");
  const write = async (entity, components) => {
    await control.call("entity.set", { entity, components, create: true });
    await control.call("world.step");
  };
  const streams = async (world) => (await control.call("world.info", { world })).streams.length;
  return { address, control, write, streams };
}

function mount(t) {
  const container = document.createElement("div");
  const root = createRoot(container);
  t.after(() => root.unmount());
  const render = (element) => flushSync(() => root.render(h(StrictMode, null, element)));
  const shows = (text) => until(() => container.textContent === text, `the text "${text}"`);
  return { root, container, render, shows };
}

const describe = ({ rows, loading, error }) =>
  loading ? "loading" : [...rows.map(({ data }) => Object.values(data).join("=")), error?.kind];

/** Shows a query as text, and adds each state that it renders to `seen`. */
function List({ client, query, options, seen = [] }) {
  const state = useQuery(client, query, options);
  if (seen.at(-1) !== state) seen.push(state);
  return [describe(state)].flat().join(" ").trim();
}

test("under_strict_mode_it_subscribes_once_follows_the_world_and_leaves_nothing", async (t) => {
  const { address, control, write, streams } = await startWorld(t);
  const proxy = await startProxy(t, address, {});
  const client = await openClient(t, proxy.address);
  const { container, render, shows } = mount(t);

  render(h(List, { client, query: { select: ["Name"], with: ["Team"] }, options: { every: 1 } }));
  assert.equal(container.textContent, "loading");
  await shows("anna bo cleo");
  const options = { limit: undefined, every: 1 };
  render(h(List, { client, query: { with: ["Team"], select: ["Name"] }, options }));
  assert.equal(container.textContent, "anna bo cleo");
  await control.call("entity.despawn", { entity: "anna" });
  await write("dan", { Team: "blue" });
  await shows("bo cleo dan");
  assert.equal(proxy.requests.filter(({ method }) => method === "stream.subscribe").length, 1);

  render(null);
  await until(async () => (await streams()) === 0);
  render(h(List, { client, query: "Name" }));
  render(null); // Before the daemon has answered.
  await client.call("server.ping");
  await until(async () => (await streams()) === 0);
});

test("another_query_or_client_never_shows_the_rows_of_the_last", async (t) => {
  const { address, control, streams } = await startWorld(t);
  await control.call("world.create", { world: "other", rate: 0 });
  await control.call("entity.spawn", { world: "other", components: { Name: "zed" } });
  const other = await openClient(t, address, { world: "other" });
  const { container, render, shows } = mount(t);

  for (const [props, atOnce, later] of [
    [{ client: null, query: "Name" }, "loading", "loading"],
    [{ client: control, query: "Name" }, "loading", "anna bo cleo"],
    [{ client: control, query: "Health" }, "loading", "5 9 7"],
    [{ client: control, query: null }, "", ""],
    [{ client: control, query: "Name", options: { world: "other" } }, "loading", "zed"],
    [{ client: control, query: "Name" }, "loading", "anna bo cleo"],
    [{ client: other, query: "Name" }, "loading", "zed"],
  ]) {
    render(h(List, props));
    assert.equal(container.textContent, atOnce);
    await shows(later);
  }
  await until(async () => (await streams()) === 0 && (await streams("other")) === 1);
});

test("a_refusal_and_an_end_are_errors_and_a_wrong_option_throws", async (t) => {
  const { control } = await startWorld(t);
  const { render, shows } = mount(t);
  render(h(List, { client: control, query: "Helth" }));
  await shows("UnknownComponent");
  render(h(List, { client: control, query: "Health" }));
  await shows("5 9 7");
  await control.call("component.drop", { name: "Health" });
  await shows("5 9 7 UnknownComponent");

  const fails = (props, message) => assert.throws(() => renderToString(h(List, props)), message);
  fails({ client: control, query: "Name", options: { limt: 1 } }, /no option "limt"/);
  fails({ client: Promise.resolve(control), query: "Name" }, /await connect/);
});

test("only_the_rows_that_changed_render_again_also_across_a_reconnect", async (t) => {
  const { address, write } = await startWorld(t);
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const rendered = new Set();
  const Item = memo(({ row: { data } }) => (rendered.add(data.Name), `${data.Health} `));
  const states = new Set();
  function Items() {
    const state = useQuery(client, "Name, Health");
    states.add(state);
    return state.rows.map((row) => h(Item, { key: row.entity, row }));
  }
  const { render, shows } = mount(t);
  render(h(Items));
  await shows("5 9 7 ");
  rendered.clear();
  states.clear();

  await write("anna", { Health: 5 });
  await write("bo", { Health: 1 });
  await shows("5 1 7 ");
  assert.deepEqual([[...rendered], states.size], [["bo"], 1]);

  relay.cut();
  await until(() => client.status === "reconnecting");
  await write("cleo", { Health: 2 });
  relay.restore();
  await shows("5 1 2 ");
  assert.deepEqual([[...rendered], states.size], [["bo", "cleo"], 2]);
});

test("ranked_rows_are_in_rank_order_and_keep_their_identity_as_they_move", async (t) => {
  const { control, write } = await startWorld(t);
  const { render, shows } = mount(t);
  const seen = [];
  const options = { order: [["Health", "desc"]], limit: 2 };
  render(h(List, { client: control, query: "Name", options, seen }));
  await shows("bo cleo");
  const [bo, cleo] = seen.at(-1).rows;
  await write("cleo", { Health: 10 });
  await shows("cleo bo");
  assert.ok(seen.at(-1).rows[0] === cleo && seen.at(-1).rows[1] === bo);
  await write("anna", { Health: 11 });
  await shows("anna cleo");
});

test("groups_and_resources_follow_the_world_and_keep_their_identity", async (t) => {
  const { control, write } = await startWorld(t);
  await control.call("resource.set", { name: "Position", value: { x: 1 } });
  const seen = [];
  const aggregate = { by: ["Team"], values: { all: ["sum", "Health"] } };
  const options = { aggregate, resources: ["Position"] };
  mount(t).render(h(List, { client: control, query: "Health", options, seen }));
  const group = (team) => seen.at(-1).groups.find(({ key }) => key[0] === team);
  await until(() => group("red")?.values.all === 14);
  const [blue, { resources }] = [group("blue"), seen.at(-1)];
  assert.deepEqual(resources, { Position: { x: 1, y: 0 } });

  await write("anna", { Health: 6 });
  await until(() => group("red").values.all === 15);
  assert.ok(group("blue") === blue && seen.at(-1).resources === resources);
  await control.call("resource.set", { name: "Position", value: { y: 2 } });
  await write("cleo", { Team: "red" });
  await until(() => !group("blue"));
  assert.deepEqual(seen.at(-1).resources, { Position: { x: 1, y: 2 } });
});

test("a_frame_that_comes_during_a_transition_is_not_shown_by_halves", async (t) => {
  const { control, write } = await startWorld(t);
  const { root, container, shows } = mount(t);
  const committed = [];
  new window.MutationObserver(() => committed.push(container.textContent)).observe(container, {
    subtree: true,
    childList: true,
    characterData: true,
  });
  let renders = 0;
  function Slow({ row, round }) {
    // Longer than React's time slice, so that it lets frames in between two of these.
    if (round) for (const endMs = performance.now() + 6; performance.now() < endMs;);
    if (round && renders++ === 0) {
      control.call("batch.set", { query: "Name", components: { Health: 1 } });
      write("anna", {});
    }
    return row.data.Health;
  }
  const Items = ({ round }) => [
    round,
    useQuery(control, "Health").rows.flatMap((row) =>
      [0, 1, 2].map((copy) => h(Slow, { key: `${row.entity} ${copy}`, row, round })),
    ),
  ];
  root.render(h(Items, { round: "" }));
  await shows("555999777");
  startTransition(() => root.render(h(Items, { round: "next " })));
  await shows("next 111111111");
  for (const text of committed) assert.match(text, /^(next )?(555999777|111111111|)$/);
});

test("a_hidden_component_lets_its_stream_go_and_catches_up_when_shown", async (t) => {
  const { control, write, streams } = await startWorld(t);
  const { render, shows } = mount(t);
  const list = h(List, { client: control, query: "Name" });
  render(h(Activity, { mode: "visible" }, list));
  await shows("anna bo cleo");
  render(h(Activity, { mode: "hidden" }, list));
  await until(async () => (await streams()) === 0);
  await control.call("entity.despawn", { entity: "bo" });
  await write("dan", {});
  render(h(Activity, { mode: "visible" }, list));
  await shows("anna cleo dan");
});

test("a_server_renders_it_as_loading_without_subscribing_and_the_page_takes_over", async (t) => {
  const { control, streams } = await startWorld(t);
  const page = h("p", null, h(List, { client: control, query: "Name" }));
  const container = document.createElement("div");
  container.innerHTML = renderToString(page);
  assert.deepEqual([container.innerHTML, await streams()], ["<p>loading</p>", 0]);

  const mismatches = [];
  const root = hydrateRoot(container, page, { onRecoverableError: (e) => mismatches.push(e) });
  t.after(() => root.unmount());
  await until(() => container.textContent === "anna bo cleo");
  assert.deepEqual(mismatches, []);
});
