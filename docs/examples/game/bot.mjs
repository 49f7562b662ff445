// A rival with no more rights than any player. It ambles to a coin that it can see.

import { connect } from "../../../clients/js/worldd.js";

const PACE = 0.6;

/**
 * @param {string} address
 * @param {() => Promise<{entity: number, token: string}>} logIn
 */
export async function runBot(address, logIn) {
  const { entity, token } = await logIn();
  const world = await connect(address, { token });
  const { mirror } = world.subscribe("Position, ?Coin, ?Diver, !Creature", {
    every: 6,
    ended: () => runBot(address, logIn).catch(console.error), // Its token has run out.
    frame({ tick }) {
      const here = mirror.get(entity)?.Position;
      if (!here) return;
      let best = { x: Math.cos(tick / 60), y: Math.sin(tick / 60), cost: Infinity };
      for (const [other, { Position, Coin, Diver }] of mirror) {
        const [x, y] = [Position.x - here.x, Position.y - here.y];
        const distance = Math.hypot(x, y);
        if (distance === 0) continue;
        const way = { x: x / distance, y: y / distance };
        // Tastes differ, or bots that have met would swim as one.
        const cost = distance * (1 + ((other * entity) % 7) / 3);
        if (Coin && cost < best.cost) best = { ...way, cost };
        if (Diver?.score >= 10 && distance < 120) send("event.emit", { name: "dash", data: way });
      }
      const Steering = { x: PACE * best.x, y: PACE * best.y };
      send("entity.set", { entity, components: { Steering } });
    },
  });
  /** @type {(method: string, params: object) => void} The next frame makes up for a lost one. */
  const send = (method, params) => void world.call(method, params).catch(() => {});
}
