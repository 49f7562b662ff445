// The modules that need neither a page nor a daemon.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "./support.js";

const { readSchema } = await load("world/schema.ts");
const { complete } = await load("query/complete.ts");
const { faultAt } = await load("query/tokens.ts");
const { membership, regionsOf, slotsOf, withColumns } = await load("query/query.ts");
const { keyMeasures, sorted } = await load("aggregate/aggregate.ts");
const { scaleOf } = await load("aggregate/Bars.tsx");
const { parseEntity, parseValue } = await load("entity/values.ts");
const { planesOf } = await load("map/planes.ts");
const { outlineOf } = await load("map/outline.ts");
const { cameraText, moved, parseCamera, toWorld } = await load("map/camera.ts");
const { argsOf, partAt, partsOf, readProcedure } = await load("procedure/arguments.ts");
const { bytes, range, stopwatch } = await load("format.ts");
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
  assert.deepEqual(completed("Stats.mood == ^"), [
    'Stats.mood == "calm"',
    'Stats.mood == "cross"',
    "Stats.mood == @",
  ]);
  assert.deepEqual(completed('Stats.mood != "cr^, Frozen'), ['Stats.mood != "cross", Frozen']);
  assert.deepEqual(completed("ch^"), ["ChildOf", "changed("]);
  assert.deepEqual(completed("changed(ch^"), ["changed(ChildOf"]);
  assert.deepEqual(completed("ChildOf -> (vel^"), ["ChildOf -> (Velocity"]);
  assert.deepEqual(completed("within(Position, 0, ^"), []);
  assert.deepEqual(completed('ChildOf("pos^'), []);
});

/** The suggestions at the end of a query. */
const offered = (query) =>
  complete(query, query.length, schema).suggestions.map(({ text }) => text);

test("completion knows alternatives, groups, operators and fields", () => {
  assert.deepEqual(offered("Frozen | wi"), ["within(", "within_geo("]);
  assert.deepEqual(offered("!(Frozen, ch"), ["ChildOf"]);
  assert.deepEqual(offered("within_geo("), ["Place"]);
  assert.deepEqual(offered("within("), ["Velocity", "Position"]);
  assert.deepEqual(offered("within(Position, "), ["@"]);
  assert.deepEqual(offered("Stats.mood "), ["== ", "!= ", "in [", "not in ["]);
  assert.deepEqual(offered("Stats.mood not "), ["in ["]);
  assert.deepEqual(offered('Stats.mood not in ["calm", "cr'), ['"cross"']);
  assert.deepEqual(offered("Stats.hp < 3"), []);
  assert.deepEqual(offered("Stats.hp < 3 "), ["| "]);
  assert.deepEqual(offered('Stats.hp < @"a".Stats.ma'), ["Stats.mana"]);
  assert.deepEqual(offered("?Transform."), ["Transform.translation"]);
  assert.deepEqual(offered("Frozen | Transform."), []);
  assert.deepEqual(offered('{"select": ['), []);
});

test("completion asks for names where an entity stands", () => {
  const name = (query) => complete(query, query.length, schema).name;
  assert.deepEqual(name("Frozen | @sh"), { sign: "@", prefix: "sh" });
  assert.deepEqual(name('Stats.hp < @"a\\"b'), { sign: "@", prefix: 'a"b' });
  assert.deepEqual(name('within(Position, "sh'), { sign: "", prefix: "sh" });
  for (const query of ['@"ship"', "@7", 'Stats.mood == "c']) assert.equal(name(query), undefined);
  assert.equal(complete('@"sh, Stats.mood == "calm"', 4, schema).end, 4);
});

test("a slot of some fields has those alone", () => {
  assert.deepEqual(Object.fromEntries(slotsOf("Stats.mana, Place, Stats.hp, Position.x > 1")), {
    Stats: { component: "Stats", fields: ["mana", "hp"] },
    Place: { component: "Place", fields: undefined },
  });
  assert.equal(slotsOf("Stats.hp, *").size, 0);
});

test("regions are found wherever they stand, and known for negated", () => {
  const found = (query) => regionsOf(query).map(({ within, negated }) => [within.radius, negated]);
  const ball = (radius) => `within(Position, 0, 0, ${radius})`;
  const text = `!${ball(1)} | ${ball(2)}, !(Frozen, ${ball(3)} | !${ball(4)}), Name == "${ball(9)}"`;
  assert.deepEqual(found(text), [
    [1, true],
    [2, false],
    [3, true],
    [4, false],
  ]);
  const within = (radius) => ({ within: { radius } });
  const filter = { any: [within(2), { not: { none: [within(3)] } }, { not: within(4) }] };
  const select = { up: { join: "ChildOf", query: ball(5) } };
  assert.deepEqual(found({ ...within(1), filter, select }), [
    [1, false],
    [2, false],
    [3, false],
    [4, true],
    [5, false],
  ]);
  assert.deepEqual(regionsOf('within_geo(Place, @"a, b", 5e3)')[0].within, {
    component: "Place",
    around: "a, b",
    radius: 5000,
    geo: true,
  });
  for (const broken of [{ within: 1, filter: { any: 2 }, select: { a: null } }, "within", ")("])
    assert.deepEqual(regionsOf(broken), []);
});

test("groups sort by their type's order, with none last either way", () => {
  function order(type, keys, sign) {
    const [key] = keyMeasures(["C"], readSchema([{ name: "C", ...type }]));
    const groups = keys.map((part) => ({ key: [part] }));
    return sorted(groups, [key], key, sign).map(key.of);
  }
  const [big, bigger] = ["9007199254740992", "9007199254740993"];
  assert.deepEqual(order({ type: "i64" }, [null, bigger, big, "-1"], 1), ["-1", big, bigger, null]);
  assert.deepEqual(order({ type: "f32" }, [null, 2, "Infinity"], -1), ["Infinity", 2, null]);
  assert.deepEqual(order({ type: "enum", values: ["z", "a"] }, ["a", "z"], 1), ["z", "a"]);
});

test("a chart's axis has round ticks, and 0 among them", () => {
  const scale = (base, ...values) => scaleOf(values, { of: (it) => it, type: { base } });
  assert.deepEqual(scale("u32", 1, 2).ticks, [0, 1, 2]);
  assert.deepEqual(scale("f64", -30, 120, null, "NaN", "Infinity").ticks, [-50, 0, 50, 100, 150]);
  assert.deepEqual(scale("u32").ticks, [0, 1]);
  assert.equal(scale("f64", -1.7e308, 1.7e308).percent(0), 50);
});

test("an error's column counts characters, not UTF-16 units", () => {
  assert.deepEqual(faultAt('Name == "🙂", Nope', 14), [14, 18]);
  assert.deepEqual(faultAt("Position,", 10), [9, 10]);
});

test("the map's filter keeps a query's matches and drops its values", () => {
  const filter = (query) => membership(query, "Position");
  assert.equal(filter("mut Position, Stats, ?Place, !Frozen"), "+Position, +Stats, !Frozen");
  assert.equal(filter('*, Name == "a, b", Stats.hp <-3'), 'Name == "a, b", Stats.hp <-3');
  assert.equal(filter("Stats.hp, mut Stats.mana, ?Place.lon, @7"), "+Stats, @7");
  assert.equal(filter('!(Stats, Place) | @"a b"'), '!(Stats, Place) | @"a b"');
  const join = { join: "ChildOf", query: "Stats" };
  assert.deepEqual(
    filter({
      select: { a: { read: "Stats" }, b: { optional: "Place" }, join },
      without: ["Frozen"],
    }),
    { select: { join }, with: ["Stats"], without: ["Frozen"] },
  );
  for (const spec of [{}, { select: "*" }, { select: ["Position"] }, { changed: ["Stats"] }])
    assert.equal(filter(spec), null);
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
  assert.equal(shown("!(Stats.hp < 3) | Place"), "!(Stats.hp < 3) | Place, ?Stats, ?Place");
  assert.deepEqual(shown({ filter: ["Stats.hp", "<", 3], without: ["Place"] }).select, {
    Stats: { optional: "Stats" },
  });
  for (const query of [
    "Stats.hp",
    "Place, Stats.hp < 3",
    "*",
    "+Stats, exclusive",
    "ChildOf -> (Stats)",
  ])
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

test("on a globe, zooming keeps the place under the pointer, past the date line too", () => {
  const size = { width: 800, height: 400 };
  const before = { x: 179, y: 70, height: 10, geo: true };
  const [lon, lat] = toWorld(before, size, [700, 50]);
  const after = toWorld(moved(before, size, [700, 50], [700, 50], 4), size, [700, 50]);
  assert.deepEqual(
    after.map((it) => it.toFixed(6)),
    [lon - 360, lat].map((it) => it.toFixed(6)),
  );
});

test("a circle too large for doubles still has few points", () => {
  const within = { component: "Position", center: [1e300, 0], radius: 1e308 };
  const { rings } = outlineOf(within, planesOf(schema)[0], undefined, () => false);
  assert(rings[0].length < 6000);
});

test("sizes round to the next unit", () => {
  assert.deepEqual([0, 999, 1500, 999_999].map(bytes), ["0 B", "999 B", "1.5 kB", "1 MB"]);
});

test("a world's time reads like a stopwatch", () => {
  const times = [0, 59.999, 600, 3723.5, 86_400 * 2 + 5, 1e300];
  const texts = ["0:00.00", "1:00.00", "10:00.00", "1:02:03.50", "2 d 0:00:05.00", "1.00e+300 s"];
  assert.deepEqual(times.map(stopwatch), texts);
});

test("a call leaves out untouched defaults, and an error's path finds its input", () => {
  const procedure = readProcedure({
    name: "aim",
    args: {
      at: { type: "f32[2]", default: [1, 2] },
      attack: { type: "enum", values: ["bite"], default: "bite" },
      constructor: { type: "json", default: null },
    },
  });
  const [[, y], [attack]] = procedure.args.map(partsOf);
  assert.deepEqual(argsOf(procedure, new Map()).args, {});
  const typed = new Map().set(y.key, "5").set(attack.key, "no longer a value");
  assert.deepEqual(argsOf(procedure, typed).args, { at: [1, 5] });

  const paths = ["args.at", "args.at[1]", "args.attack", "args.constructor.a", "args.ate", "name"];
  assert.deepEqual(
    paths.map((path) => partAt(procedure, path)?.label),
    ["at[0]", "at[1]", "attack", "constructor", undefined, undefined],
  );
});
