// A world with every kind of component and type, and with names that trouble a generator.

export const AWKWARD = ['say "hi"', "*/ x /*", "back\\slash", "line\nbreak\u2028", "${x}`", "雪😀"];

const SCRIPT = `
  local ITEM = { type = "enum", values = { "swords", "potions" } }
  worldd.procedure("buy", { item = ITEM, count = { type = "u8", default = 1 } }, function() end)
  worldd.procedure("rest", {}, function() end)
  worldd.procedure("2nd.gift:to-all", {
    to = "entity", coins = "u64", constructor = { type = "bool", optional = true },
  }, function() end)
  worldd.input { x = "f32", fire = "bool" }`;

export const COMPONENTS = [
  { name: "Position", fields: { x: "f32", y: "f32" } },
  { name: "Place", fields: { lon: "f64", lat: "f64" } },
  { name: "Sprite", fields: { image: "string", frame: "u8" } },
  { name: "Health", type: "i32" },
  { name: "Speed", type: "f32" },
  { name: "Alive", type: "bool" },
  { name: "Gold", type: "u64" },
  { name: "Spot", type: "f32[3]" },
  { name: "Team", type: "enum", values: ["red", "blue"] },
  { name: "Mood", type: "enum", values: AWKWARD, default: AWKWARD[1] },
  { name: "Frozen" },
  { name: "Likes", relation: { many: true } },
  {
    name: "Stats",
    fields: { owner: "entity", notes: "json", seen: "i64[2]", heights: "u8[17]", on: "bool[2]" },
  },
  { name: "World", fields: { class: "i8", constructor: "string", ["__proto__"]: "i8" } },
  { name: "Record", fields: { length: "i8" } },
  { name: "Float", fields: { new: "f32" } },
  { name: "class", fields: { toString: "i8" } },
  { name: "Class", fields: { x: "i8" } },
  { name: "constructor", type: "i8" },
  // The words of the text form.
  ...["mut", "contains", "in", "not", "added", "within"].map((name) => ({ name, type: "i8" })),
  { name: "within_geo", relation: {} },
];

/** Has the entities 1 to 4. The ship and its child have nearly all, and the others little. */
export async function populate(client) {
  await client.call("system.load", { name: "rules", source: SCRIPT });
  const all = Object.fromEntries(
    COMPONENTS.filter(({ fields }) => fields).map(({ name }) => [name, {}]),
  );
  Object.assign(all, { Health: 9, Alive: true, Gold: 2n ** 63n, Spot: [1, 2, 3], Team: "red" });
  Object.assign(all, { Frozen: true, Mood: AWKWARD[3], constructor: 1 });
  for (const name of ["mut", "contains", "in", "not", "added", "within"]) all[name] = 1;
  for (const components of [
    { Name: "ship", ...all, Speed: NaN },
    { Name: 'a, (b] | "c\\', ...all, Speed: -Infinity, ChildOf: 1, Likes: [1], within_geo: 1 },
    { Name: "berg", Position: { x: 40 }, ChildOf: 2, Likes: [1, 2] },
    { Health: 1 },
  ]) {
    await client.call("entity.spawn", { components });
  }
  await client.call("resource.set", { name: "Gold", value: 5 });
  await client.call("world.step");
}
