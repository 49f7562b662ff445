// The lists beside the globe. Names come from the user's files, so they are only ever set as text.

import { kmBetween } from "./shapes.mjs";

/** @import { Data, Row } from "worldd" */

const MAX_ALERTS = 24;
const MAX_COUNTRIES = 12;

/** @type {(id: string) => HTMLElement} */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(value: number) => string} */
const whole = (value) => Math.round(value).toLocaleString("en");

/** @type {(airport: Data) => string} */
const label = ({ code, title }) => `${code} ${title}`;

/**
 * @param {string[]} texts
 * @param {() => void} [action] Makes the first cell a button.
 */
function tableRow(texts, action) {
  const row = document.createElement("tr");
  for (const text of texts) row.insertCell().textContent = text;
  if (action) {
    const button = Object.assign(document.createElement("button"), { onclick: action });
    button.textContent = texts[0];
    row.cells[0].replaceChildren(button);
  }
  return row;
}

/** @type {(id: string, rows: string[][]) => void} */
const fill = (id, rows) => element(id).replaceChildren(...rows.map((texts) => tableRow(texts)));

/** @param {import("./main.mjs").Scene} scene */
export function showPanels({ airports, flights, countries, fences, chosen }) {
  element("summary").textContent =
    `${whole(flights.size)} simulated flights among ${whole(airports.size)} airports`;

  const busiest = [...countries].sort(
    ([a, ofA], [b, ofB]) => ofB.flights - ofA.flights || `${a}`.localeCompare(`${b}`),
  );
  const figures = busiest.slice(0, MAX_COUNTRIES).map(([[country], values]) => {
    const numbers = [values.flights, values.meanKm, values.nextKm];
    return [`${country || "(none)"}`, ...numbers.map(whole)];
  });
  fill("countries", figures);

  const counts = [...fences].map(([{ title }, { mirror }]) => [title, whole(mirror.size)]);
  fill("fences", counts);

  const flight = chosen && flights.get(chosen.flight);
  if (!flight) return;
  const [from, to] = [flight.Flight.from, flight.Flight.to].map((end) => {
    const { city, title } = airports.get(end)?.Airport ?? {};
    return city || title;
  });
  element("flight").textContent = `${flight.Name}, ${from} to ${to}`;
  const nearest = [...chosen.nearest.mirror.values()].map(({ Airport, Place }) => [
    label(Airport),
    `${whole(kmBetween(flight.Place, Place))} km`,
  ]);
  fill("nearest", nearest);
}

/** @type {HTMLElement[]} The newest first. */
let alerts = [];
const listAlerts = () => element("alerts").replaceChildren(...alerts);
// The list holds still under the pointer, or nobody could click an alert.
let isHeld = false;
element("alerts").onpointerenter = () => (isHeld = true);
element("alerts").onpointerleave = ({ pointerType }) => {
  isHeld = false;
  if (pointerType === "mouse") listAlerts(); // A finger leaves before its click.
};

/**
 * @param {import("./queries.mjs").Alert} alert
 * @param {string} callsign
 * @param {() => void} follow
 */
export function showAlert({ fence, entered }, callsign, follow) {
  const verb = entered ? "entered" : "left";
  const row = tableRow([`${callsign} ${verb} ${fence.title}`], follow);
  row.className = verb;
  alerts = [row, ...alerts].slice(0, MAX_ALERTS);
  if (!isHeld) listAlerts();
}

/**
 * @param {Row[] | null} found `null` while nothing is sought.
 * @param {(airport: Row) => void} choose
 */
export function showFound(found, choose) {
  const rows = (found ?? []).map((row) =>
    tableRow([label(row.data.Airport), row.data.Airport.country], () => choose(row)),
  );
  if (found?.length === 0) rows.push(tableRow(["No airport matches."]));
  element("found").replaceChildren(...rows);
}
