// Finds where playing can start. A stream jumps over ticks that are not kept, but starts at none.

import { callServer, problemOf } from "../world/connection";
import { kept } from "../world/state";

async function isKept(world: string, at: number): Promise<boolean> {
  try {
    await callServer("component.list", { world, at });
    return true;
  } catch (error) {
    if (problemOf(error).kind !== "NotRetained") throw error;
    return false;
  }
}

/** The tick at which the past goes on after one that is not kept, or null if it does not. */
export async function nextKept(world: string, lost: number): Promise<number | null> {
  const { oldest = 0, newest = 0 } = kept.peek() ?? {};
  let low = Math.max(lost, oldest - 1);
  let high: number;
  for (let stride = 1; ; stride *= 2) {
    if (low >= newest) return null;
    high = Math.min(low + stride, newest);
    if (await isKept(world, high)) break;
    low = high;
  }
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (await isKept(world, middle)) high = middle;
    else low = middle;
  }
  return high;
}
