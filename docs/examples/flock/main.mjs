// `make demo-flock`: starts a daemon, and flies flocks of birds in it from this process.
//
// The world is the only state. Each frame is read as columns and answered with one write, which
// brings the next frame. So pausing the world pauses the birds, and an edit made in the inspector,
// to a bird or to the Flocking resource, takes effect.

import { connect, WorlddError } from "../../../clients/js/worldd.js";
import { runDaemon } from "../daemon.mjs";
import { fly } from "./flocking.mjs";
import { populate } from "./populate.mjs";

const address = await runDaemon(process.argv.slice(2));
const world = await connect(address);
await populate(world);
const { dt } = await world.call("world.info");

const birds = world.subscribe("Position, Velocity, Bird, !Frozen", {
  resources: ["Flocking"],
  window: 1, // The next frame is made only after this one's write.
  async frame() {
    const { mirror, resources } = birds;
    if (!resources.Flocking || mirror.size === 0) return;
    try {
      const columns = fly(mirror, resources.Flocking, dt);
      await world.call("batch.set", { entities: mirror.entities, columns });
    } catch (error) {
      // A bird was despawned meanwhile, which brings a frame too; or the daemon is stopping.
      if (!(error instanceof WorlddError)) throw error;
      if (error.kind !== "MissingEntity" && error.kind !== "Disconnected") throw error;
    }
  },
});
await birds.ready;

console.log(`
${birds.mirror.size.toLocaleString("en")} birds are flying. Ctrl-C stops them.

  Open   http://${address}/
  or     http://${address}/canvas   for just the picture
`);
