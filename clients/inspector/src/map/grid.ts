// The round coordinates across the visible area.

import { roundStep } from "../format";
import type { Size } from "../shell/size";
import { aspect, visibleBox, type Camera } from "./camera";
import { wrapped } from "./globe";

const GRID_PX = 70;

/** These divide a quarter turn. */
const DEGREE_STEPS = [10, 15, 30, 45];

export interface GridLine {
  at: number;
  label: string;
}

const plain = (value: number): string => String(Number(value.toPrecision(12)));

function degrees(value: number, [below, above]: string): string {
  const size = plain(Math.abs(value));
  return `${size}°${size === "0" || size === "180" ? "" : value < 0 ? below : above}`;
}

export function gridOf(camera: Camera, size: Size): [columns: GridLine[], rows: GridLine[]] {
  const { min, max } = visibleBox(camera, size);
  function lines(axis: 0 | 1, least: number, label: (at: number) => string): GridLine[] {
    const coarse = camera.geo && least > 5;
    const step = coarse ? (DEGREE_STEPS.find((it) => it >= least) ?? 90) : roundStep(least);
    const first = Math.ceil(min[axis] / step);
    return Array.from({ length: Math.floor(max[axis] / step) - first + 1 }, (_, index) => {
      const at = (first + index) * step;
      return { at, label: label(at) };
    });
  }
  const least = (GRID_PX * camera.height) / size.height;
  return [
    lines(0, least / aspect(camera), camera.geo ? (x) => degrees(wrapped(x), "WE") : plain),
    lines(1, least, camera.geo ? (y) => degrees(y, "SN") : plain),
  ];
}
