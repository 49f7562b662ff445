// An instance for each row of a mirror. Each has two places, where it was and where it is going,
// and the vertex shader blends them: between frames the CPU sets one number.

import * as THREE from "three";

const MAX_GLIDE_MS = 500;

const vertexShader = `
  attribute vec3 from, to;
  uniform float progress, size, reach;
  uniform vec3 center;
  varying vec3 tint;

  void main() {
    vec3 place = mix(from, to, progress);
    float far = smoothstep(0.0, 0.6 * reach, distance(place, center));
    float light = 0.7 + 0.3 * dot(normal, normalize(vec3(0.3, -0.5, 0.8)));
    tint = light * mix(vec3(1.0, 0.78, 0.45), vec3(0.35, 0.62, 1.0), far);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(place + size * position, 1.0);
  }`;

const fragmentShader = `
  varying vec3 tint;

  void main() {
    gl_FragColor = vec4(tint, 1.0);
  }`;

export class Swarm {
  #uniforms = {
    progress: { value: 1 },
    size: { value: 1 },
    reach: { value: 1 },
    center: { value: new THREE.Vector3() },
  };

  mesh = new THREE.Mesh(
    createGeometry(0),
    new THREE.ShaderMaterial({ uniforms: this.#uniforms, vertexShader, fragmentShader }),
  );

  /** The entity of each instance. */
  #entities = new Float64Array();
  #frameMs = -Infinity;
  #glideMs = 100;

  constructor() {
    this.mesh.frustumCulled = false;
  }

  /**
   * Starts each instance from where it is drawn now towards where the mirror has it.
   * @param {import("worldd").Mirror} mirror
   * @param {number} nowMs
   */
  update(mirror, nowMs) {
    const drawn = this.#drawnAt(nowMs);
    if (3 * mirror.size > this.mesh.geometry.attributes.to.array.length) {
      this.mesh.geometry.dispose();
      this.mesh.geometry = createGeometry(Math.ceil(1.25 * mirror.size));
    }
    const { from, to } = this.mesh.geometry.attributes;

    ["x", "y", "z"].forEach((field, axis) => {
      const column = mirror.column("Position", field); // All NaN if there is no such field.
      for (let row = 0; row < column.length; row++) to.array[3 * row + axis] = column[row] || 0;
    });

    // A new entity starts at its goal. An old one is in its old row, unless a removal moved it.
    from.array.set(to.array);
    const { entities } = mirror;
    this.#entities.forEach((entity, oldRow) => {
      const row = entities[oldRow] === entity ? oldRow : mirror.indexOf(entity);
      if (row < 0) return;
      for (let axis = 0; axis < 3; axis++) from.array[3 * row + axis] = drawn[3 * oldRow + axis];
    });

    from.needsUpdate = to.needsUpdate = true;
    this.mesh.geometry.instanceCount = mirror.size;
    this.#entities = entities.slice();
    this.#glideMs += 0.2 * (Math.min(nowMs - this.#frameMs, MAX_GLIDE_MS) - this.#glideMs);
    this.#frameMs = nowMs;
  }

  /**
   * Returns whether the instances are still on their way.
   * @param {number} nowMs
   */
  advance(nowMs) {
    this.#uniforms.progress.value = this.#progressAt(nowMs);
    return this.#uniforms.progress.value < 1;
  }

  /** Suits the instances' size and colours to their spread, and returns a sphere around them. */
  fit() {
    const count = this.#entities.length;
    const places = this.mesh.geometry.attributes.to.array.subarray(0, 3 * count);
    const sphere = new THREE.Box3().setFromArray(places).getBoundingSphere(new THREE.Sphere());
    sphere.radius ||= 1;
    this.#uniforms.center.value.copy(sphere.center);
    this.#uniforms.reach.value = sphere.radius;
    this.#uniforms.size.value = sphere.radius * Math.min(0.6 / Math.sqrt(count), 0.025);
    return sphere;
  }

  /** @param {number} nowMs */
  #progressAt(nowMs) {
    return Math.min((nowMs - this.#frameMs) / this.#glideMs, 1);
  }

  /** @param {number} nowMs */
  #drawnAt(nowMs) {
    const progress = this.#progressAt(nowMs);
    const { from, to } = this.mesh.geometry.attributes;
    const places = new Float32Array(3 * this.#entities.length);
    for (let at = 0; at < places.length; at++) {
      places[at] = from.array[at] + (to.array[at] - from.array[at]) * progress;
    }
    return places;
  }
}

/** @param {number} capacity */
function createGeometry(capacity) {
  const geometry = new THREE.InstancedBufferGeometry();
  const { position, normal } = new THREE.TetrahedronGeometry().attributes;
  geometry.setAttribute("position", position).setAttribute("normal", normal);
  for (const name of ["from", "to"]) {
    const places = new THREE.InstancedBufferAttribute(new Float32Array(3 * capacity), 3);
    geometry.setAttribute(name, places.setUsage(THREE.DynamicDrawUsage));
  }
  geometry.instanceCount = 0;
  return geometry;
}
