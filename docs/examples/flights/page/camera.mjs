// Which side of the globe shows, and how large. Dragging turns it, and the wheel zooms.

import { geoDistance, geoOrthographic } from "d3-geo";
import { point } from "./shapes.mjs";

/** @import { Place } from "./shapes.mjs" */

const CLICK_PIXELS = 4;
const MAX_ZOOM = 12;

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export class Camera {
  projection = geoOrthographic();
  /** @type {Place} */
  center = { lon: -25, lat: 50 };
  /** Whether it keeps to the chosen aircraft. A drag ends that. */
  isFollowing = false;
  #zoom = 1;
  #canvas;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{moved(): void, clicked(x: number, y: number): void}} on
   */
  constructor(canvas, on) {
    this.#canvas = canvas;
    let dragged = 0;
    canvas.onpointerdown = ({ pointerId }) => {
      dragged = 0;
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (!buttons || (dragged += Math.hypot(movementX, movementY)) < CLICK_PIXELS) return;
      const degreesPerPixel = 180 / Math.PI / this.projection.scale();
      const lat = clamp(this.center.lat + movementY * degreesPerPixel, -90, 90);
      this.center = { lon: this.center.lon - movementX * degreesPerPixel, lat };
      this.isFollowing = false;
      on.moved();
    };
    canvas.onclick = ({ offsetX, offsetY }) => {
      if (dragged < CLICK_PIXELS) on.clicked(offsetX, offsetY);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#zoom = clamp(this.#zoom * Math.exp(-event.deltaY / 500), 1, MAX_ZOOM);
      on.moved();
    };
    new ResizeObserver(on.moved).observe(canvas);
  }

  /** Brings `projection` up to date. */
  focus() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.projection
      .rotate([-this.center.lon, -this.center.lat])
      .translate([width / 2, height / 2])
      .scale(0.47 * Math.min(width, height) * this.#zoom);
  }

  /**
   * Where a place is on the canvas, or `null` if it is on the far side.
   * @param {Place} place
   */
  locate(place) {
    const isInView = geoDistance(point(place), point(this.center)) < Math.PI / 2;
    return isInView ? this.projection(point(place)) : null;
  }
}
