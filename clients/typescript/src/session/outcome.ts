import type { PhysdError } from "../errors.js";

// A program has this long to ask for a failure before it is reported.
const REPORT_DELAY_MS = 1000;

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
  #report: ReturnType<typeof setTimeout> | undefined;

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
    if (report && !this.#promise) this.#report = setTimeout(report, REPORT_DELAY_MS, error);
  }

  then<Next = Value, Recovered = never>(
    onValue?: ((value: Value) => Next | PromiseLike<Next>) | null,
    onError?: ((error: unknown) => Recovered | PromiseLike<Recovered>) | null,
  ): Promise<Next | Recovered> {
    clearTimeout(this.#report);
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
