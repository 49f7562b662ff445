// A query's regions on the map, and maps of the globe.

import assert from "node:assert/strict";
import { hash, label, mapOf, scenario, text } from "./scenario.js";
import { becomes, load } from "./support.js";

const PLACE = { name: "Place", fields: { lon: "f64", lat: "f64" } };

/** Which of the places, where there must be no dot and no line, are tinted: "#" or ".". */
const tints = (page, places) => async () => {
  const colors = await Promise.all(places.map(([x, y]) => mapOf(page).colorAt(x, y)()));
  return colors.map(([red, green]) => (red > green ? "#" : ".")).join("");
};

const square = (from, to) => [
  [from, from],
  [to, from],
  [to, to],
  [from, to],
];

scenario("regions are drawn, and follow their entities", async ({ daemon, open }) => {
  const query = 'within(Position, "turret", 8) | within(Position, -30, -30, 8)';
  const page = await open({ view: "map", at: "0,0,100", query });
  const balls = tints(page, [
    [24, 14],
    [27, 17],
    [-27, -27],
    [-47, 3],
  ]);
  await becomes(balls, "#.#.");
  // Its dot is now out of view, and a part of its circle is not.
  await page.setViewportSize({ width: 950, height: 800 });
  await daemon.call("entity.set", { entity: "turret", components: { Position: { x: -54, y: 3 } } });
  await becomes(balls, "..##");

  const component = "Position";
  const any = [
    { within: { component, polygon: [square(5, 45), square(15, 35)] } },
    { within: { component, axes: ["y", "x"], min: [-40, -20], max: [-30, -5] } },
    { not: { within: { component, center: [-25, 25], radius: 10 } } },
  ];
  await label(page, "Query").fill(JSON.stringify({ filter: { any } }));
  await becomes(
    tints(page, [
      [12, 12],
      [24, 24],
      [-13, -33],
      [-33, -13],
      [-24, 24],
    ]),
    "#.#..",
  );
  await label(page, "Fit the query’s regions").click();
  await becomes(hash(page, "at"), /^5,2.5,1\d\d/);
});

scenario("a globe goes on past the date line", async ({ daemon, open }) => {
  await daemon.call("component.define", PLACE);
  const columns = { Place: { lon: [172, -174, 183], lat: [-8, 8, 0] } };
  const { entities } = await daemon.call("batch.spawn", { count: 3, columns });
  const page = await open({ view: "map", query: "within_geo(Place, 179, 0, 6e5)" });
  await page.getByRole("button", { name: "Show the region on Place lon lat" }).click();
  await becomes(hash(page, "at"), /^179,0,2\d\./);
  await becomes(text(page, "In view"), "3 in view");
  await becomes(
    tints(page, [
      [176.3, 1.3],
      [182.3, -2.3],
      [185.3, 1.3],
    ]),
    "##.",
  );
  const { canvas, pixel } = mapOf(page);
  await canvas.click({ position: await pixel(186, 8) });
  await becomes(hash(page, "entity"), String(entities[1]));
});

function encloses(ring, x, y) {
  const crossings = ring.filter(([x1, y1], index) => {
    const [x0, y0] = ring.at(index - 1);
    return y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  });
  return crossings.length % 2 === 1;
}

scenario("an outline on the globe encloses what the daemon matches", async ({ daemon }) => {
  const { outlineOf } = await load("map/outline.ts");
  const places = Array.from({ length: 48 * 24 }, (_, at) => [
    (at % 48) * 7.5 - 178.123,
    Math.floor(at / 48) * 7.5 - 86.321,
  ]);
  const [lon, lat] = [0, 1].map((axis) => places.map((place) => place[axis]));
  await daemon.call("component.define", PLACE);
  await daemon.call("batch.spawn", { count: places.length, columns: { Place: { lon, lat } } });

  const plane = { component: "Place", axes: ["lon", "lat"], geo: true };
  const isSmooth = (from, middle, to) =>
    [0, 1].every((axis) => Math.abs((from[axis] + to[axis]) / 2 - middle[axis]) < 0.002);
  const band = (lat) => [
    [-150, lat],
    [-30, lat + 12],
    [90, lat - 8],
  ];
  for (const shape of [
    { center: [175, -17], radius: 3e6 },
    { center: [19, 70], radius: 4e6 },
    { center: [0, -90], radius: 2e6 },
    { center: [-60, 10], radius: 1.5e7 },
    { center: [0, 0], radius: 1e9 },
    { min: [150, -30], max: [-160, 40] },
    {
      polygon: [
        [
          [150, -40],
          [-140, -30],
          [-150, 50],
        ],
        [
          [-175, -10],
          [175, -20],
          [-160, -20],
        ],
      ],
    },
    { polygon: [band(-60)] },
    { polygon: [band(30), band(65).reverse()] },
  ]) {
    const within = { component: "Place", geo: true, ...shape };
    const { rows } = await daemon.call("query.run", { query: { select: ["Place"], within } });
    const { rings } = outlineOf(within, plane, undefined, isSmooth);
    const isDrawn = ([x, y]) =>
      [-720, -360, 0, 360, 720].flatMap((shift) =>
        rings.filter((ring) => encloses(ring, x + shift, y)),
      ).length % 2;
    assert(rows.length > 0);
    const matched = rows.map(({ data }) => [data.Place.lon, data.Place.lat]);
    assert.deepEqual(places.filter(isDrawn), matched, JSON.stringify(shape));
  }
});
