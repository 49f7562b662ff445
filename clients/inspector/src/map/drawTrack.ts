// Paints where the selected entity has been, and in the past, dashed, where it will go.

import { themeColor } from "../shell/theme";
import { member } from "../world/schema";
import type { Scene } from "./draw";
import type { Projection } from "./projection";

const LINE_PX = 2;

export function drawTrack(context: CanvasRenderingContext2D, scene: Scene, to: Projection): void {
  const { history, tick, plane, cloud, selected } = scene;
  if (!history) return;
  const places = history.states.map(({ tick, data }) => {
    const value = member(data, plane.component);
    return { tick, x: plane.read(value, 0), y: plane.read(value, 1) };
  });
  // In the present the dot is ahead of the history.
  const row = tick === null ? cloud.entities.indexOf(selected ?? 0) : -1;
  if (row >= 0)
    places.push({ tick: history.until, x: cloud.x[row] ?? NaN, y: cloud.y[row] ?? NaN });

  const [before, after] = [new Path2D(), new Path2D()];
  const halfTurnPx = plane.geo ? to.x(180) - to.x(0) : Infinity;
  let last = { x: NaN, y: NaN, path: before };
  for (const place of places) {
    const [x, y] = [to.entityX(place.x), to.y(place.y)];
    const path = tick === null || place.tick <= tick ? before : after;
    // Not across a gap, nor from one edge of the globe to the other.
    const joined = Number.isFinite(x + y + last.x + last.y) && Math.abs(x - last.x) < halfTurnPx;
    if (joined && path !== last.path) path.moveTo(last.x, last.y);
    path[joined ? "lineTo" : "moveTo"](x, y);
    last = { x, y, path };
  }

  context.save();
  context.strokeStyle = themeColor("track");
  context.lineWidth = LINE_PX;
  context.lineJoin = "round";
  context.stroke(before);
  context.globalAlpha = 0.6;
  context.setLineDash([3, 4]);
  context.stroke(after);
  context.restore();
}
