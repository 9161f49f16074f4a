// One car's link with the daemon: its driver's inputs go in, and a page's updates come out.
import type { Session, Subscription, World } from "physd";
import { commandsFor, Stamina } from "../shared/controls.js";
import type { Input } from "../shared/messages.js";

export class Seat {
  #stamina = new Stamina();
  #lastTick = 0;
  #watching: Promise<Subscription | undefined> | undefined;

  constructor(
    private readonly session: Session,
    private readonly world: World,
    readonly car: number,
  ) {}

  /** Applies an input at its tick, or at once if it is late. A tick can be used only once. */
  drive({ tick, controls: wanted }: Input): void {
    if (tick <= this.#lastTick) return;
    this.#lastTick = tick;
    const controls = this.#stamina.allow(wanted);
    this.#stamina.spend(controls, tick);
    const options = { player: this.car, tick, ifLate: "LATE_POLICY_APPLY_NOW" } as const;
    void this.session.apply(this.world, commandsFor(this.car, controls), options);
  }

  /** Sends a page the whole world, and then an update for each tick. */
  relay(send: (update: Uint8Array) => void, onError: (error: unknown) => undefined): void {
    this.#stopRelay();
    this.#watching = this.session
      .watch(this.world, {
        forPlayer: { player: this.car },
        onFrame: ({ playerUpdate }) => {
          if (playerUpdate.length > 0) send(playerUpdate);
        },
      })
      .catch(onError);
  }

  /** The next driver starts with a full tank, as their page assumes. */
  changeDriver(): void {
    this.#stopRelay();
    this.#stamina = new Stamina();
  }

  /** For a world whose ticks have gone back. */
  forgetTicks(): void {
    this.#lastTick = 0;
  }

  #stopRelay(): void {
    void this.#watching?.then((subscription) => subscription?.close());
    this.#watching = undefined;
  }
}
