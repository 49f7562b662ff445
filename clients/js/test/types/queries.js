// Queries for the world of world.js, on which the compiler and the daemon must agree.

import { seeded } from "../random.js";

const ODD = JSON.stringify('a, (b] | "c\\');
const repeat = (count, text, between = "") => Array(count).fill(text).join(between);

/** The daemon takes these, and each has rows. Where a slot is optional, some row lacks it. */
export const VALID = [
  "",
  " \t\r\n",
  "Position, ?Sprite",
  "\n  Position ,\r\n\t? Sprite\n",
  "Health, Speed, Alive, Gold, Spot, Team, Mood, Stats, ChildOf, Likes",
  "World, Record, Float, class, Class, constructor",
  "Name, Frozen, Frozen",
  "Name, mut Frozen",
  "?Frozen, ?Health, ?ChildOf, ?Likes",
  "mut Position, mut\nHealth, mut Sprite.frame",
  "Position.y, Sprite.image, Sprite.frame, Position.y",
  "?Position.x, ?Stats.notes, ?Stats.owner",
  "Name, +Position, !Frozen, ! Health",
  "exclusive, Health",
  "Name, Health < 10 | Frozen, (Position, Health >= 1 | !(Alive == false, +Team))",
  "Name,Health<10,Health>-5,Health!=3,Position.x<=1e3,Alive==true,Stats.owner==null",
  "Name, Health <-5 | Health <10",
  "Name, Health in [1, 9], Health not in[2], Health not\nin [], Gold != 5",
  `Name == ${ODD}, Position`,
  `Name in ["]", "\\\\", ${ODD}, "\\"]"], Position`,
  'Name contains "I", Name starts_with"s", Health',
  `@${ODD}, Name`,
  '@1 | @ "berg" | @ 2, Name',
  `Health <= @${ODD}.Health, Position.x == @1.Position.y, Name`,
  'ChildOf == @"ship" | ChildOf == @2 | ChildOf == 1, Name',
  `Likes("ship"), ChildOf( ${ODD} ) | ChildOf(@1) | ChildOf(2), Name`,
  `within(Position, 0, 0, 10), within( Spot , ${ODD}, 5 ), within(Spot, 1, 2, 3, 1), Name`,
  "within_geo(Place, 0, 0, 50000), within_geo(Place, @1, 1), within_geo(1), Name",
  "Name, added(Position), changed ( Name ), !Frozen",
  "Name, ChildOf -> (Position, ?ChildOf)",
  "Name, Likes -> (Name, Frozen), ?ChildOf <- (Health)",
  "Likes<-(Position.x,?ChildOf->(Name,Likes<-()))",
  'Health, ?ChildOf -> ( Name != ")" , (Frozen | Alive), Gold )',
  "mut, contains, in, not, added, within, within_geo",
  "mut mut, mut contains, mut in, mut not",
  "mut in [1], mut not in [2], mut == 1, in in [1], not not in [2], added == 1, within > 0, Name",
  "*",
  "*, Position.x, Frozen, ?Sprite, !Likes",
  "ChildOf -> (*, Name)",

  // The longest that the daemon takes.
  `Name, ${repeat(254, "Position.x", ",\n            ")}`,
  `Name, ${repeat(255, "Health >= 1", ", ")}`,
  `Name, ${repeat(255, "Health >= 1", " | ")}`,
  `Name, ${repeat(127, "(Frozen)", " | ")}`,
  `Name, ${repeat(60, "!(")}Frozen${repeat(60, ")")}`,
  `${repeat(8, "Name, ?ChildOf -> (")}Name, (Frozen | Name in ["a"])${repeat(8, ")")}`,
  `Health in [${repeat(20000, 9, ", ")}], Name`,
  `Name in [${repeat(1200, '"ship"', ", ")}], Health`,
  `Name != "${repeat(1100, '\\", ')}", Health`,

  {},
  { select: "*", with: ["Frozen"] },
  { select: ["Position", "Frozen", "Gold"], without: ["Likes"], exclusive: false },
  {
    select: {
      at: { read: "Position", fields: ["x"] },
      hp: { optional: "Health" },
      cold: { optional: "Frozen" },
      name: { write: "Name" },
    },
  },
  {
    select: {
      gone: { read: "Frozen" },
      up: { join: "ChildOf", query: "Name, Position.y" },
      fans: { join: "Likes", reverse: true, optional: true, query: { select: ["Name"] } },
      bare: { join: "ChildOf" },
      all: { cross: { select: { hp: { optional: "Health" } } } },
    },
  },
  {
    select: ["Name"],
    where: [
      ["Health", "<=", { of: "ship", path: "Health" }],
      ["Team", "in", ["red"]],
    ],
    filter: { any: ["Frozen", { not: ["Position.x", "<", 1] }, { xor: [{ is: 1 }, "Alive"] }] },
    related: { ChildOf: "ship" },
    added: ["Name"],
    within: { component: "Place", axes: ["lon", "lat"], center: [0, 0], radius: 1 },
  },
];

/** The daemon refuses these, and the compiler's message holds the second item. */
export const INVALID = [
  ["Positon, ?Sprite", "no component 'Positon'"],
  ["Position, ?Sprit", "no component 'Sprit'"],
  ["mut Helth", "no component 'Helth'"],
  ["Name, !Frozn", "no component 'Frozn'"],
  ["Name, toString", "no component 'toString'"],
  ["Position.z", "'Position' has no field 'z'"],
  ["Name.length", "'Name' has no field 'length'"],
  ["Spot.length", "'Spot' has no field 'length'"],
  ["Frozen | (Alive, Position.z < 1)", "'Position' has no field 'z'"],
  ['Name in ["]"], Helth < 1', "no component 'Helth'"],
  ["Health < @1.Helth", "no component 'Helth'"],
  ["Position < 1", "'Position' is a record; name a field"],
  ["Stats.notes == 1", "'Stats.notes' cannot be compared"],
  ["Frozen == true", "'Frozen' cannot be compared"],
  ["changed(Helth)", "no component 'Helth'"],
  ["!added(Health)", "added cannot stand after | or !"],
  ["within(Positon, 0, 0, 1)", "no component 'Positon'"],
  ["within(Health, 0, 0, 1)", "'Health' has no coordinates"],
  ["Health(1)", "'Health' is not a relation"],
  ["Health -> (Name)", "'Health' is not a relation"],
  ["ChildOf -> (Likes <- (Nam))", "no component 'Nam'"],
  ["ChildOf, ChildOf -> (Name)", "two slots are named 'ChildOf'"],
  ["Position, Position.x", "two slots are named 'Position'"],
  ["Position.x, ?Position.y", "two slots are named 'Position'"],
  ["Position Sprite", "expected a comma at 'Sprite'"],
  ["Health = 1", "expected a comma at '= 1'"],
  ["Position,", "expected a component at the end"],
  ["Team == red", "text goes in double quotes at 'red'"],
  ['Name == "ship', "expected a closing quote"],
  ["ChildOf -> (Name", "expected a comma or a closing parenthesis at the end"],
  [{ select: ["Position", "Sprit"] }, "no component 'Sprit'"],
  [{ select: ["Name"], wihtout: ["Frozen"] }, "a spec has no key 'wihtout'"],
  [{ select: { at: { read: "Position", fields: ["z"] } } }, "'Position' has no field 'z'"],
  [{ select: { up: { join: "ChildOf", query: "Nam" } } }, "no component 'Nam'"],
  [{ select: { all: { cross: { with: ["Frozn"] } } } }, "no component 'Frozn'"],
  [{ where: [["Sprite.fram", "<", 1]] }, "'Sprite' has no field 'fram'"],
  [{ where: [["Health", "<", { of: 1, path: "Helth" }]] }, "no component 'Helth'"],
  [{ filter: { any: ["Frozen", { not: "Aliv" }] } }, "no component 'Aliv'"],
  [{ related: { Health: 1 } }, "'Health' is not a relation"],
  [{ within: { component: "Place", axes: ["x"], min: [0], max: [1] } }, "'Place' has no field 'x'"],
];

const SLOTS = ["Name", "Position", "Position.x", "Sprite.frame", "Health", "Frozen", "mut", "in"];
const TESTS = [
  ["Frozen"],
  ["+", "Alive"],
  ["Health", "<", "-1"],
  ["Health", ">=", "@1.Health"],
  ["mut", "in", "[", "1", ",", "2", "]"],
  ["Name", "not", "in", "[", ODD, "]"],
  ["Name", "contains", '")"'],
  ["@", ODD],
  ["Likes", "(", "1", ")"],
  ["within", "(", "Position", ",", ODD, ",", "50", ")"],
];

/** Texts made from the grammar, with white space at random. Not every one is valid. */
export function randomQueries(count, seed) {
  const random = seeded(seed);
  const pick = (list) => list[random(list.length)];
  const some = (between, make) =>
    Array.from({ length: 1 + random(3) }, make).flatMap((item, at) =>
      at ? [between, ...item] : item,
    );
  const any = (depth) => some("|", () => test(depth));
  const test = (depth) => {
    const kind = random(depth ? 6 : 1);
    if (kind === 1) return ["!", ...test(depth - 1)];
    return kind === 2 ? ["(", ...some(",", () => any(depth - 1)), ")"] : pick(TESTS);
  };
  const term = (depth) => {
    const kind = random(depth ? 5 : 4);
    if (kind < 3) return [pick(["", "?", "mut"]), pick(SLOTS)];
    if (kind === 3) return any(2);
    const query = some(",", () => term(depth - 1));
    return [pick(["", "?"]), pick(["ChildOf", "Likes"]), pick(["->", "<-"]), "(", ...query, ")"];
  };
  const space = () => pick(["", "", " ", " ", "\n  ", "\t"]);
  const join = (text, token) =>
    text + (space() || (/\w$/.test(text) && /^\w/.test(token) ? " " : "")) + token;
  return Array.from({ length: count }, () => some(",", () => term(2)).reduce(join, ""));
}
