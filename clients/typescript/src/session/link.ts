// A session's stream to one daemon: it orders and writes inputs, hands out what comes back, and
// mends breaks.
import { Code } from "@connectrpc/connect";
import { decode } from "../codec/decode.js";
import { encode } from "../codec/encode.js";
import { fromCall, hasCode, PhysdError, toCode } from "../errors.js";
import { ExchangeRequestSchema, ExchangeResponseSchema } from "../generated/physd/v1/stream_pb.js";
import type * as v1 from "../generated/types.js";
import { Limit, type CallOptions } from "../limit.js";
import { Unpacker } from "../mirror/unpacker.js";
import { backoffMs, RESEND_WINDOW_MS } from "../retries.js";
import type { PendingInput } from "./input.js";

const MOST_INPUTS = 10_000;
// Every daemon takes a request of this size. A larger input may end the stream, so it travels
// alone, once all before it are answered, and nothing follows it that could not be sent again.
const MOST_BYTES = 1 << 20;
const REQUEST_LIMIT = /^a request may take at most (\d+) bytes/;
// A proxy may lose the daemon's refusal, so a large input is given up after this many breaks.
const MOST_BREAKS = 3;
// These end the whole session.
const FATAL = [Code.Unauthenticated, Code.PermissionDenied, Code.InvalidArgument];
// The address has no such shard, or is no daemon's, so asking again would not help.
const NO_DAEMON = [Code.NotFound, Code.Unimplemented];

export interface Exchange {
  /** False while too much is waiting to go out. */
  readonly writable: boolean;
  /** Sends the pieces, of `size` bytes in all, as one message. */
  write(pieces: readonly Uint8Array[], size: number): void;
  /** The listener hears nothing more. */
  close(): void;
}

export interface ExchangeListener {
  received(message: Uint8Array): void;
  drained(): void;
  ended(error: PhysdError): void;
}

export type OpenExchange = (shard: number | undefined, listener: ExchangeListener) => Exchange;

/** A subscription, as its link sees it. */
export interface Subscriber {
  receive(frame: v1.Frame): void;
  /** Watches again from its cursor, on a new stream, unless it is suspended. */
  rewatch(): void;
  end(error?: PhysdError): void;
}

/** What a link needs of its session. */
export interface LinkHost {
  open: OpenExchange;
  reconnectMs: number;
  report: (error: PhysdError) => void;
  disconnected(error: PhysdError): void;
  end(error: PhysdError): void;
}

export class Link implements ExchangeListener {
  readonly subscribers = new Map<number, Subscriber>();
  // By tag, in the order in which they were made.
  readonly #unanswered = new Map<number, PendingInput>();
  // Those of them that the present stream has yet to carry.
  readonly #unsent = new Set<PendingInput>();
  // The large input that the present stream has carried, until it is answered.
  #large: PendingInput | undefined;
  #lastTag = 0;
  #exchange: Exchange | undefined;
  #unpacker = new Unpacker();
  // Whether a daemon has answered on the present stream. Until then no input is put at risk.
  #ready = false;
  #flushing = false;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #downSince = 0;
  #closed: PhysdError | undefined;

  constructor(
    private readonly shard: number | undefined,
    private readonly host: LinkHost,
  ) {}

  /** Takes a copy of the request, and writes it with all that are made in this turn of the loop. */
  send<Value>(
    input: PendingInput<Value>,
    kind: keyof v1.Input,
    request: object,
    options?: CallOptions,
  ): Promise<Value> {
    try {
      if (this.#closed) throw this.#closed;
      input.encode(++this.#lastTag, kind, request);
      if (options?.signal ?? options?.timeoutMs !== undefined)
        this.#limit(input, new Limit(options));
    } catch (error) {
      if (!(error instanceof PhysdError)) throw error;
      input.fail(error, this.host.report);
      return input.outcome;
    }
    this.#unanswered.set(input.tag, input);
    this.#unsent.add(input);
    this.#flushSoon();
    return input.outcome;
  }

  /** Fails all that is open and all that comes later. Subscriptions end with `cause`, if any. */
  close(error: PhysdError, cause?: PhysdError): void {
    this.#closed = error;
    this.#abandon(error, cause);
  }

  received(message: Uint8Array): void {
    if (!this.#ready) this.#start();
    try {
      const { outputs, framePart } = decode(ExchangeResponseSchema, message) as v1.ExchangeResponse;
      for (const { frame, reply } of outputs) {
        if (frame) this.#deliver(frame);
        if (reply) this.#answer(reply);
      }
      const joined = framePart && this.#unpacker.join(framePart);
      if (joined) this.#deliver(joined);
    } catch (error) {
      // Whatever followed would be wrong, and a new stream would bring the same again.
      this.host.end(new PhysdError(`a response cannot be read: ${String(error)}`, Code.Internal));
    }
    this.#flushSoon();
  }

  drained(): void {
    this.#flush();
  }

  ended(error: PhysdError): void {
    const large = this.#large;
    this.#exchange = this.#large = undefined;
    this.#ready = false;
    if (this.#failures++ === 0) this.#downSince = performance.now();
    if (hasCode(error, ...NO_DAEMON)) {
      this.#abandon(error, error);
    } else if (
      hasCode(error, ...FATAL) ||
      performance.now() - this.#downSince >= this.host.reconnectMs
    ) {
      this.host.end(error);
    } else {
      if (large) this.#judgeLarge(large, error);
      this.#sortOutSent();
      this.#retry = setTimeout(this.#connect.bind(this), backoffMs(this.#failures));
      this.host.disconnected(error);
    }
  }

  #limit(input: PendingInput, limit: Limit): void {
    limit.check();
    input.release = limit.watch((error) => {
      // One that is on its way keeps its place, since a break may still make others fail with it.
      if (input.sentAt === undefined) this.#forget(input);
      input.fail(error, error.code === Code.Canceled ? undefined : this.host.report);
      this.#flushSoon();
    });
  }

  #connect(): void {
    this.#retry = undefined;
    this.#unpacker = new Unpacker();
    try {
      this.#exchange = this.host.open(this.shard, this);
    } catch (error) {
      this.host.end(fromCall(error));
      return;
    }
    // An input with no kind asks only for the time.
    const greeting = encode(ExchangeRequestSchema, { inputs: [{}] });
    this.#exchange.write([greeting], greeting.length);
  }

  // Subscriptions go first, so that they see what the inputs do.
  #start(): void {
    this.#ready = true;
    this.#failures = 0;
    this.#sortOutSent();
    const waiting = [...this.#unanswered.values()];
    this.#unsent.clear();
    for (const subscriber of this.subscribers.values()) subscriber.rewatch();
    for (const input of waiting) this.#unsent.add(input);
    this.#flush();
  }

  #flushSoon(): void {
    if (this.#flushing || this.#unsent.size === 0) return;
    this.#flushing = true;
    setImmediate(this.#flush);
  }

  readonly #flush = (): void => {
    this.#flushing = false;
    if (!this.#exchange && !this.#retry && this.#unsent.size > 0) this.#connect();
    while (this.#ready && this.#exchange?.writable) if (!this.#writeRequest(this.#exchange)) break;
  };

  // Returns whether there was anything that could be written.
  #writeRequest(exchange: Exchange): boolean {
    const now = performance.now();
    const pieces: Uint8Array[] = [];
    let size = 0;
    for (const input of this.#unsent) {
      const { bytes } = input;
      const first = this.#unsent.size === this.#unanswered.size;
      if (pieces.length === MOST_INPUTS || (!first && size + bytes.length > MOST_BYTES)) break;
      if (this.#large && input.onBreak === "fail") break;
      this.#unsent.delete(input);
      if (input.outcome.settled || isStale(input, now)) {
        this.#lose(input);
        continue;
      }
      if (input.restores) this.#forbidRepeats(input);
      if (bytes.length > MOST_BYTES) this.#large = input;
      input.sentAt ??= now;
      pieces.push(bytes);
      size += bytes.length;
    }
    if (size > 0) exchange.write(pieces, size);
    return size > 0;
  }

  // A restore makes the world forget its request ids, so an earlier batch would be applied again.
  #forbidRepeats(restore: PendingInput): void {
    for (const input of this.#unanswered.values()) {
      if (input === restore) return;
      if (input.world === restore.world && input.onBreak === "repeat by id") input.onBreak = "fail";
    }
  }

  // Keeps, of the inputs that went on a broken stream, those that can safely go again.
  #sortOutSent(): void {
    const now = performance.now();
    const outOfOrder = new Set<string>();
    for (const input of this.#unanswered.values()) {
      const wasSent = input.sentAt !== undefined;
      if (input.onBreak === "drop") {
        this.#forget(input);
        input.outcome.resolve(undefined);
      } else if (wasSent) {
        if (input.onBreak === "fail") outOfOrder.add(input.world);
        if (input.outcome.settled || outOfOrder.has(input.world) || isStale(input, now))
          this.#lose(input);
      }
    }
  }

  #lose(input: PendingInput): void {
    this.#forget(input);
    const message = "the connection broke before the reply, so it may or may not have been done";
    input.fail(new PhysdError(message, Code.Unavailable), this.host.report);
  }

  // Fails an unanswered large input if it would end the next stream too.
  #judgeLarge(large: PendingInput, cause: PhysdError): void {
    const size = large.bytes.length;
    if (size > Number(REQUEST_LIMIT.exec(cause.rawMessage)?.[1])) {
      large.fail(cause, this.host.report);
    } else if (++large.breaks === MOST_BREAKS) {
      const message =
        `the stream ended each time that this was sent, so its ${size} bytes may be past the ` +
        `daemon's --max-request-mib; it may or may not have been done: ${cause.rawMessage}`;
      large.fail(new PhysdError(message, Code.ResourceExhausted), this.host.report);
    }
  }

  #forget(input: PendingInput): void {
    this.#unanswered.delete(input.tag);
    this.#unsent.delete(input);
  }

  #answer(reply: v1.Reply): void {
    const input = this.#unanswered.get(reply.tag);
    // A daemon that is stopping has not judged it, so it is unanswered when the stream ends.
    if (!input || toCode(reply.code) === Code.Unavailable) return;
    this.#unanswered.delete(reply.tag);
    if (input === this.#large) this.#large = undefined;
    if (reply.code === 0) input.succeed(reply);
    else
      input.fail(new PhysdError(reply.message, toCode(reply.code), reply.error), this.host.report);
  }

  #deliver(frame: v1.Frame): void {
    this.#unpacker.unpack(frame);
    this.subscribers.get(frame.subscription)?.receive(frame);
  }

  #abandon(error: PhysdError, cause: PhysdError | undefined): void {
    this.#exchange?.close();
    clearTimeout(this.#retry);
    this.#exchange = this.#retry = undefined;
    this.#ready = false;
    this.#failures = 0;
    for (const subscriber of this.subscribers.values()) subscriber.end(cause);
    for (const input of this.#unanswered.values()) {
      this.#forget(input);
      if (input.onBreak === "drop") input.outcome.resolve(undefined);
      else input.fail(error, this.host.report);
    }
  }
}

function isStale({ onBreak, sentAt }: PendingInput, now: number): boolean {
  return onBreak === "repeat by id" && sentAt !== undefined && now - sentAt > RESEND_WINDOW_MS;
}
