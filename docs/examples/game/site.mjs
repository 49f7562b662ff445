// The game's web site: the page, the JavaScript client, and POST /login.

import { readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import { logIn } from "./login.mjs";

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css" };

// In a project of your own, a bundler does this.
const page = new URL("page/", import.meta.url);
const client = new URL("../../../clients/js/", import.meta.url);
const files = new Map([
  ["/", new URL("index.html", page)],
  ["/worldd.js", new URL("worldd.js", client)],
]);
for (const name of readdirSync(page)) files.set(`/${name}`, new URL(name, page));
for (const name of readdirSync(new URL("worldd", client))) {
  files.set(`/worldd/${name}`, new URL(`worldd/${name}`, client));
}

/**
 * @param {import("worldd").Client} admin
 * @param {string} address The daemon's, as the players reach it.
 * @returns {import("node:http").RequestListener}
 */
export function site(admin, address) {
  return async (request, response) => {
    /** @type {(status: number, type: string, body: string | Buffer) => unknown} */
    const reply = (status, type, body) =>
      response.writeHead(status, { "Content-Type": `${type}; charset=utf-8` }).end(body);

    const path = request.url?.split("?")[0] ?? "";
    const file = files.get(path);
    if (file) return reply(200, TYPES[extname(file.href)] ?? "text/javascript", readFileSync(file));
    if (request.method !== "POST" || path !== "/login")
      return reply(404, "text/plain", "not found");

    const key = request.headers.authorization?.match(/^Bearer (\S{16,})$/)?.[1];
    if (!key) return reply(400, "text/plain", "send a bearer key of 16 characters or more");
    try {
      reply(200, "application/json", JSON.stringify({ address, ...(await logIn(admin, key)) }));
    } catch (error) {
      reply(503, "text/plain", /** @type {Error} */ (error).message);
    }
  };
}
