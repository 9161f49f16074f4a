import { Code } from "@connectrpc/connect";
import { decode } from "../codec/decode.js";
import { shardOf } from "../connection.js";
import { invalid, PhysdError } from "../errors.js";
import { SavedCursorSchema } from "../generated/physd/v1/stream_pb.js";
import type * as v1 from "../generated/types.js";
import { Limit, type CallOptions } from "../limit.js";
import { requestIds } from "../retries.js";
import { fenceOf, nameOf, toAnswers } from "../world.js";
import type { Answers, ApplyOptions, World, WriteOptions } from "../world.js";
import { Inbox } from "./inbox.js";
import { PendingInput } from "./input.js";
import { Link, type LinkHost, type OpenExchange } from "./link.js";
import { Outcome } from "./outcome.js";
import { checkedOptions, Subscription } from "./subscription.js";
import type { FrameCallback, SubscribeOptions } from "./subscription.js";

export interface SessionOptions {
  /** Takes the frames of every subscription that has no callback of its own, as they come. */
  onFrame?: FrameCallback;
  /** Hears of a failure that nobody asks for in a second, or a lost subscription. By default it logs. */
  onError?: (error: PhysdError) => void;
  /** Called before each attempt to reconnect. To give up, close the session. */
  onDisconnect?: (error: PhysdError) => void;
  /** The session ends once a daemon has been out of reach for this long. Default never. */
  reconnectMs?: number;
}

// The options that are no part of a request.
const NOT_SENT = { signal: undefined, timeoutMs: undefined };

/**
 * Inputs for any number of worlds, and the frames of those that are watched, on one stream to each
 * daemon. A world does its inputs in order. Their promises need not be awaited. A world may be given
 * by name, but only its handle brings its fence.
 */
export class Session implements AsyncIterable<[v1.Frame, Subscription]> {
  readonly #links = new Map<number | undefined, Link>();
  readonly #inbox = new Inbox();
  readonly #nextRequestId = requestIds();
  readonly #host: LinkHost;
  #lastSubscription = 0;
  // What inputs fail with once it has ended, and why it ended unless it was closed.
  #closed: PhysdError | undefined;
  #cause: PhysdError | undefined;

  /** Use `Client.session`. */
  constructor(
    open: OpenExchange,
    private readonly options: SessionOptions,
    private readonly onEnd: () => void,
  ) {
    this.#host = {
      open,
      reconnectMs: options.reconnectMs ?? Infinity,
      report: (error): void => {
        queueMicrotask((options.onError ?? log).bind(undefined, error));
      },
      disconnected: (error): void => options.onDisconnect?.(error),
      end: (error): void => {
        this.#end(error, error);
      },
    };
  }

  /** Applies a batch whole or not at all, and once only, even if it has to be sent again. */
  apply(
    world: World | string,
    commands: readonly v1.CommandInit[],
    options?: ApplyOptions,
  ): Promise<v1.ApplyCommandsResponse> {
    const name = nameOf(world);
    const requestId = options?.requestId ?? this.#nextRequestId();
    const own = { requestId, world: name, fence: options?.fence ?? fenceOf(world), commands };
    const input = new PendingInput(name, requestId ? "repeat by id" : "fail", applied);
    const request = options ? { ...options, ...NOT_SENT, ...own } : own;
    return this.#linkTo(name).send(input, "apply", request, options);
  }

  /** Answers queries from one state, which includes the batches before them. */
  query(
    world: World | string,
    queries: readonly v1.QueryInit[],
    options?: CallOptions,
  ): Promise<Answers> {
    const name = nameOf(world);
    const input = new PendingInput(name, "repeat", answered);
    return this.#linkTo(name).send(input, "query", { world: name, queries }, options);
  }

  /** Steps a paused world. What that changes goes to its subscriptions, before the reply. */
  step(world: World | string, ticks = 1, options?: WriteOptions): Promise<v1.Moment> {
    return this.#control(world, "step", { ticks }, options);
  }

  save(world: World | string, save: string, options?: WriteOptions): Promise<v1.Moment> {
    return this.#control(world, "save", { save }, options);
  }

  /** Goes back to a save, or with none to what the world was created from. */
  restore(world: World | string, save?: string, options?: WriteOptions): Promise<v1.Moment> {
    return this.#control(world, "restore", { save }, options);
  }

  pause(world: World | string, options?: WriteOptions): Promise<v1.Moment> {
    return this.#control(world, "pause", {}, options);
  }

  resume(world: World | string, options?: WriteOptions): Promise<v1.Moment> {
    return this.#control(world, "pause", { resume: true }, options);
  }

  /** Adds a subscription. A world may have many, each with its own options. */
  watch(world: World | string, options: SubscribeOptions = {}): Promise<Subscription> {
    return this.#subscribe(options, () => {
      const fields = { ...Limit.split(options)[1], onFrame: undefined };
      return { watch: checkedOptions({ ...fields, worlds: [nameOf(world)] }), contacts: [] };
    });
  }

  /** Goes on from `Subscription.saveCursor`, of any process and language, with no event lost. */
  takeOver(
    cursor: Uint8Array,
    options: Pick<SubscribeOptions, "onFrame" | keyof CallOptions> = {},
  ): Promise<Subscription> {
    return this.#subscribe(options, () => readCursor(cursor));
  }

  /** The frames of all subscriptions that have no callback, as they came, until the session ends. */
  async *[Symbol.asyncIterator](): AsyncGenerator<[v1.Frame, Subscription], void> {
    for (;;) {
      const next = this.take();
      if (next) yield next;
      else if (this.#cause) throw this.#cause;
      else if (this.#closed) return;
      else await this.#inbox.wait();
    }
  }

  /** Takes the next of those frames if one has come, and never waits. */
  take(): [v1.Frame, Subscription] | undefined {
    const subscription = this.#inbox.oldest?.subscription;
    const frame = subscription?.take();
    return subscription && frame && [frame, subscription];
  }

  /** Ends its subscriptions, and fails with CANCELLED the inputs that have no reply yet. */
  close(): void {
    this.#end(new PhysdError("the session is closed", Code.Canceled));
  }

  #control(
    world: World | string,
    kind: "step" | "save" | "restore" | "pause",
    fields: object,
    options: WriteOptions = {},
  ): Promise<v1.Moment> {
    const name = nameOf(world);
    const input = new PendingInput(name, "fail", reached);
    input.restores = kind === "restore";
    const fence = options.fence ?? fenceOf(world);
    const request = { ...options, ...NOT_SENT, ...fields, world: name, fence };
    return this.#linkTo(name).send(input, kind, request, options);
  }

  #subscribe(
    options: SubscribeOptions,
    read: () => Required<v1.SavedCursor>,
  ): Promise<Subscription> {
    const { report } = this.#host;
    try {
      const { watch, contacts } = read();
      const [world] = watch.worlds;
      const onFrame = options.onFrame ?? this.options.onFrame;
      const host = { link: this.#linkTo(world), inbox: this.#inbox, onFrame, report };
      return new Subscription(++this.#lastSubscription, world, watch, contacts, host).open(options);
    } catch (error) {
      if (!(error instanceof PhysdError)) throw error;
      const outcome = new Outcome<Subscription>();
      outcome.reject(error, report);
      return outcome;
    }
  }

  #linkTo(world: string): Link {
    const shard = shardOf(world);
    let link = this.#links.get(shard);
    if (link) return link;
    this.#links.set(shard, (link = new Link(shard, this.#host)));
    if (this.#closed) link.close(this.#closed);
    return link;
  }

  #end(error: PhysdError, cause?: PhysdError): void {
    if (this.#closed) return;
    this.#closed = error;
    this.#cause = cause;
    for (const link of this.#links.values()) link.close(error, cause);
    this.#inbox.wake();
    this.onEnd();
  }
}

function log(error: PhysdError): void {
  console.error(`physd: ${JSON.stringify(error.message)}`);
}

function applied(reply: v1.Reply): v1.ApplyCommandsResponse {
  return reply.applied as v1.ApplyCommandsResponse;
}

function answered(reply: v1.Reply): Answers {
  return toAnswers(reply.answered as v1.QueryWorldResponse);
}

function reached(reply: v1.Reply): v1.Moment {
  return reply.reached as v1.Moment;
}

function readCursor(bytes: Uint8Array): Required<v1.SavedCursor> {
  const refusal = invalid("cursor", "is not what saveCursor returns");
  let saved: v1.SavedCursor;
  try {
    saved = decode(SavedCursorSchema, bytes) as v1.SavedCursor;
  } catch {
    throw refusal;
  }
  const { watch, contacts } = saved;
  if (watch?.worlds.length !== 1) throw refusal;
  for (const cursor of watch.cursors) cursor.handedOver = true;
  return { watch, contacts };
}
