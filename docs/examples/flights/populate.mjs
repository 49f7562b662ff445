// Fills a world that runs fly.lua with airports, their routes, and aircraft to fly them.

/**
 * @param {import("worldd").Client} world
 * @param {import("./openflights.mjs").Network} network
 * @param {number} aircraft How many. They start on routes from all over the list.
 */
export async function populate(world, { airports, routes }, aircraft) {
  /** @type {(components: object) => Promise<number>} */
  const spawn = async (components) => (await world.call("entity.spawn", { components })).entity;

  const ids = await Promise.all(
    airports.map(({ lon, lat, ...Airport }) => spawn({ Airport, Place: { lon, lat } })),
  );

  const served = airports.map(() => new Set());
  for (const { from, to } of routes) served[from].add(ids[to]);
  await Promise.all(
    served.map((targets, index) => {
      const components = { Routes: [...targets], Airport: { routes: targets.size } };
      return world.call("entity.set", { entity: ids[index], components });
    }),
  );

  await Promise.all(
    Array.from({ length: aircraft }, (_, index) => {
      const { from, to } = routes[Math.floor((index * routes.length) / aircraft)];
      return spawn({ Name: `WD${index + 1}`, Flight: { from: ids[from], to: ids[to] } });
    }),
  );
}
