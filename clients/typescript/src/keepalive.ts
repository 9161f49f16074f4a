// Notices a connection that has died in silence. A browser cannot send HTTP/2 pings, and in Node.js
// they do not cover a connection that is still being made, so a cheap call stands in for them.
import { createClient, type ConnectError } from "@connectrpc/connect";
import type { Interceptor, Transport } from "@connectrpc/connect";
import { silenceError } from "./errors.js";
import { WorldService } from "./generated/physd/v1/world_service_pb.js";

const PROBE_AFTER_SECONDS = 10;
const DEAD_AFTER_SECONDS = 20;

/**
 * Fails the waiting calls with UNAVAILABLE once neither they nor a probe get any answer. A call may
 * take as long as it likes while the daemon answers probes, which go through `probeTransport`.
 */
export function keepAlive(
  probeTransport: Transport,
  dropConnection?: (reason: ConnectError) => void,
): Interceptor {
  const watchdog = new Watchdog(probeTransport, dropConnection);
  return (next) => async (request) => {
    const call = new AbortController();
    const abort = (): void => {
      call.abort(request.signal.reason);
    };
    if (request.signal.aborted) abort();
    request.signal.addEventListener("abort", abort);
    const response = await watchdog.wait(call, next({ ...request, signal: call.signal }));
    if (!response.stream) return response;
    const messages = response.message[Symbol.asyncIterator]();
    const watched: typeof messages = { next: () => watchdog.wait(call, messages.next()) };
    return { ...response, message: { [Symbol.asyncIterator]: () => watched } };
  };
}

class Watchdog {
  readonly #waiting = new Set<AbortController>();
  // Counted in firings of the timer, so that a blocked event loop is not taken for silence.
  #silentSeconds = 0;
  #timer: ReturnType<typeof setInterval> | undefined;
  #probe: AbortController | undefined;

  constructor(
    private readonly probeTransport: Transport,
    private readonly dropConnection?: (reason: ConnectError) => void,
  ) {}

  async wait<Answer>(call: AbortController, answer: Promise<Answer>): Promise<Answer> {
    this.#waiting.add(call);
    this.#timer ??= everySecond(this.#count.bind(this));
    try {
      return await answer;
    } finally {
      this.#waiting.delete(call);
      // A refusal is an answer too, but the caller's own timeout is not.
      if (!call.signal.aborted) this.#reset();
    }
  }

  #count(): void {
    if (this.#waiting.size === 0 && !this.#probe) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    ++this.#silentSeconds;
    if (this.#silentSeconds === PROBE_AFTER_SECONDS) void this.#sendProbe();
    if (this.#silentSeconds === DEAD_AFTER_SECONDS) this.#giveUp();
  }

  async #sendProbe(): Promise<void> {
    const { signal } = (this.#probe = new AbortController());
    const stub = createClient(WorldService, this.probeTransport);
    await stub.getDaemon({}, { signal }).catch(() => undefined);
    if (!signal.aborted) this.#reset();
  }

  #giveUp(): void {
    const reason = silenceError();
    for (const call of this.#waiting) call.abort(reason);
    this.#reset();
    this.dropConnection?.(reason);
  }

  #reset(): void {
    this.#silentSeconds = 0;
    this.#probe?.abort();
    this.#probe = undefined;
  }
}

function everySecond(action: () => void): ReturnType<typeof setInterval> {
  const timer = setInterval(action, 1000);
  // It must not keep Node.js running. A browser's timer is a number.
  (timer as { unref?: () => void }).unref?.();
  return timer;
}
