// Celebrates a goal as soon as it is predicted, and takes that back if it does not happen.
import type { PlayerEvent } from "physd/embedded";
import { scorerOf, type Team } from "../shared/scene.js";

export class Goals {
  // A correction can move a goal so far in time that it is predicted as another. It is shown once.
  readonly #unconfirmed = new Set<number>();

  constructor(
    private readonly show: (team: Team) => void,
    private readonly withdraw: () => void,
  ) {}

  follow(events: PlayerEvent[]): void {
    for (const { id, outcome, first, event } of events) {
      const team = scorerOf(event);
      if (team === undefined) continue;
      if (first && this.#unconfirmed.size === 0) this.show(team);
      if (outcome === "EVENT_OUTCOME_PREDICTED") this.#unconfirmed.add(id);
      else if (outcome === "EVENT_OUTCOME_CONFIRMED") this.#unconfirmed.clear();
      else if (this.#unconfirmed.delete(id) && this.#unconfirmed.size === 0) this.withdraw();
    }
  }
}
