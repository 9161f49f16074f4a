import type { Frame } from "../generated/types.js";
import type { Subscription } from "./subscription.js";

/** A frame that has come and has not been taken. */
export interface Arrival {
  subscription: Subscription;
  frame: Frame;
}

/** The frames of all of a session's subscriptions, in the order in which they came. */
export class Inbox {
  readonly #arrivals = new Set<Arrival>();
  // By what they wait for: one subscription, or the inbox itself for any.
  readonly #waiters = new Map<object, (() => void)[]>();

  get oldest(): Arrival | undefined {
    return this.#arrivals.values().next().value;
  }

  add(arrival: Arrival): void {
    this.#arrivals.add(arrival);
    this.wake(arrival.subscription);
  }

  remove(arrival: Arrival): void {
    this.#arrivals.delete(arrival);
  }

  /** Settles once the subscription, or any if none is given, has a frame or has ended. */
  wait(subscription: object = this): Promise<void> {
    return new Promise((resolve) => {
      this.#waiters.set(subscription, [...(this.#waiters.get(subscription) ?? []), resolve]);
    });
  }

  wake(subscription: object = this): void {
    for (const key of [subscription, this]) {
      for (const resolve of this.#waiters.get(key) ?? []) resolve();
      this.#waiters.delete(key);
    }
  }
}
