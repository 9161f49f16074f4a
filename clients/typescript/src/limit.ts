import { Code } from "@connectrpc/connect";
import { invalid, PhysdError } from "./errors.js";

// The longest that a timer can wait, which is over 24 days.
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** What every call and input takes. */
export interface CallOptions {
  /** Ends it with CANCELLED. */
  signal?: AbortSignal;
  /** Ends it with DEADLINE_EXCEEDED. By default it may take as long as the daemon is alive. */
  timeoutMs?: number;
}

/** The signal and the deadline of an operation, which all of its calls share. */
export class Limit {
  readonly signal: AbortSignal | undefined;
  readonly #deadline: number;

  constructor({ signal, timeoutMs = Infinity }: CallOptions = {}) {
    if (Number.isNaN(timeoutMs)) throw invalid("timeoutMs", "must be a number");
    this.signal = signal;
    this.#deadline = timeoutMs > LONGEST_TIMEOUT_MS ? Infinity : performance.now() + timeoutMs;
  }

  /** Parts options into their limit and the fields of a request. */
  static split<Options extends CallOptions>(
    options: Options,
  ): [Limit, Omit<Options, keyof CallOptions>] {
    const { signal, timeoutMs, ...fields } = options;
    return [new Limit({ signal, timeoutMs }), fields];
  }

  /** At least 1, since Connect takes 0 to mean no timeout. */
  get remainingMs(): number | undefined {
    if (this.#deadline === Infinity) return undefined;
    return Math.max(1, Math.ceil(this.#deadline - performance.now()));
  }

  /** The same, but with at most this long to go. */
  within(timeoutMs: number): Limit {
    timeoutMs = Math.min(timeoutMs, this.#deadline - performance.now());
    return new Limit({ signal: this.signal, timeoutMs });
  }

  /** Why the operation must end, if it must. */
  get error(): PhysdError | undefined {
    if (this.signal?.aborted) return abortError(this.signal);
    return performance.now() >= this.#deadline ? deadlineError() : undefined;
  }

  check(): void {
    const { error } = this;
    if (error) throw error;
  }

  /** Calls back when the operation must end, unless the function that it returns is called first. */
  watch(end: (error: PhysdError) => void): () => void {
    const { signal, remainingMs } = this;
    const fire = (): void => {
      end(this.error ?? deadlineError());
    };
    const timer = remainingMs === undefined ? undefined : setTimeout(fire, remainingMs);
    const forget = signal && onAbort(signal, fire);
    return () => {
      clearTimeout(timer);
      forget?.();
    };
  }
}

// Many inputs may share a signal, and Node.js warns of a signal with over ten listeners.
const listeners = new WeakMap<AbortSignal, Set<() => void>>();

function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const all = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) {
    listeners.set(signal, all);
    signal.addEventListener("abort", () => {
      for (const each of all) each();
    });
  }
  all.add(listener);
  return () => all.delete(listener);
}

function deadlineError(): PhysdError {
  return new PhysdError("the deadline has passed", Code.DeadlineExceeded);
}

function abortError(signal: AbortSignal): PhysdError {
  // This is the reason that `AbortSignal.timeout` gives.
  if (signal.reason instanceof Error && signal.reason.name === "TimeoutError")
    return deadlineError();
  return new PhysdError("it was cancelled", Code.Canceled);
}
