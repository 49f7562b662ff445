// Draws the sea about one diver.

import { Glide } from "./glide.mjs";
import { colorOf } from "./panels.mjs";
import { CREATURES, SIGHT } from "./streams.mjs";

/** @import { Pose } from "./glide.mjs" */

const TICK_MS = 1000 / 30;
const SPLASH_MS = 800;
const TURN = 2 * Math.PI;
const GOLD = "#ffd45e";

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));

export class Sea {
  actors = new Glide(TICK_MS);
  creatures = new Glide(TICK_MS * CREATURES.options.every);
  /** @type {{x: number, y: number, points: number, startMs: number}[]} */
  #splashes = [];

  /** @param {{x: number, y: number, points: number}} scored */
  splash(scored) {
    const startMs = performance.now();
    this.#splashes = this.#splashes.filter((splash) => startMs - splash.startMs < SPLASH_MS);
    this.#splashes.push({ ...scored, startMs });
  }

  /**
   * @param {number} self
   * @param {import("worldd").Stream} stream Of the actors.
   */
  draw(self, { mirror, resources }) {
    const nowMs = performance.now();
    this.actors.advance(nowMs);
    this.creatures.advance(nowMs);
    const eye = this.actors.tracks.get(self);
    if (!eye) return;

    lookAt(eye);
    drawFloor(eye, resources.Arena.size);
    for (const pose of this.creatures.tracks.values()) drawCreature(pose, nowMs);
    for (const [entity, pose] of this.actors.tracks) {
      const { Coin, Diver } = mirror.get(entity) ?? {};
      if (Coin) drawCoin(pose, Coin, nowMs / 400 + entity);
      if (Diver) drawDiver(pose, Diver, entity === self);
    }
    for (const splash of this.#splashes) drawSplash(splash, (nowMs - splash.startMs) / SPLASH_MS);
    pen.fillStyle = fade(eye, 0.7 * SIGHT, SIGHT - 10, "#030a1800", "#030a18");
    pen.fillRect(eye.x - 2 * SIGHT, eye.y - 2 * SIGHT, 4 * SIGHT, 4 * SIGHT);
  }
}

/** @param {Pose} eye */
function lookAt(eye) {
  const [width, height] = [innerWidth, innerHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const scale = Math.hypot(width, height) / (2.1 * SIGHT);
  pen.setTransform(scale, 0, 0, scale, width / 2 - scale * eye.x, height / 2 - scale * eye.y);
  pen.font = "600 12px system-ui, sans-serif";
  pen.textAlign = "center";
}

/** @type {(at: Pose, from: number, to: number, inner: string, outer: string) => CanvasGradient} */
function fade({ x, y }, from, to, inner, outer) {
  const gradient = pen.createRadialGradient(x, y, from, x, y, to);
  gradient.addColorStop(0, inner);
  gradient.addColorStop(1, outer);
  return gradient;
}

/** @type {(x: number, y: number, width: number, height?: number, angle?: number) => void} */
function oval(x, y, width, height = width, angle = 0) {
  pen.beginPath();
  pen.ellipse(x, y, width, height, angle, 0, TURN);
}

/** @type {(pose: Pose, color: string | CanvasGradient, points: number[][]) => void} */
function polygon({ x, y, heading }, color, points) {
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  pen.beginPath();
  for (const [ahead, aside] of points) {
    pen.lineTo(x + ahead * cos - aside * sin, y + ahead * sin + aside * cos);
  }
  pen.fillStyle = color;
  pen.fill();
}

/** @type {(eye: Pose, size: number) => void} */
function drawFloor(eye, size) {
  pen.fillStyle = "#030a18";
  pen.fillRect(eye.x - 2 * SIGHT, eye.y - 2 * SIGHT, 4 * SIGHT, 4 * SIGHT);
  pen.fillStyle = fade(eye, 0, SIGHT, "#0c3556", "#071a36");
  pen.fillRect(0, 0, size, size);
  pen.fillStyle = "#7fd4ff12";
  for (let line = 0; line <= size; line += 100) {
    pen.fillRect(line, 0, 1, size);
    pen.fillRect(0, line, size, 1);
  }
  pen.lineWidth = 3;
  pen.strokeStyle = "#7fd4ff80";
  pen.strokeRect(0, 0, size, size);
}

/** @type {(pose: Pose, nowMs: number) => void} Its colour tells its heading, and its fright. */
function drawCreature(pose, nowMs) {
  if (pose.speed === 0) return; // It has just come into sight, and has no heading yet.
  const fright = Math.min(Math.max(pose.speed - 80, 0) / 40, 1);
  const hue = (195 + 45 * Math.sin(pose.heading)) * (1 - fright) + 330 * fright;
  const wag = 1.5 * Math.sin(nowMs / 80 + pose.x / 9);
  // prettier-ignore
  polygon(pose, `hsl(${Math.round(hue)} 85% 64%)`, [
    [7, 0], [2, 2.4], [-4, 0.4], [-8, wag + 2.4], [-8, wag - 2.4], [-4, -0.4], [2, -2.4],
  ]);
}

/** @type {(pose: Pose, worth: number, spin: number) => void} */
function drawCoin(pose, worth, spin) {
  const radius = 6.5 + 1.3 * worth;
  const width = 0.3 + 0.7 * Math.abs(Math.cos(spin));
  pen.fillStyle = fade(pose, 0, 3 * radius, "#ffc83d70", "#ffc83d00");
  oval(pose.x, pose.y, 3 * radius);
  pen.fill();
  pen.fillStyle = GOLD;
  oval(pose.x, pose.y, radius * width, radius);
  pen.fill();
  pen.lineWidth = 1.5;
  pen.strokeStyle = "#c98a14";
  oval(pose.x, pose.y, 0.6 * radius * width, 0.6 * radius);
  pen.stroke();
}

/** @type {(pose: Pose, diver: import("./panels.mjs").Diver, isSelf: boolean) => void} */
function drawDiver(pose, { nick, hue }, isSelf) {
  const color = colorOf(hue);
  const wake = 20 + Math.min(pose.speed, 700) / 4;
  const glow = fade(pose, 0, wake, `hsl(${hue} 95% 72% / 0.9)`, `hsl(${hue} 95% 72% / 0)`);
  // prettier-ignore
  polygon(pose, glow, [[0, 12], [-wake, 3], [-wake, -3], [0, -12]]);
  // prettier-ignore
  polygon(pose, color, [[0, 0], [-21, 15], [-15, 0], [-21, -15]]);
  oval(pose.x, pose.y, 18, 13, pose.heading);
  pen.fill();
  pen.fillText(nick, pose.x, pose.y - 34);
  pen.fillStyle = "#06203a";
  oval(
    pose.x + 7 * Math.cos(pose.heading),
    pose.y + 7 * Math.sin(pose.heading),
    5,
    7.5,
    pose.heading,
  );
  pen.fill();
  if (!isSelf) return;
  pen.lineWidth = 1.5;
  pen.strokeStyle = "#ffffff90";
  oval(pose.x, pose.y, 28);
  pen.stroke();
}

/** @type {(scored: {x: number, y: number, points: number}, progress: number) => void} */
function drawSplash({ x, y, points }, progress) {
  if (progress >= 1) return;
  pen.save();
  pen.globalAlpha = 1 - progress;
  pen.fillStyle = pen.strokeStyle = points > 0 ? GOLD : "#ff6b81";
  pen.lineWidth = 3;
  oval(x, y, 12 + 50 * Math.sqrt(progress));
  pen.stroke();
  pen.font = "700 22px system-ui, sans-serif";
  if (points) pen.fillText(points > 0 ? `+${points}` : `${points}`, x, y - 20 - 50 * progress);
  pen.restore();
}
