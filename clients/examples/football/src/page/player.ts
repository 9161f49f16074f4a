// The page's side of prediction.
import { Predictor, type PredictResponse } from "physd/embedded";
import { commandsFor, Stamina, type Controls } from "../shared/controls.js";
import { WATCH, writeInput } from "../shared/messages.js";
import type { Link } from "./link.js";

export class Player {
  readonly stamina = new Stamina();

  private constructor(
    private readonly link: Link,
    readonly car: number,
    readonly predictor: Predictor,
  ) {}

  static async join(link: Link, car: number): Promise<Player> {
    const predictor = await Predictor.create({ player: car });
    link.onUpdate = predictor.receive.bind(predictor);
    link.send(WATCH);
    return new Player(link, car, predictor);
  }

  /** Call it once for each picture, and then draw the predictor's poses. */
  advance(wanted: Controls): PredictResponse {
    const controls = this.stamina.allow(wanted);
    const result = this.predictor.predict(commandsFor(this.car, controls));
    if (result.inputTick) {
      this.stamina.spend(controls, result.inputTick);
      this.link.send(writeInput({ tick: result.inputTick, controls }));
    }
    if (result.needsRestart) this.link.send(WATCH);
    return result;
  }
}
