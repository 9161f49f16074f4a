import type { CommandInit, World } from "physd";
import { inverseOf } from "./inverse";
import type { Session } from "./session";

const MAX_STEPS = 100;

export interface Step {
  /** Such as "the mass of crate". */
  subject: string;
  undo: CommandInit[];
  redo: CommandInit[];
}

/** Makes the user's calls in order, and keeps the edits among them for undoing. */
export class Edits {
  #done: Step[] = [];
  #undone: Step[] = [];
  #epoch = 0;
  /** Settles when every edit so far has been applied or refused. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: Session) {
    // A world that has started again has none of the edits.
    session.onFrame.push(({ epoch, deleted }) => {
      if (epoch !== this.#epoch || deleted) [this.#done, this.#undone] = [[], []];
      this.#epoch = epoch;
    });
  }

  get nextUndo(): Step | undefined {
    return this.#done.at(-1);
  }

  get nextRedo(): Step | undefined {
    return this.#undone.at(-1);
  }

  /** Makes a call once earlier edits are done. */
  async call(call: (world: World) => Promise<unknown>): Promise<void> {
    await this.#queue;
    await call(this.session.world);
  }

  /** Applies a field's command. Later calls wait for it, so `make` may first read the world. */
  edit(make: (world: World) => CommandInit | Promise<CommandInit>): Promise<void> {
    return this.#inTurn(async (world) => {
      const command = await make(world);
      const { subject, commands } = await inverseOf(command, this.session);
      await world.apply([command]);
      this.record({ subject, undo: commands, redo: [command] });
    });
  }

  record(step: Step): void {
    this.#done = [...this.#done.slice(1 - MAX_STEPS), step];
    this.#undone = [];
  }

  undo(): Promise<void> {
    return this.#inTurn(() => this.#move(this.#done, this.#undone, "undo"));
  }

  redo(): Promise<void> {
    return this.#inTurn(() => this.#move(this.#undone, this.#done, "redo"));
  }

  // A step whose body has gone is passed over, or it would block all those before it.
  async #move(from: Step[], to: Step[], way: "undo" | "redo"): Promise<void> {
    const step = from.at(-1);
    if (!step) return;
    await this.session.world.apply(step[way], { epoch: this.#epoch, skipMissing: true });
    to.push(...from.splice(from.indexOf(step), 1));
  }

  #inTurn(call: (world: World) => Promise<void>): Promise<void> {
    const done = this.call(call);
    this.#queue = done.catch(() => undefined);
    return done;
  }
}
