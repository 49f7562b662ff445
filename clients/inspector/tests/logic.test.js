// The modules that need neither a page nor a daemon.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

async function load(path) {
  const entryPoints = [fileURLToPath(new URL(`../src/${path}`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

const { readSchema } = await load("world/schema.ts");
const { complete } = await load("query/complete.ts");
const { faultAt, membership, withColumns } = await load("query/tokens.ts");
const { parseEntity, parseValue } = await load("entity/values.ts");
const { planesOf } = await load("map/planes.ts");
const { cameraText, moved, parseCamera, toWorld } = await load("map/camera.ts");
const { bytes, range } = await load("format.ts");
const { definitionOf } = await load("create/definition.ts");

const schema = readSchema([
  {
    name: "Stats",
    fields: { hp: "i32", mana: "i32", mood: { type: "enum", values: ["calm", "cross"] } },
  },
  { name: "Velocity", type: "f32[3]" },
  { name: "Position", fields: { x: "f32", y: { type: "f32", default: 1 } } },
  { name: "Place", fields: { lat: "f64", lon: "f64" } },
  { name: "Transform", fields: { translation: "f32[2]" } },
  { name: "Frozen" },
  { name: "ChildOf", relation: {} },
]);

/** What accepting each suggestion makes of a query whose caret is written as ^. */
function completed(marked) {
  const query = marked.replace("^", "");
  const { start, end, suggestions } = complete(query, marked.indexOf("^"), schema);
  return suggestions.map(({ text }) => query.slice(0, start) + text + query.slice(end));
}

test("completion offers what may stand at the caret", () => {
  assert.deepEqual(completed("pos^"), ["Position"]);
  assert.deepEqual(completed("!fro^zn, Stats"), ["!Frozen, Stats"]);
  assert.deepEqual(completed("Stats.m^"), ["Stats.mana", "Stats.mood"]);
  assert.deepEqual(completed("Stats.mood == ^"), ['Stats.mood == "calm"', 'Stats.mood == "cross"']);
  assert.deepEqual(completed('Stats.mood != "cr^, Frozen'), ['Stats.mood != "cross", Frozen']);
  assert.deepEqual(completed("ch^"), ["ChildOf", "changed("]);
  assert.deepEqual(completed("changed(ch^"), ["changed(ChildOf"]);
  assert.deepEqual(completed("ChildOf -> (vel^"), ["ChildOf -> (Velocity"]);
  assert.deepEqual(completed("within(Position, ^"), []);
  assert.deepEqual(completed('ChildOf("pos^'), []);
});

test("an error's column counts characters, not UTF-16 units", () => {
  assert.deepEqual(faultAt('Name == "🙂", Nope', 14), [14, 18]);
  assert.deepEqual(faultAt("Position,", 10), [9, 10]);
});

test("the map's filter keeps a query's matches and drops its values", () => {
  const filter = (query) => membership(query, "Position");
  assert.equal(filter("mut Position, Stats, ?Place, !Frozen"), "+Position, +Stats, ! Frozen");
  assert.equal(filter('*, Name == "a, b", Stats.hp <-3'), 'Name == "a, b", Stats.hp < -3');
  assert.equal(filter("Position, ?Stats, exclusive"), "Position, ?Stats, exclusive");
  for (const query of ["", "*", "Position, ?Stats", "changed(Stats)"])
    assert.equal(filter(query), null);
});

test("typed text becomes a value without loss, or is refused", () => {
  assert.equal(parseValue("18446744073709551615", { base: "u64" }), "18446744073709551615");
  assert.equal(parseValue(" -1.5e3 ", { base: "f32" }), -1500);
  assert.equal(parseValue("NaN", { base: "f64" }), "NaN");
  assert.equal(parseValue(" 7 ", { base: "string" }), " 7 ");
  assert.deepEqual(parseValue("[1, 2,3]", { base: "u8", length: 3 }), [1, 2, 3]);
  for (const text of ["", "0x10", "1,5", "NaN"]) {
    assert.throws(() => parseValue(text, { base: "i32" }), /is not a number/);
  }
  assert.throws(() => parseValue("1e999", { base: "f64" }), /too large for f64/);
  assert.throws(() => parseValue("[1e999]", { base: "json" }), /too large/);
  assert.deepEqual(["12", '"12"', "ship", " "].map(parseEntity), [12, "12", "ship", null]);
});

test("a json number that a double would round is refused", () => {
  const parse = (text) => parseValue(text, { base: "json" });
  assert.throws(() => parse('{"id": 9007199254740993}'), /would be rounded to 9007199254740992/);
  assert.deepEqual(parse('["9007199254740993", 9007199254740992, 0.1, 1e30]'), [
    "9007199254740993",
    2 ** 53,
    0.1,
    1e30,
  ]);
});

test("a query that only filters brings what it speaks of", () => {
  const shown = (query) => withColumns(query, schema);
  assert.equal(shown("Stats.hp < 3, Stats.mana > 1"), "Stats.hp < 3, Stats.mana > 1, ?Stats");
  assert.equal(shown("Frozen, !Stats, +Place"), "Frozen, !Stats, +Place, ?Place");
  for (const query of ["Place, Stats.hp < 3", "*", "+Stats, exclusive", "ChildOf -> (Stats)"])
    assert.equal(shown(query), query);
});

test("the form defines each kind of component", () => {
  const field = (name, type = "u8") => ({ name, type, values: "a, b," });
  const define = (kind, ...fields) => definitionOf({ name: "C ", kind, fields, single: fields[0] });
  assert.deepEqual(define("marker"), { name: "C" });
  assert.deepEqual(define("many"), { name: "C", relation: { many: true } });
  assert.deepEqual(define("single", field("", "enum")), {
    name: "C",
    type: "enum",
    values: ["a", "b"],
  });
  assert.deepEqual(define("record", field("x"), field("")), {
    name: "C",
    fields: { x: { type: "u8" } },
  });
  assert.throws(() => define("record", field("x"), field("x ")), /two fields "x"/);
  assert.throws(() => define("record", field("")), /name a field/);
});

test("the ends of a scale can be told apart", () => {
  assert.deepEqual(range(2015, 2024), ["2015", "2024"]);
  assert.deepEqual(range(51.50012345, 51.50098765), ["51.500123", "51.500988"]);
  assert.deepEqual(range(-0.123456, 87.6543), ["-0.123", "87.7"]);
  assert.deepEqual(range(0, 0), ["0", "0"]);
});

test("any two numbers are coordinates, and a position comes first", () => {
  const planes = planesOf(schema);
  assert.deepEqual(
    planes.map(({ id }) => id),
    [
      "Position x y",
      "Place lon lat",
      "Transform.translation x y",
      "Velocity x y",
      "Velocity x z",
      "Velocity z y",
      "Stats hp mana",
    ],
  );
  const read = (index, value) => [0, 1].map((axis) => planes[index].read(value, axis));
  assert.deepEqual(read(1, { lat: 51, lon: 4 }), [4, 51]);
  assert.deepEqual(read(2, { translation: [5, 6] }), [5, 6]);
  assert.deepEqual(read(4, [1, 2, "NaN"]), [1, NaN]);
});

test("zooming keeps the place under the pointer, and a bad address gives no camera", () => {
  const size = { width: 800, height: 400 };
  const camera = moved({ x: 10, y: 20, height: 100 }, size, [600, 100], [600, 100], 4);
  assert.deepEqual(toWorld(camera, size, [600, 100]), [60, 45]);
  assert.equal(cameraText(camera), "47.5,38.75,25");
  for (const text of ["", "1,2", "1,2,0", "a,b,c", "1,2,Infinity"])
    assert.equal(parseCamera(text), null);
});

test("sizes round to the next unit", () => {
  assert.deepEqual([0, 999, 1500, 999_999].map(bytes), ["0 B", "999 B", "1.5 kB", "1 MB"]);
});
