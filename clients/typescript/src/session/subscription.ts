import { Code } from "@connectrpc/connect";
import { decode } from "../codec/decode.js";
import { encode } from "../codec/encode.js";
import { PhysdError } from "../errors.js";
import { SavedCursorSchema, WatchWorldsRequestSchema } from "../generated/physd/v1/stream_pb.js";
import type * as v1 from "../generated/types.js";
import { Limit, type CallOptions } from "../limit.js";
import type { WatchOptions } from "../mirror/frame-stream.js";
import { Mirror } from "../mirror/mirror.js";
import { Flow } from "./flow.js";
import type { Arrival, Inbox } from "./inbox.js";
import { PendingInput } from "./input.js";
import type { Link } from "./link.js";

/** Called with a frame once the subscription's mirror has taken it in. */
export type FrameCallback = (frame: v1.Frame, subscription: Subscription) => void;

/** The signal and the timeout are for the daemon's answer. */
export interface SubscribeOptions extends WatchOptions, CallOptions {
  /** Takes each frame as it comes, in place of a loop. Default the session's. */
  onFrame?: FrameCallback;
}

/** What a subscription needs of its session. */
export interface SubscriptionHost {
  link: Link;
  inbox: Inbox;
  onFrame: FrameCallback | undefined;
  report: (error: PhysdError) => void;
}

/** Checks options, and copies them so that the caller's later changes do not reach them. */
export function checkedOptions(options: object): v1.WatchWorldsRequest {
  const bytes = encode(WatchWorldsRequestSchema, options);
  return decode(WatchWorldsRequestSchema, bytes) as v1.WatchWorldsRequest;
}

/** A view of one world on a session. It lasts until it is closed or the world is deleted. */
export class Subscription implements AsyncIterable<v1.Frame> {
  /** It is empty until the first frame is taken. */
  readonly mirror: Mirror;
  readonly #host: SubscriptionHost;
  readonly #flow: Flow;
  readonly #arrivals = new Set<Arrival>();
  #lastUpdate: PendingInput | undefined;
  // Another process goes on from the last frame that was taken.
  #taken: v1.CursorInit | undefined;
  #accepted = false;
  #ended = false;
  #error: PhysdError | undefined;

  /** Use `Session.watch` or `Session.takeOver`. */
  constructor(
    readonly id: number,
    readonly world: string,
    options: v1.WatchWorldsRequest,
    contacts: readonly v1.Contact[],
    host: SubscriptionHost,
  ) {
    this.#host = host;
    this.#flow = new Flow(options);
    this.#taken = options.cursors.at(0);
    const source = {
      frames: this[Symbol.asyncIterator].bind(this),
      close: (): void => void this.close(),
    };
    this.mirror = new Mirror(source, options.every, contacts);
  }

  /** Each frame, once the mirror has taken it in. Leaving the loop does not end the subscription. */
  async *[Symbol.asyncIterator](): AsyncGenerator<v1.Frame, void> {
    for (;;) {
      const frame = this.take();
      if (frame) yield frame;
      else if (this.#error) throw this.#error;
      else if (this.#ended) return;
      else await this.#host.inbox.wait(this);
    }
  }

  /** Takes the next frame if one has come, and never waits. */
  take(): v1.Frame | undefined {
    const arrival = this.#arrivals.values().next().value;
    if (!arrival) return undefined;
    this.#arrivals.delete(arrival);
    this.#host.inbox.remove(arrival);
    this.#regulate();
    return this.#apply(arrival.frame);
  }

  /** Replaces all its options. The daemon sends only the difference. */
  update(options: WatchOptions & CallOptions): Promise<void> {
    let checked: v1.WatchWorldsRequest;
    const accept = (): void => {
      this.#noteUpdated(checked);
    };
    const input = new PendingInput(this.world, "repeat", accept, () => {
      // The link may be in the middle of its queue.
      queueMicrotask(this.#regulate.bind(this));
    });
    try {
      if (this.#ended) throw this.#endedError();
      checked = checkedOptions(Limit.split(options)[1]);
    } catch (error) {
      input.fail(error as PhysdError, this.#host.report);
      return input.outcome;
    }
    this.#lastUpdate = input;
    return this.#host.link.send(input, "watch", this.#updateRequest(checked), options);
  }

  /** Drops the frames that were not taken, and ends any loop. The mirror stays as it is. */
  close(): Promise<void> {
    const wasEnded = this.#ended;
    this.end();
    return wasEnded ? Promise.resolve() : this.#unsubscribe();
  }

  /** The bytes from which `Session.takeOver` goes on after the last frame that was taken. */
  saveCursor(): Uint8Array {
    if (this.mirror.deleted) throw this.#endedError();
    const cursors = this.#taken ? [{ ...this.#taken, handedOver: false }] : [];
    const watch = { ...this.#flow.options, worlds: [this.world], cursors, subscription: 0 };
    const contacts = this.mirror.contacts.map(({ bodyA, bodyB, colliderA, colliderB, sensor }) => {
      return { bodyA, bodyB, colliderA, colliderB, sensor };
    });
    return encode(SavedCursorSchema, { watch, contacts });
  }

  /** @internal */
  open(options: CallOptions): Promise<Subscription> {
    const { link } = this.#host;
    const accept = (): Subscription => {
      this.#accepted = true;
      // It was given up while its request was on the way.
      if (this.#ended && input.outcome.settled) void this.#unsubscribe();
      return this;
    };
    const input = new PendingInput(this.world, "repeat", accept, this.end.bind(this, undefined));
    link.subscribers.set(this.id, this);
    return link.send(input, "watch", this.#request(...this.#flow.start), options);
  }

  /** @internal */
  rewatch(): void {
    if (this.#accepted && this.#flow.reconnect()) this.#resume();
  }

  /** @internal */
  receive(frame: v1.Frame): void {
    if (this.#flow.admit(frame, this.#arrivals.size)) this.#keep(frame);
    this.#regulate();
  }

  /** @internal After a failure, the frames that came before it can still be taken. */
  end(error?: PhysdError): void {
    if (error && !this.#ended && this.#accepted) this.#host.report((this.#error = error));
    this.#stop();
    if (error) return;
    for (const arrival of this.#arrivals) this.#host.inbox.remove(arrival);
    this.#arrivals.clear();
  }

  #keep(frame: v1.Frame): void {
    if (frame.deleted) this.#stop();
    const { onFrame, inbox } = this.#host;
    if (onFrame) {
      this.#apply(frame);
      callBack(onFrame, frame, this);
    } else {
      const arrival = { subscription: this, frame };
      this.#arrivals.add(arrival);
      inbox.add(arrival);
    }
  }

  // Sends what suspends or resumes it, if anything is due. A new stream drops these inputs.
  #regulate(): void {
    if (this.#ended) return;
    const updating = this.#lastUpdate?.outcome.settled === false;
    const action = this.#flow.nextAction(this.#arrivals.size, updating);
    if (action === "unsubscribe" || action === "resume") void this.#unsubscribe();
    if (action === "resume") this.#resume();
    if (action === "update") {
      const { options } = this.#flow;
      this.#watch(this.#updateRequest(options), this.#noteUpdated.bind(this, options));
    }
  }

  #resume(): void {
    this.#watch(this.#request(...this.#flow.start), () => {
      this.#flow.noteWatched();
      this.#regulate();
    });
  }

  // The subscription cannot go on if this is refused.
  #watch(request: object, accept: () => void): void {
    const input = new PendingInput(this.world, "drop", accept, this.end.bind(this));
    this.#host.link.send(input, "watch", request).catch(() => undefined);
  }

  #noteUpdated(options: v1.WatchWorldsRequest): void {
    this.#flow.noteUpdated(options);
    this.mirror.every = options.every ?? 1;
    // It may have been closed before this was sent again.
    if (this.#ended) void this.#unsubscribe();
    this.#regulate();
  }

  #stop(): void {
    this.#ended = true;
    this.#host.link.subscribers.delete(this.id);
    this.#host.inbox.wake(this);
  }

  #apply(frame: v1.Frame): v1.Frame {
    this.#taken = { world: this.world, epoch: frame.epoch, sequence: frame.sequence };
    return this.mirror.apply(frame);
  }

  #request(options: v1.WatchWorldsRequest, cursor: v1.CursorInit | undefined): object {
    const cursors = cursor ? [cursor] : [];
    const own = { worlds: [this.world], subscription: this.id, inPlace: false, shareShapes: true };
    return { ...options, ...own, cursors };
  }

  #updateRequest(options: v1.WatchWorldsRequest): object {
    return { ...this.#request(options, undefined), inPlace: true };
  }

  // It fails only if the subscription is gone anyway.
  #unsubscribe(): Promise<void> {
    const answered = (): void => {
      this.#flow.noteUnsubscribed();
      this.#regulate();
    };
    const input = new PendingInput(this.world, "drop", answered, answered);
    const request = { world: this.world, subscription: this.id };
    return this.#host.link.send(input, "unsubscribe", request).catch(() => undefined);
  }

  #endedError(): PhysdError {
    return new PhysdError("the subscription has ended", Code.FailedPrecondition);
  }
}

// What the callback throws is uncaught, as in any listener, but the rest of the message is kept.
function callBack(callback: FrameCallback, frame: v1.Frame, subscription: Subscription): void {
  try {
    callback(frame, subscription);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
