// The script's flying and the page's queries, against a brute-force computation.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as queries from "../page/queries.mjs";
import { FLIGHTS, km, nearestFive, ROOT, saveFiles, startTwin } from "./support.js";

const FLIGHT = "Flight, Place, Course";
const KM_PER_SECOND = 0.25;
const LIVE = { frame() {}, ended: assert.fail };

const assertNear = (actual, expected, margin) =>
  assert.ok(Math.abs(actual - expected) <= margin, `${actual} is not ${expected}`);

/** Checks each aircraft's steps, and gives the landings as "FROM-TO". */
async function flyAndCheck(twin, steps, seconds) {
  const airports = new Map((await twin.all("Airport, Place, ?Routes")).map((a) => [a.entity, a]));
  const stepKm = seconds * KM_PER_SECOND;
  const landings = new Set();
  let before = await twin.all(FLIGHT);
  for (let step = 0; step < steps; step++) {
    await twin.step(seconds);
    const after = await twin.all(FLIGHT);
    after.forEach(({ Flight, Place, Course }, index) => {
      const was = before[index];
      const [from, to] = [airports.get(was.Flight.from), airports.get(was.Flight.to)];
      // Only along a great circle does the whole of a step bring the goal nearer.
      assertNear(km(was.Place, Place), Math.min(stepKm, was.Course.km), 0.01);
      assertNear(km(Place, to.Place), Math.max(was.Course.km - stepKm, 0), 0.01);
      assertNear(Course.km, km(Place, airports.get(Flight.to).Place), 0.01);
      assert.ok(Math.abs(Place.lon) <= 180);
      assert.equal(Flight.country, airports.get(Flight.to).Airport.country);
      if (was.Course.km > stepKm) return assert.deepEqual(Flight, was.Flight);
      assert.equal(Flight.from, to.entity);
      assert.ok((to.Routes ?? [from.entity]).includes(Flight.to));
      landings.add(`${from.Airport.code}-${to.Airport.code}`);
    });
    before = after;
  }
  return [...landings].sort();
}

test("aircraft_fly_great_circles_over_poles_and_the_date_line_and_turn_at_dead_ends", async (t) => {
  const airports = `\
1,North,,A,NOR,,90,0\n2,South,,B,SOU,,-90,0
3,East,,A,EAS,,60,175\n4,West,,B,WES,,55,-170
5,Here,,A,HER,,80,10\n6,Over,,B,OVE,,80,-170
7,Zero,,A,ZER,,0,0\n8,Opposite,,B,OPP,,0,180
9,Door,,A,DOO,,5,5\n10,Next door,,B,NEX,,5,5`;
  const routes = "W,,NOR,,SOU,\nW,,EAS,,WES,\nW,,HER,,OVE,\nW,,ZER,,OPP,\nW,,DOO,,NEX,";
  const twin = await startTwin(t, saveFiles(t, airports, routes));
  assert.equal(
    (await flyAndCheck(twin, 60, 3000)).join(" "),
    "DOO-NEX EAS-WES HER-OVE NEX-DOO NOR-SOU OPP-ZER OVE-HER SOU-NOR WES-EAS ZER-OPP",
  );
});

test("flights_go_with_their_airport_and_the_others_fly_on", async (t) => {
  const airports =
    "1,One,,A,ONE,,0,0\n2,Two,,A,TWO,,0,50\n3,Three,,A,THR,,50,0\n4,Four,,A,FOU,,9,9";
  const twin = await startTwin(t, saveFiles(t, airports, "W,,ONE,,TWO,\nW,,THR,,FOU,"));
  await twin.world.call("batch.despawn", { query: 'Airport.code == "TWO"' });
  await twin.step(1);
  assert.equal((await twin.all(FLIGHT)).length, 1);
  await flyAndCheck(twin, 2, 1);
});

/** Counts the edges that a ray to the east crosses. */
function isInRing(ring, { lon, lat }) {
  const crossed = ring.filter(([x, y], index) => {
    const [nextX, nextY] = ring[(index + 1) % ring.length];
    return y > lat !== nextY > lat && lon < x + ((lat - y) / (nextY - y)) * (nextX - x);
  });
  return crossed.length % 2 === 1;
}

test("the_invented_twin", async (t) => {
  const twin = await startTwin(t);
  const { world } = twin;
  const airports = await twin.all("Airport, Place");

  await t.test("aircraft_keep_to_the_routes", async () => {
    assert.ok((await flyAndCheck(twin, 10, 2000)).length > 100);
  });

  await t.test("nearest_airports_alerts_and_figures_are_those_of_brute_force", async () => {
    const halfway = airports.find(({ Airport }) => Airport.code === "HWA");
    const [atlantic, dateLine, arctic] = queries.FENCES;
    const tests = new Map([
      [atlantic, (place) => isInRing(atlantic.region.polygon[0], place)],
      [dateLine, ({ lon, lat }) => Math.abs(lon) >= 172 && lat >= -30 && lat <= 58],
      [arctic, ({ lat }) => lat >= 75],
      [queries.ball("Ball", halfway.entity, 900e3), (place) => km(place, halfway.Place) <= 900],
    ]);
    let before = await twin.all(FLIGHT);
    const alerts = [];
    const kinds = new Set();
    const hear = ({ fence, flight, entered }) => alerts.push([fence.title, entered, flight].join());
    const fences = [...tests.keys()].map((fence) => queries.watchFence(world, fence, LIVE, hear));
    const followed = (flights) => flights.filter((_, index) => index % 5 === 0);
    const nearest = followed(before).map(({ entity }) => queries.watchNearest(world, entity, LIVE));
    const countries = queries.watchCountries(world, LIVE);
    await Promise.all([...fences, ...nearest, countries].map(({ ready }) => ready));

    for (let step = 0; step < 15; step++) {
      await twin.step(1500);
      const flights = await twin.all(FLIGHT);
      followed(flights).forEach(({ Place }, index) => {
        const expected = nearestFive(airports, Place).map(({ entity }) => entity);
        assert.deepEqual(nearest[index].mirror.order, expected);
      });

      const crossings = [];
      flights.forEach(({ entity, Place }, index) => {
        for (const [{ title }, holds] of tests) {
          if (holds(Place) === holds(before[index].Place)) continue;
          crossings.push([title, holds(Place), entity].join());
          kinds.add([title, holds(Place)].join());
        }
      });
      assert.deepEqual(alerts.splice(0).sort(), crossings.sort());

      const bound = new Set(flights.map(({ Flight }) => Flight.country));
      assert.equal(countries.groups.size, bound.size);
      for (const country of bound) {
        const kms = flights.filter((f) => f.Flight.country === country).map((f) => f.Course.km);
        const values = countries.groups.get(country);
        assert.equal(values.flights, kms.length);
        assertNear(values.meanKm, kms.reduce((a, b) => a + b) / kms.length, 0.5);
        assertNear(values.nextKm, Math.min(...kms), 0.5);
      }
      before = flights;
    }
    assert.equal(kinds.size, 2 * tests.size, "each fence was entered and left");
  });

  await t.test("a_search_finds_parts_of_names_in_any_case_and_whole_codes", async () => {
    const find = async (text) =>
      (await queries.search(world, text)).map(({ data }) => data.Airport.code).join();
    assert.equal(await find("GROSSW"), "GWS");
    assert.equal(await find("umeh"), "PLB");
    assert.equal(await find("hwa"), "HWA");
    assert.equal(await find('"old'), "HGD");
    assert.equal(await find("gate"), "SQG,MSG");
    assert.equal(await find("nowhere"), "");
  });

  await t.test("the_manual_shows_the_code_that_runs_and_what_its_commands_print", () => {
    const page = readFileSync(join(ROOT, "docs/flights.md"), "utf8");
    const unindent = (text) => text.replace(/^ +/gm, "");
    const excerpts = [...page.matchAll(/^```\w+ (\S+)\n(.*?)^```$/gms)];
    const commands = [...page.matchAll(/^\$ build\/worldctl (.*)\n((?:[^$`].*\n)*)/gm)];
    assert.ok(excerpts.length > 0 && commands.length > 0);
    for (const [, file, code] of excerpts) {
      const source = readFileSync(join(FLIGHTS, file), "utf8");
      assert.ok(unindent(source).includes(unindent(code)), `${file} lacks:\n${code}`);
    }
    const worldctl = process.env.WORLDCTL ?? join(ROOT, "build/worldctl");
    const env = { ...process.env, WORLDD_SERVER: twin.address };
    for (const [, command, output] of commands) {
      assert.equal(`${execSync(`'${worldctl}' ${command}`, { env })}`, output);
    }
  });
});
