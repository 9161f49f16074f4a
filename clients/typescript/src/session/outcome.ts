import type { PhysdError } from "../errors.js";

/**
 * A promise that need not be looked at. It makes a real one only once it is, and a failure that
 * nobody waits for goes to a callback, where an unhandled rejection would end the process.
 */
export class Outcome<Value> implements Promise<Value> {
  settled = false;
  #value: Value | undefined;
  #error: PhysdError | undefined;
  #promise: Promise<Value> | undefined;
  #forward: (() => void) | undefined;

  get [Symbol.toStringTag](): string {
    return "Promise";
  }

  resolve(value: Value): void {
    if (this.settled) return;
    this.settled = true;
    this.#value = value;
    this.#forward?.();
  }

  reject(error: PhysdError, report?: (error: PhysdError) => void): void {
    if (this.settled) return;
    this.settled = true;
    this.#error = error;
    this.#forward?.();
    if (!report || this.#promise) return;
    // An input can fail before its maker has had the time to wait for it.
    setImmediate(() => {
      if (!this.#promise) report(error);
    });
  }

  then<Next = Value, Recovered = never>(
    onValue?: ((value: Value) => Next | PromiseLike<Next>) | null,
    onError?: ((error: unknown) => Recovered | PromiseLike<Recovered>) | null,
  ): Promise<Next | Recovered> {
    this.#promise ??= new Promise((resolve, reject) => {
      this.#forward = (): void => {
        if (this.#error) reject(this.#error);
        else resolve(this.#value as Value);
      };
      if (this.settled) this.#forward();
    });
    return this.#promise.then(onValue, onError);
  }

  catch<Recovered = never>(
    onError?: ((error: unknown) => Recovered | PromiseLike<Recovered>) | null,
  ): Promise<Value | Recovered> {
    return this.then(undefined, onError);
  }

  finally(action?: (() => void) | null): Promise<Value> {
    return this.then().finally(action);
  }
}
