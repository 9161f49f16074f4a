// The score and the clock. It queues what it does well ahead, so every page knows it in time.
import type { CommandInit, Frame, Session, World } from "physd";
import { BALL, kickOff, scorerOf, TICK_RATE } from "../shared/scene.js";

const MATCH_TICKS = 180 * TICK_RATE;
const TICKS_AFTER_GOAL = 3 * TICK_RATE;
const TICKS_AFTER_MATCH = 5 * TICK_RATE;
const TICKS_BEFORE_MATCH = TICK_RATE;

export class Referee {
  score = [0, 0];
  endTick = 0;
  #kickOffTick = 0;
  #kickOffs = 0;

  constructor(
    private readonly session: Session,
    private readonly world: World,
    private readonly onChange: () => void,
  ) {}

  inPlay(tick: number): boolean {
    return tick >= this.#kickOffTick && tick < this.endTick;
  }

  startMatch(now: number): void {
    this.score = [0, 0];
    this.endTick = now + TICKS_BEFORE_MATCH + MATCH_TICKS;
    this.#kickOff(now + TICKS_BEFORE_MATCH);
    this.#queue(this.endTick, [{ updateBody: { id: BALL.id, disabled: true } }]);
    this.onChange();
  }

  follow({ tick, events }: Frame): void {
    for (const event of events) {
      const team = scorerOf(event);
      if (team === undefined || !this.inPlay(event.tick)) continue;
      ++this.score[team];
      this.#kickOff(tick + TICKS_AFTER_GOAL);
      this.onChange();
    }
    if (tick >= this.endTick + TICKS_AFTER_MATCH) this.startMatch(tick);
  }

  // Steps of the golden angle never repeat, so no two kick-offs are alike.
  #kickOff(tick: number): void {
    this.#kickOffTick = tick;
    if (tick < this.endTick) this.#queue(tick, kickOff(4 * Math.sin(2.4 * ++this.#kickOffs)));
  }

  #queue(tick: number, commands: CommandInit[]): void {
    void this.session.apply(this.world, commands, { tick, ifLate: "LATE_POLICY_APPLY_NOW" });
  }
}
