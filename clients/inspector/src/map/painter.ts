// Draws the map once for each frame of the screen at most, however often the stream speaks.

import type { Value } from "../world/schema";
import { holds, visibleBox, type Camera, type Point } from "./camera";
import { cloudOf, NO_SOURCE, type Cloud, type Source } from "./cloud";
import { draw, pick, type Scene } from "./draw";
import type { Plane } from "./planes";
import { shadingOf, type Shade, type Shading } from "./shading";

export interface View extends Omit<Scene, "plane" | "cloud" | "shading"> {
  shade: Shade | undefined;
  /** This entity stays in the middle. */
  followed: number | null;
}

export class Painter {
  #source = NO_SOURCE;
  #outdated = true;
  #jumped = false;
  #requested = false;
  #target?: { canvas: HTMLCanvasElement; view: View };
  #drawn?: Scene;
  #legend = "";

  constructor(
    private readonly plane: Plane,
    private readonly onLegend: (shading: Shading) => void,
  ) {}

  /** A jump to another tick is no motion, so it leaves no tails. */
  feed(source: Source, jumped = false): void {
    this.#jumped ||= jumped;
    this.#source = source;
    this.#outdated = true;
    this.request();
  }

  show(canvas: HTMLCanvasElement, view: View): void {
    if (view.shade !== this.#target?.view.shade) this.#outdated = true;
    this.#target = { canvas, view };
    this.request();
  }

  request(): void {
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame(() => {
      this.#requested = false;
      if (this.#target?.canvas.isConnected) this.#paint(this.#target.canvas, this.#target.view);
    });
  }

  /** The entity that is drawn at a pixel. */
  pick(at: Point): number | null {
    return this.#drawn ? pick(this.#drawn, at) : null;
  }

  /** Of the dots that are in view and not muted. */
  #shading({ entities, x, y, shades }: Cloud, camera: Camera, view: View): Shading {
    const { shade, size, matches } = view;
    const box = visibleBox(camera, size);
    const inView: Value[] = [];
    for (let row = 0; shades && row < shades.length; row++) {
      if (!holds(box, x[row] ?? NaN, y[row] ?? NaN)) continue;
      if (!matches || matches.has(entities[row] ?? 0)) inView.push(shades[row] ?? null);
    }
    const shading = shadingOf(shade, inView);
    const legend = JSON.stringify(shading);
    if (legend !== this.#legend) this.onLegend(shading);
    this.#legend = legend;
    return shading;
  }

  #paint(canvas: HTMLCanvasElement, view: View): void {
    const before = this.#jumped ? undefined : this.#drawn?.cloud;
    const cloud =
      this.#outdated || !before ? cloudOf(this.#source, this.plane, view.shade, before) : before;
    this.#outdated = this.#jumped = false;
    const row = view.followed === null ? -1 : cloud.entities.indexOf(view.followed);
    const [x = NaN, y = NaN] = [cloud.x[row], cloud.y[row]];
    const camera = Number.isFinite(x + y) ? { ...view.camera, x, y } : view.camera;
    const shading = this.#shading(cloud, camera, view);
    this.#drawn = { ...view, plane: this.plane, camera, cloud, shading };
    const context = canvas.getContext("2d", { alpha: false });
    if (context) draw(context, this.#drawn);
  }
}
