// One world's frames, joined from their parts and resumed after a break.
import { fromBinary } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { joinParts, shardHeaders, shardOf, type Stub } from "./connection.js";
import { hasCode } from "./errors.js";
import { FrameSchema, type Frame as FrameMessage } from "./generated/physd/v1/frame_pb.js";
import { WatchWorldsRequestSchema } from "./generated/physd/v1/stream_pb.js";
import type { Cursor, Frame, WatchWorldsRequestInit } from "./generated/types.js";
import { silenceError } from "./keepalive.js";
import { toMessage, toPlain } from "./plain.js";
import { expandPoses } from "./poses.js";

// The daemon sends a heartbeat at least every ten seconds. This finds a stream that has died while
// other calls are answered, as in a browser, where each has a connection of its own.
const SILENCE_LIMIT_MS = 25_000;
const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 500;
// Answers that asking again would not change.
const REFUSALS = [
  Code.InvalidArgument,
  Code.NotFound,
  Code.PermissionDenied,
  Code.FailedPrecondition,
  Code.Unimplemented,
  Code.Unauthenticated,
];

export interface MirrorOptions extends Pick<
  WatchWorldsRequestInit,
  "includeVelocities" | "interest" | "every" | "precision"
> {
  /** Called before each attempt to resume. To give up, throw or close the mirror. */
  onDisconnect?: (error: ConnectError) => void;
}

export class FrameStream {
  #cursor: Cursor | undefined;
  #heard = false;

  constructor(
    private readonly stub: Stub,
    private readonly world: string,
    private readonly options: MirrorOptions,
  ) {}

  /** Goes on from the last frame that was taken, until the world is deleted or `stop` fires. */
  async *frames(stop: AbortSignal): AsyncGenerator<Frame, void> {
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(2 * delay, LONGEST_RETRY_MS)) {
      try {
        for await (const message of this.#attempt(stop)) {
          if (stop.aborted) return;
          const frame = toPlain(FrameSchema, message) as Frame;
          if (frame.poses) expandPoses(frame.poses);
          this.#cursor = { world: this.world, epoch: frame.epoch, sequence: frame.sequence };
          delay = FIRST_RETRY_MS;
          yield frame;
          if (frame.deleted) return;
        }
        throw new ConnectError("the stream ended before the world did", Code.Unavailable);
      } catch (error) {
        if (stop.aborted) return;
        // A stream that is cut short can fail with any code, so only a fresh one can be refused.
        if (!this.#cursor || (!this.#heard && hasCode(error, ...REFUSALS))) throw error;
        this.options.onDisconnect?.(ConnectError.from(error));
      }
      await new Promise((resolve) => setTimeout(resolve, delay * (0.5 + Math.random() / 2)));
    }
  }

  async *#attempt(stop: AbortSignal): AsyncGenerator<FrameMessage, void> {
    stop.throwIfAborted();
    this.#heard = false;
    const { includeVelocities, interest, every, precision } = this.options;
    const request = toMessage(WatchWorldsRequestSchema, {
      ...{ includeVelocities, interest, every, precision },
      worlds: [this.world],
      cursors: this.#cursor ? [this.#cursor] : [],
    });
    const call = new AbortController();
    const abort = (): void => {
      call.abort(silenceError());
    };
    stop.addEventListener("abort", abort);
    let watchdog = setTimeout(abort, SILENCE_LIMIT_MS);
    let parts: Uint8Array[] = [];
    try {
      const options = { headers: shardHeaders(shardOf(this.world)), signal: call.signal };
      for await (const { frames, framePart } of this.stub.watchWorlds(request, options)) {
        clearTimeout(watchdog);
        this.#heard = true;
        yield* frames;
        if (framePart) parts.push(framePart.data);
        if (framePart?.last) {
          yield fromBinary(FrameSchema, joinParts(parts));
          parts = [];
        }
        watchdog = setTimeout(abort, SILENCE_LIMIT_MS);
      }
    } finally {
      clearTimeout(watchdog);
      stop.removeEventListener("abort", abort);
      call.abort();
    }
  }
}
