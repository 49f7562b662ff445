// The login service: the only holder of the admin token. It gives each key an avatar and a token.

import { createHash } from "node:crypto";
import { SIGHT } from "./page/streams.mjs";

const MAX_DIVERS = 1000;
const MOODS = ["Bold", "Sly", "Merry", "Swift", "Calm", "Lucky", "Tiny", "Grand"];
const KINDS = ["Otter", "Squid", "Manta", "Eel", "Orca", "Crab", "Seal", "Tuna"];

/**
 * The same key always gets the same avatar. A real service would check a password here.
 * @param {import("worldd").Client} admin
 * @param {string} key A secret that the player made up.
 * @returns {Promise<{entity: number, token: string}>}
 */
export async function logIn(admin, key) {
  const hash = createHash("sha256").update(key).digest();
  const name = `diver-${hash.toString("hex", 0, 16)}`;
  const nick = `${MOODS[hash[0] % MOODS.length]} ${KINDS[hash[1] % KINDS.length]}`;
  const { count } = await admin.call("query.count", { query: `Diver, Name != "${name}"` });
  if (count >= MAX_DIVERS) throw new Error("the game is full");

  const components = { Diver: { nick, hue: hash.readUInt16BE(2) % 360 }, Steering: {} };
  await admin.call("entity.set", { entity: name, components, create: true });
  const { entity } = await admin.call("entity.resolve", { entity: name });
  const { token } = await admin.call("auth.issue", {
    entity,
    read: ["Position", "Creature", "Coin", "Diver", "Arena", "Board"],
    write: ["Steering"],
    emit: ["dash"],
    listen: ["scored", "won"],
    scope: { component: "Position", around: entity, radius: SIGHT },
    ttl: 3600,
  });
  return { entity, token };
}
