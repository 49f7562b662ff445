// Draws whatever has a Position as instances of one mesh. Drag to orbit, scroll to zoom.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { connect } from "worldd";
import { Swarm } from "./swarm.js";

const renderer = new THREE.WebGLRenderer({ alpha: true });
const camera = new THREE.PerspectiveCamera(45);
camera.up.set(0, 0, 1);
const controls = new OrbitControls(camera, document.body.appendChild(renderer.domElement));
const swarm = new Swarm();
const scene = new THREE.Scene().add(swarm.mesh);
const caption = /** @type {HTMLElement} */ (document.querySelector("p"));

let isStale = true;
controls.addEventListener("change", () => (isStale = true));

function resize() {
  isStale = true;
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}

let hasLooked = false;
function lookAtSwarm() {
  const { center, radius } = swarm.fit();
  controls.target.copy(center);
  camera.position.set(0, -1.5, 1).multiplyScalar(radius).add(center);
  camera.near = radius / 100;
  camera.far = radius * 100;
  camera.updateProjectionMatrix();
  controls.update();
  hasLooked = true;
}

addEventListener("resize", resize);
resize();
renderer.setAnimationLoop(() => {
  if (!isStale) return;
  isStale = swarm.advance(performance.now());
  renderer.render(scene, camera);
});

/** @param {Error} error */
const showError = (error) => (caption.textContent = error.message);

const settings = new URLSearchParams(location.hash.slice(1));
connect(settings.get("server") ?? undefined, {
  token: settings.get("token") ?? undefined,
  timeoutMs: 4000,
  onStatus(status) {
    if (status === "reconnecting") caption.textContent = "Reconnecting…";
  },
})
  .then((world) => {
    const { mirror } = world.subscribe("Position", {
      decimals: 2,
      frame({ tick }) {
        swarm.update(mirror, performance.now());
        isStale = true;
        if (!hasLooked && mirror.size > 0) lookAtSwarm();
        caption.textContent = `${mirror.size.toLocaleString("en")} instances · tick ${tick}`;
      },
      ended: showError,
    });
  })
  .catch(showError);
