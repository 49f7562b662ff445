// Reads airports and routes in the OpenFlights format, whose columns are known by their places:
//
//   airports: id, name, city, country, IATA code, ICAO code, latitude, longitude, and six more
//   routes:   airline, its id, source's code, its id, destination's code, its id, and three more

import { inspect } from "node:util";
import { badLine, readTable } from "./table.mjs";

/** @import { Row } from "./table.mjs" */
/** @typedef {{code: string, title: string, city: string, country: string}} Names */
/** @typedef {Names & {lon: number, lat: number}} Airport */
/** @typedef {{from: number, to: number}} Route Places in the list of airports. */
/** @typedef {{airports: Airport[], routes: Route[], warnings: string[]}} Network */
/** @typedef {(code: string, id: string) => number | undefined} Find */

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;

/** @type {(text: string) => string} Short, and safe for a terminal. */
const quote = (text) => inspect(text, { maxStringLength: 40, breakLength: Infinity });

/** @type {(row: Row) => boolean} */
const looksLikeAirport = ({ cells }) => NUMBER.test(cells[6]) && NUMBER.test(cells[7]);

/** @type {(row: Row) => boolean} The seventh column says whether the route is a codeshare. */
const looksLikeRoute = ({ cells }) => /^Y?$/.test(cells[6]) && /^\w{3,4}$/.test(cells[2]);

/**
 * @param {string} airportsFile
 * @param {string} routesFile
 * @returns {Network}
 */
export function readNetwork(airportsFile, routesFile) {
  const { airports, find } = readAirports(airportsFile);
  return { airports, ...readRoutes(routesFile, find) };
}

/** @param {string} file */
function readAirports(file) {
  const rows = readTable(file);
  if (/^lat/i.test(rows[0]?.cells[6])) rows.shift(); // A header.
  if (rows.length === 0) throw new Error(`${file} has no airports`);
  if (rows.every((row) => !looksLikeAirport(row)) && rows.some(looksLikeRoute)) {
    throw badLine(file, rows[0].line, "this file has routes; give airports first, then routes");
  }

  /** @type {Map<string, number>[]} */
  const [byId, byCode] = [new Map(), new Map()];
  const airports = rows.map((row, index) => {
    checkWidth(file, row, 8, 14);
    const [id, title, city, country, iata, icao, lat, lon] = row.cells;
    const twin = byId.get(id);
    if (twin !== undefined) {
      throw badLine(file, row.line, `the id ${quote(id)} is on line ${rows[twin].line} too`);
    }
    if (id) byId.set(id, index);
    for (const code of [iata, icao]) if (code) byCode.set(code.toUpperCase(), index);

    /** @type {(name: string, text: string, limit: number) => number} */
    const degrees = (name, text, limit) => {
      const value = Number(text.replace(",", "."));
      if (NUMBER.test(text) && Math.abs(value) <= limit) return value;
      const cause = `the ${name} ${quote(text)} is not a number from -${limit} to ${limit}`;
      throw badLine(file, row.line, cause);
    };
    const place = { lat: degrees("latitude", lat, 90), lon: degrees("longitude", lon, 180) };
    return { code: iata || icao, title, city, country, ...place };
  });

  /** @type {Find} The id settles a code that two airports have, or none. */
  const find = (code, id) => {
    const [coded, numbered] = [byCode.get(code.toUpperCase()), byId.get(id)];
    const agree = numbered !== undefined && airports[numbered].code === code;
    return agree ? numbered : (coded ?? numbered);
  };
  return { airports, find };
}

/** @type {(file: string, find: Find) => Omit<Network, "airports">} */
function readRoutes(file, find) {
  const rows = readTable(file);
  if (/^(source|src|from|origin)/i.test(rows[0]?.cells[2])) rows.shift(); // A header.
  if (rows.length === 0) throw new Error(`${file} has no routes`);
  if (looksLikeAirport(rows[0])) {
    throw badLine(file, rows[0].line, "this file has airports; give airports first, then routes");
  }

  /** @type {Route[]} */
  const routes = [];
  /** @type {string[]} */
  const skipped = [];
  for (const row of rows) {
    checkWidth(file, row, 6, 9);
    const [, , fromCode, fromId, toCode, toId] = row.cells;
    const [from, to] = [find(fromCode, fromId), find(toCode, toId)];
    if (from === undefined || to === undefined) {
      const unknown = from === undefined ? fromCode || fromId : toCode || toId;
      skipped.push(`line ${row.line} names the unknown airport ${quote(unknown)}`);
    } else if (from === to) skipped.push(`line ${row.line} ends where it starts`);
    else routes.push({ from, to });
  }
  if (routes.length === 0) throw new Error(`${file} has no route to fly: ${skipped[0]}`);
  const count = `${skipped.length} of ${rows.length}`;
  const warning = `${file}: left out ${count} routes; for example, ${skipped[0]}`;
  return { routes, warnings: skipped.length > 0 ? [warning] : [] };
}

/** @type {(file: string, row: Row, least: number, most: number) => void} */
function checkWidth(file, { line, cells }, least, most) {
  if (cells.length < least) {
    throw badLine(file, line, `expected ${least} to ${most} columns, and found ${cells.length}`);
  }
  if (cells.slice(most).some(Boolean)) {
    throw badLine(file, line, `more than ${most} columns; put quotes round a value with a comma`);
  }
}
