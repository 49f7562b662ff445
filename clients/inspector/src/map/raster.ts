// Dots and lines, written straight into pixels. A canvas path for each of thousands of dots takes
// several times as long, and far longer without a GPU.

import { clamp } from "../format";

/** `#rrggbb` as an opaque pixel, in this machine's byte order. */
export function pixelOf(color: string): number {
  const channels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0] ?? 0;
}

/** Every other channel of a pixel, so that two are mixed in one multiplication. */
const ALTERNATE = 0x00ff00ff;

export class Raster {
  readonly image: ImageData;
  readonly #pixels: Uint32Array;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.image = new ImageData(width, height);
    this.#pixels = new Uint32Array(this.image.data.buffer);
  }

  fill(left: number, top: number, right: number, bottom: number, pixel: number): void {
    const column = (x: number): number => clamp(Math.round(x), 0, this.width);
    const row = (y: number): number => clamp(Math.round(y), 0, this.height);
    for (let y = row(top); y < row(bottom); y++) {
      this.#pixels.fill(pixel, y * this.width + column(left), y * this.width + column(right));
    }
  }

  /** A disc with a smooth edge; the smallest are one pixel. */
  dot(x: number, y: number, radius: number, pixel: number): void {
    if (!this.#isNear(x, y, radius)) return;
    if (radius < 0.75) return this.#mix(Math.floor(x), Math.floor(y), pixel, 1);
    for (let row = Math.floor(y - radius); row < y + radius; row++) {
      for (let column = Math.floor(x - radius); column < x + radius; column++) {
        const cover = radius + 0.5 - Math.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2);
        if (cover > 0) this.#mix(column, row, pixel, Math.min(cover, 1));
      }
    }
  }

  /** A thin line that fades on its way from a point to `dx`, `dy` further. */
  tail(x: number, y: number, dx: number, dy: number, pixel: number): void {
    const steps = Math.max(Math.abs(dx), Math.abs(dy));
    if (!this.#isNear(x, y, steps)) return;
    const steep = Math.abs(dy) > Math.abs(dx);
    for (let step = 0; step < steps; step++) {
      const along = step / steps;
      const atX = x + dx * along - 0.5;
      const atY = y + dy * along - 0.5;
      const column = steep ? Math.floor(atX) : Math.round(atX);
      const row = steep ? Math.round(atY) : Math.floor(atY);
      const spill = steep ? atX - column : atY - row;
      const strength = 0.8 * (1 - along);
      this.#mix(column, row, pixel, strength * (1 - spill));
      this.#mix(steep ? column + 1 : column, steep ? row : row + 1, pixel, strength * spill);
    }
  }

  /** False for NaN too. */
  #isNear(x: number, y: number, reach: number): boolean {
    return x > -reach && y > -reach && x < this.width + reach && y < this.height + reach;
  }

  #mix(x: number, y: number, pixel: number, share: number): void {
    if (x < 0 || y < 0 || x >= this.width || y >= this.height) return;
    const at = y * this.width + x;
    const under = this.#pixels[at] ?? 0;
    const ours = (share * 256) | 0;
    const theirs = 256 - ours;
    const even = Math.imul(pixel & ALTERNATE, ours) + Math.imul(under & ALTERNATE, theirs);
    const odd =
      Math.imul((pixel >>> 8) & ALTERNATE, ours) + Math.imul((under >>> 8) & ALTERNATE, theirs);
    this.#pixels[at] = ((even >>> 8) & ALTERNATE) | (odd & ~ALTERNATE);
  }
}
