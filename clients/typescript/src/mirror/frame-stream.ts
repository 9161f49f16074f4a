// Feeds a mirror from a WatchWorlds call of its own, and resumes that after a break.
import { Code } from "@connectrpc/connect";
import { shardOf, type Connection } from "../connection.js";
import { fromCall, hasCode, PhysdError, silenceError } from "../errors.js";
import type * as v1 from "../generated/types.js";
import { Limit, type CallOptions } from "../limit.js";
import { backOff, SILENCE_LIMIT_MS } from "../retries.js";
import { Mirror, type FrameSource } from "./mirror.js";
import { Unpacker } from "./unpacker.js";

// Answers that asking again would not change.
const REFUSALS = [
  Code.InvalidArgument,
  Code.NotFound,
  Code.PermissionDenied,
  Code.FailedPrecondition,
  Code.Unimplemented,
  Code.Unauthenticated,
];

/** What a subscriber is sent. */
export type WatchOptions = Pick<
  v1.WatchWorldsRequestInit,
  | "includeVelocities"
  | "interest"
  | "every"
  | "precision"
  | "omitPoses"
  | "omitStates"
  | "events"
  | "idleTicks"
  | "byteBudget"
  | "queries"
  | "forPlayer"
>;

/** The signal and the timeout are for the first frame. */
export interface MirrorOptions extends WatchOptions, CallOptions {
  /** Called before each attempt to resume. To give up, throw or close the mirror. */
  onDisconnect?: (error: PhysdError) => void;
}

interface Reading {
  stop: AbortController;
  frames: AsyncGenerator<v1.Frame, void>;
}

export class FrameStream implements FrameSource {
  readonly #mirror: Mirror;
  #cursor: v1.CursorInit | undefined;
  #heard = false;
  #reading: Reading | undefined;
  // It has been applied, but no loop has been given it yet.
  #first: v1.Frame | undefined;

  private constructor(
    private readonly connection: Connection,
    private readonly world: string,
    private readonly options: WatchOptions,
    private readonly onDisconnect: MirrorOptions["onDisconnect"],
  ) {
    this.#mirror = new Mirror(this, options.every);
  }

  static async open(
    connection: Connection,
    world: string,
    options: MirrorOptions,
  ): Promise<Mirror> {
    const [limit, { onDisconnect, ...fields }] = Limit.split(options);
    limit.check();
    const stream = new FrameStream(connection, world, fields, onDisconnect);
    const { stop, frames } = stream.#read();
    const release = limit.watch(stop.abort.bind(stop));
    const { value } = await frames.next().finally(release);
    if (!value) throw stop.signal.reason as PhysdError;
    stream.#first = stream.#mirror.apply(value);
    return stream.#mirror;
  }

  async *frames(): AsyncGenerator<v1.Frame, void> {
    if (this.#mirror.deleted && !this.#reading) return;
    const reading = this.#reading ?? this.#read();
    const first = this.#first;
    this.#first = undefined;
    try {
      if (first) yield first;
      for await (const frame of reading.frames) yield this.#mirror.apply(frame);
    } finally {
      if (this.#reading === reading) this.close();
    }
  }

  close(): void {
    this.#reading?.stop.abort();
    this.#reading = undefined;
  }

  #read(): Reading {
    const stop = new AbortController();
    return (this.#reading = { stop, frames: this.#resuming(stop.signal) });
  }

  /** Goes on from the last frame that was taken, until the world is deleted or `stop` fires. */
  async *#resuming(stop: AbortSignal): AsyncGenerator<v1.Frame, void> {
    for (let failures = 0; ;) {
      try {
        for await (const frame of this.#attempt(stop)) {
          if (stop.aborted) return;
          this.#cursor = { world: this.world, epoch: frame.epoch, sequence: frame.sequence };
          failures = 0;
          yield frame;
          if (frame.deleted) return;
        }
        throw new PhysdError("the stream ended before the world did", Code.Unavailable);
      } catch (error) {
        if (stop.aborted) return;
        // A stream that is cut short can fail with any code, so only a fresh one can be refused.
        if (!this.#cursor || (!this.#heard && hasCode(error, ...REFUSALS))) throw error;
        this.onDisconnect?.(fromCall(error));
      }
      await backOff(++failures);
    }
  }

  async *#attempt(stop: AbortSignal): AsyncGenerator<v1.Frame, void> {
    stop.throwIfAborted();
    this.#heard = false;
    const call = new AbortController();
    const abort = call.abort.bind(call, undefined);
    stop.addEventListener("abort", abort);
    // In a browser each call has a connection of its own, which may die while others are answered.
    let watchdog = setTimeout(abort, SILENCE_LIMIT_MS);
    const unpacker = new Unpacker();
    try {
      for await (const { frames, framePart } of this.#watch(call.signal)) {
        clearTimeout(watchdog);
        this.#heard = true;
        const joined = framePart && unpacker.join(framePart);
        for (const frame of joined ? [...frames, joined] : frames) yield unpacker.unpack(frame);
        watchdog = setTimeout(abort, SILENCE_LIMIT_MS);
      }
    } catch (error) {
      throw call.signal.aborted ? silenceError() : error;
    } finally {
      clearTimeout(watchdog);
      stop.removeEventListener("abort", abort);
      call.abort();
    }
  }

  #watch(signal: AbortSignal): AsyncIterable<v1.WatchWorldsResponse> {
    const cursors = this.#cursor ? [this.#cursor] : [];
    const request = { ...this.options, worlds: [this.world], cursors, shareShapes: true };
    return this.connection.stream(
      "watchWorlds",
      shardOf(this.world),
      request,
      new Limit({ signal }),
    );
  }
}
