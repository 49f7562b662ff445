// Turns a mouse, fingers and keys into panning, zooming and clicks.

import type { JSX } from "preact";
import type { Point } from "./camera";

/** A press that travels no further is a click. */
const CLICK_PX = 5;
const KEY_PX = 60;
export const ZOOM_STEP = 1.5;

const ARROWS: Record<string, Point | undefined> = {
  ArrowLeft: [KEY_PX, 0],
  ArrowRight: [-KEY_PX, 0],
  ArrowUp: [0, KEY_PX],
  ArrowDown: [0, -KEY_PX],
};

export interface Gestures {
  /** Zoom by `factor`, and carry the pixel `from` to `to`. */
  move(from: Point, to: Point, factor: number): void;
  zoom(factor: number): void;
  click(at: Point): void;
  hover(at: Point | null): void;
}

const place = (event: MouseEvent): Point => [event.offsetX, event.offsetY];
const distance = (a: Point, b: Point): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function gestureHandlers(on: Gestures): JSX.HTMLAttributes<HTMLCanvasElement> {
  const pointers = new Map<number, Point>();
  let dragging = false;
  return {
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      dragging = pointers.size > 0;
      pointers.set(event.pointerId, place(event));
    },
    onPointerMove(event) {
      const from = pointers.get(event.pointerId);
      const to = place(event);
      if (!from) return on.hover(to);
      if (!dragging && distance(from, to) <= CLICK_PX) return;
      dragging = true;
      pointers.set(event.pointerId, to);
      const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
      on.move(from, to, other ? (distance(to, other) + 1) / (distance(from, other) + 1) : 1);
    },
    onPointerUp(event) {
      if (pointers.delete(event.pointerId) && !dragging) on.click(place(event));
    },
    onPointerCancel: (event) => pointers.delete(event.pointerId),
    onPointerLeave: () => on.hover(null),
    onWheel(event) {
      event.preventDefault();
      // A pinch on a touchpad comes as small steps with the Control key.
      const perUnit = event.deltaMode !== 0 ? 0.05 : event.ctrlKey ? 0.01 : 0.002;
      on.move(place(event), place(event), Math.exp(-event.deltaY * perUnit));
    },
    onKeyDown(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const arrow = ARROWS[event.key];
      if (arrow) on.move([0, 0], arrow, 1);
      else if (event.key === "+" || event.key === "=") on.zoom(ZOOM_STEP);
      else if (event.key === "-") on.zoom(1 / ZOOM_STEP);
      else return;
      event.preventDefault();
    },
  };
}
