// A file gives what the clean one does, or a message with the cause and the line.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { readNetwork } from "../openflights.mjs";
import { FLIGHTS, saveFiles } from "./support.js";

const AIRPORTS = `\
1,"Nørdlys ""Old"" Field","Lys, Upper","Borealia","NLY","ENLY",69.4,20.3,12,1,"E",\\N,"airport","x"
2,"Second Sunday",\\N,"Isles",\\N,"NSSY",-16.9,-179.7,0,\\N,\\N,\\N,"airport","x"
7,"Pole","","Austrel","POL",\\N,-90,0,9300,12,"U",\\N,"airport","x"
`;
const ROUTES = `\
WD,1,NLY,1,NSSY,2,,0,320
WD,\\N,NSSY,\\N,POL,\\N,Y,0,320 738
`;
// prettier-ignore
const CLEAN = {
  airports: [
    { code: "NLY", title: 'Nørdlys "Old" Field', city: "Lys, Upper", country: "Borealia",
      lat: 69.4, lon: 20.3 },
    { code: "NSSY", title: "Second Sunday", city: "", country: "Isles", lat: -16.9, lon: -179.7 },
    { code: "POL", title: "Pole", city: "", country: "Austrel", lat: -90, lon: 0 },
  ],
  routes: [{ from: 0, to: 1 }, { from: 1, to: 2 }],
  warnings: [],
};

const read = (t, airports, routes) => readNetwork(...saveFiles(t, airports, routes));
const separate = (text, separator) => text.replace(/,(?! )/g, separator);

for (const [way, save] of Object.entries({
  as_openflights_does: (text) => text,
  with_a_byte_order_mark: (text) => `\uFEFF${text}`,
  with_crlf: (text) => text.replaceAll("\n", "\r\n"),
  with_mixed_line_ends: (text) => text.replace("\n", "\r\n").trimEnd(),
  with_blank_lines: (text) => `\n${text.replaceAll("\n", "\n  \n,,,\n")}`,
  with_spaces_after_commas: (text) => separate(text, ", "),
  with_empty_columns_at_the_end: (text) => text.replaceAll("\n", ",,\n"),
  with_tabs_in_utf16: (text) => Buffer.from(`\uFEFF${separate(text, "\t")}`, "utf16le"),
  with_semicolons_and_decimal_commas: (text) => separate(text, ";").replaceAll(".", ","),
})) {
  test(`files_may_be_saved_${way}`, (t) => {
    assert.deepEqual(read(t, save(AIRPORTS), save(ROUTES)), CLEAN);
  });
}

test("headers_are_passed_over", (t) => {
  const airports = `Airport ID,Name,City,Country,IATA,ICAO,Latitude,Longitude\n${AIRPORTS}`;
  const routes = `Airline,ID,Source airport,ID,Destination airport,ID\n${ROUTES}`;
  assert.deepEqual(read(t, airports, routes), CLEAN);
});

test("a_route_goes_by_its_codes_and_ids_settle_the_rest", (t) => {
  const airports = `${AIRPORTS}8,New Pole,,Austrel,POL,,-89,0\n`;
  const { routes } = read(t, airports, "W,1,nly,2,POL,7\nW,1,OLD,2,POL,8\n");
  assert.deepEqual(routes.map(Object.values).join(" "), "0,2 1,3");
});

test("routes_that_cannot_be_flown_are_left_out_with_a_warning", (t) => {
  const more = "\nWD,1,NLY,1,XXX,\\N,,0,\nWD,1,NLY,1,NLY,1,,0,\nWD,1,\\N,\\N,POL,7,,0,\n";
  const { routes, warnings } = read(t, AIRPORTS, ROUTES + more);
  assert.deepEqual(routes, CLEAN.routes);
  assert.match(warnings.join(), /routes.dat: left out 3 of 5 routes; .*line 4 .* airport 'XXX'$/);
});

test("a_bad_file_is_refused_with_the_cause_and_the_line", (t) => {
  const edit = (from, to) => AIRPORTS.replace(from, to);
  for (const [airports, routes, message] of [
    [ROUTES, AIRPORTS, /airports.dat, line 1: this file has routes; give airports first/],
    [AIRPORTS, AIRPORTS, /routes.dat, line 1: this file has airports/],
    ["\n", ROUTES, /airports.dat has no airports/],
    [AIRPORTS, "", /routes.dat has no routes/],
    [AIRPORTS, "W,1,AAA,50,BBB,51", /no route to fly: line 1 names the unknown airport 'AAA'/],
    [AIRPORTS, `${ROUTES}\r\nWD,1,NLY`, /line 4: expected 6 to 9 columns, and found 3/],
    [edit("-90", "-91"), ROUTES, /line 3: the latitude '-91' is not a number from -90 to 90/],
    [edit("-179.7", "\\N"), ROUTES, /line 2: the longitude '' is not a number/],
    [edit("-179.7", "\x1b[2J"), ROUTES, /line 2: the longitude '\\x1B\[2J' is not/],
    [edit("69.4,20.3", "69,4,20,3"), ROUTES, /line 1: more than 14 columns; put quotes/],
    [edit('Sunday"', "Sunday"), ROUTES, /line 2: a quote is stray or not closed/],
    [edit("\n7,", "\n\n1,"), ROUTES, /line 4: the id '1' is on line 1 too/],
    [Buffer.from(AIRPORTS, "latin1"), ROUTES, /line 1: this is not UTF-8 text/],
  ]) {
    assert.throws(() => read(t, airports, routes), message);
  }
});

test("the_command_stops_at_bad_input_with_the_reason", () => {
  for (const [args, message] of [
    [["nowhere.dat", "nowhere.dat"], /^error: cannot read nowhere.dat: ENOENT[^\n]*\n$/],
    [["airports.dat"], /^error: give two files: airports, then routes\nusage:/],
    [["--aircraft", "many"], /^error: --aircraft must be a whole number from 1 to 5000\n$/],
  ]) {
    const { status, stderr } = spawnSync(process.execPath, [join(FLIGHTS, "main.mjs"), ...args]);
    assert.equal(status, 2);
    assert.match(`${stderr}`, message);
  }
});
