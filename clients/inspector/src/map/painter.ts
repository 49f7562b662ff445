// Draws the map once for each frame of the screen at most, however often the stream speaks.

import type { Point } from "./camera";
import { cloudOf, NO_SOURCE, type Cloud, type Source } from "./cloud";
import { draw, pick, type Scene } from "./draw";
import type { Plane } from "./planes";
import { shadingOf, type Shade, type Shading } from "./shading";

export interface View extends Omit<Scene, "cloud" | "shading"> {
  shade: Shade | undefined;
  /** This entity stays in the middle. */
  followed: number | null;
}

export class Painter {
  #source = NO_SOURCE;
  #outdated = true;
  #requested = false;
  #target?: { canvas: HTMLCanvasElement; view: View };
  #drawn?: Scene;
  #legend = "";

  constructor(
    private readonly plane: Plane,
    private readonly onLegend: (shading: Shading) => void,
  ) {}

  feed(source: Source): void {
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

  #refresh(shade: Shade | undefined): { cloud: Cloud; shading: Shading } {
    const cloud = cloudOf(this.#source, this.plane, shade, this.#drawn?.cloud);
    const shading = shadingOf(shade, cloud.shades ?? []);
    const legend = JSON.stringify(shading);
    if (legend !== this.#legend) this.onLegend(shading);
    this.#legend = legend;
    this.#outdated = false;
    return { cloud, shading };
  }

  #paint(canvas: HTMLCanvasElement, view: View): void {
    const { cloud, shading } =
      this.#outdated || !this.#drawn ? this.#refresh(view.shade) : this.#drawn;
    const row = view.followed === null ? -1 : cloud.entities.indexOf(view.followed);
    const [x = NaN, y = NaN] = [cloud.x[row], cloud.y[row]];
    const camera = Number.isFinite(x + y) ? { ...view.camera, x, y } : view.camera;
    this.#drawn = { ...view, camera, cloud, shading };
    const context = canvas.getContext("2d", { alpha: false });
    if (context) draw(context, this.#drawn);
  }
}
