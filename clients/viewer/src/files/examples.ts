// The example scenes, which are bundled, since the daemon serves only the viewer's own files.
import car from "../../../../examples/scenes/car.json";
import crane from "../../../../examples/scenes/crane.json";
import drop from "../../../../examples/scenes/drop.json";
import harbour from "../../../../examples/scenes/harbour.json";
import machines from "../../../../examples/scenes/machines.json";
import pinball from "../../../../examples/scenes/pinball.json";
import platformer from "../../../../examples/scenes/platformer.json";
import pyramid from "../../../../examples/scenes/pyramid.json";
import ragdolls from "../../../../examples/scenes/ragdolls.json";
import spinningBlades from "../../../../examples/scenes/spinning_blades.json";
import wreckingBall from "../../../../examples/scenes/wrecking_ball.json";
import { byId, element } from "../dom";

const EXAMPLES: [name: string, scene: object, summary: string][] = [
  ["pyramid", pyramid, "A cannonball hits 36 blocks."],
  ["ragdolls", ragdolls, "Two figures fall down stairs."],
  ["wrecking_ball", wreckingBall, "Two tonnes swing through a wall."],
  ["car", car, "Drive on a track, or walk it."],
  ["pinball", pinball, "Play with the arrow keys."],
  ["harbour", harbour, "Boats, a current and a blast."],
  ["machines", machines, "Gears, a rack and a pulley."],
  ["crane", crane, "A tonne hangs over a rope bridge."],
  ["platformer", platformer, "A 2D level, in pixels."],
  ["spinning_blades", spinningBlades, "Bullets meet a thin fan."],
  ["drop", drop, "The least that a scene needs."],
];

/** Lists them on the empty page. */
export function offerExamples(open: (file: File) => void): void {
  const buttons = EXAMPLES.map(([name, scene, summary]) => {
    const onclick = (): void => {
      open(new File([JSON.stringify(scene)], `${name}.json`));
    };
    return element(
      "button",
      { type: "button", value: name, onclick },
      element("strong", {}, name.replaceAll("_", " ")),
      element("span", { className: "hint" }, summary),
    );
  });
  byId("examples").replaceChildren(...buttons);
}
