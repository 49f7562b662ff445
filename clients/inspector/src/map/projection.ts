import type { Size } from "../shell/size";
import { aspect, type Camera } from "./camera";
import { wrapped } from "./globe";

/** From the world's units to pixels. */
export class Projection {
  /** Pixels for each unit of y. */
  readonly scale: number;
  readonly #scaleX: number;
  readonly #left: number;
  readonly #top: number;

  constructor(
    private readonly camera: Camera,
    size: Size,
    pixelRatio = 1,
  ) {
    this.scale = (size.height * pixelRatio) / camera.height;
    this.#scaleX = this.scale * aspect(camera);
    this.#left = (size.width * pixelRatio) / 2 - camera.x * this.#scaleX;
    this.#top = (size.height * pixelRatio) / 2 + camera.y * this.scale;
  }

  x(x: number): number {
    return this.#left + x * this.#scaleX;
  }

  /** On a globe, an entity is drawn on whichever side of the date line is in view. */
  entityX(x = NaN): number {
    return this.x(this.camera.geo ? wrapped(x, this.camera.x) : x);
  }

  y(y = NaN): number {
    return this.#top - y * this.scale;
  }
}
