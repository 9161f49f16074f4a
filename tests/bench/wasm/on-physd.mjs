// Runs a scene in physd's WebAssembly.
import { Engine } from "../../../clients/typescript/dist/embedded/index.js";
import { isDynamic } from "./scene.mjs";

export function physdEngine(build) {
  let loading;
  return {
    name: `physd ${build}`,
    async load(scene) {
      const world = (await (loading ??= Engine.load({ build }))).createWorld("bench", scene);
      const heightOf = ({ id }) => world.poses.positions[3 * world.poses.indexOf(id) + 1];
      return {
        step: () => world.step(),
        heights: () => scene.bodies.filter(isDynamic).map(heightOf),
        close: () => world.delete(),
      };
    },
  };
}
