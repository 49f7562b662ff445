// The current query's regions that lie on the map's plane.

import { useMemo } from "preact/hooks";
import { address } from "../address";
import { currentQuery, regionsOf, type QueryRegion } from "../query/query";
import { call, problemOf } from "../world/connection";
import { usePoll } from "../world/poll";
import { member, type Value, type Values } from "../world/schema";
import { liveIntervalMs } from "../world/state";
import { middleOf, widened, type Point } from "./camera";
import { wrapped } from "./globe";
import { outlineOf, placesOn } from "./outline";
import type { Box, Plane } from "./planes";

export interface MapRegion extends QueryRegion {
  /** The entity that it lies around, and where that was last read. */
  around?: { entity: number; at: Point };
}

async function readAround(entity: Value | undefined, plane: Plane): Promise<MapRegion["around"]> {
  if (entity === undefined) return undefined;
  try {
    const params = { entity, components: [plane.component] };
    const found = await call<{ entity: number; components: Values }>("entity.get", params);
    const value = member(found.components, plane.component);
    return { entity: found.entity, at: [plane.read(value, 0), plane.read(value, 1)] };
  } catch (error) {
    if (problemOf(error).kind === "MissingEntity") return undefined;
    throw error;
  }
}

export function useRegions(plane: Plane): MapRegion[] {
  const query = currentQuery.value;
  const regions = useMemo(
    () => regionsOf(query).filter(({ within }) => placesOn(plane, within)),
    [query],
  );
  const moving = regions.some(({ within }) => within.around !== undefined);
  const locate = async (region: QueryRegion): Promise<MapRegion> => ({
    ...region,
    around: await readAround(region.within.around, plane),
  });
  const { value } = usePoll(async () => (moving ? Promise.all(regions.map(locate)) : regions), {
    intervalMs: moving ? liveIntervalMs.value : 1000,
    subject: address.query.value,
  });
  return value ?? regions;
}

/** The box around them. On a globe it may go on past the date line. */
export function boundsOf(regions: MapRegion[], plane: Plane): Box | null {
  let bounds: Box | null = null;
  for (const { within, around } of regions) {
    const own = widened(null, outlineOf(within, plane, around?.at, () => true)?.rings[0] ?? []);
    if (!own) continue;
    const [middle] = middleOf(own);
    const shift: number = plane.geo && bounds ? wrapped(middle, middleOf(bounds)[0]) - middle : 0;
    bounds = widened(
      bounds,
      [own.min, own.max].map(([x, y]) => [x + shift, y]),
    );
  }
  return bounds;
}
