// Bounds the frames that wait in a subscription, by suspending it and resuming from its cursor.
import type * as v1 from "../generated/types.js";

const MOST_WAITING_FRAMES = 256;
const MOST_SKIMMED_EVENTS = 100_000;

/** To resume is to unsubscribe and then watch, so that every older frame comes before the reply. */
export type Action = "unsubscribe" | "resume" | "update";

type State =
  | "live"
  /**
   * Only the events of its frames are kept. A paused world may be stepped for longer than a cursor
   * lasts, so its subscription stays open.
   */
  | "skimming"
  /** Likewise, until the reply to its unsubscribe. */
  | "leaving"
  /** Its frames are dropped. */
  | "suspended"
  /** Likewise, until the reply to its watch. */
  | "resuming";

export class Flow {
  /** The last that the program asked for and the daemon accepted. */
  options: v1.WatchWorldsRequest;
  // Those that frames now come for. A cursor is good only with the options of its frame.
  #served: v1.WatchWorldsRequest;
  #cursorOptions: v1.WatchWorldsRequest;
  #cursor: v1.CursorInit | undefined;
  #state: State = "live";
  // The events of the frames that were skimmed, if any were.
  #skimmed: v1.Event[] | undefined;
  #mustUnsubscribe = false;
  #mustUpdate = false;

  constructor(options: v1.WatchWorldsRequest) {
    this.options = this.#served = this.#cursorOptions = options;
    this.#cursor = options.cursors.at(0);
  }

  /** What to watch with, to go on after the last frame that was kept or skimmed. */
  get start(): [v1.WatchWorldsRequest, v1.CursorInit | undefined] {
    // The mirror has missed the rest of the skimmed frames, so it needs a whole one.
    const whole = this.#skimmed && !this.#skimming;
    return [this.#cursorOptions, whole ? { ...this.#cursor, handedOver: true } : this.#cursor];
  }

  /** Returns whether to keep a frame that has come, and adds any skimmed events to it. */
  admit(frame: v1.Frame, waiting: number): boolean {
    if (this.#state === "live" && waiting >= MOST_WAITING_FRAMES && !frame.deleted)
      this.#state = "skimming";
    if (this.#skimming) this.#skim(frame);
    if (this.#state !== "live") return false;
    this.#moveCursor(frame);
    // Any other whole frame follows a gap, and is compared with the pairs of the mirror.
    if (this.#skimmed && (!isWhole(frame) || frame.whole === "WHOLE_REASON_HANDED_OVER"))
      frame.events = this.#skimmed.concat(frame.events);
    this.#skimmed = undefined;
    return true;
  }

  /** Returns what to send now. `updating` says that an update has yet to be answered. */
  nextAction(waiting: number, updating: boolean): Action | undefined {
    if (this.#state === "live" && this.#mustUpdate && !updating) {
      this.#mustUpdate = false;
      return "update";
    }
    if (this.#state === "skimming" && waiting === 0) {
      this.#state = "leaving";
      return "unsubscribe";
    }
    if (this.#state === "suspended" && waiting === 0) {
      this.#state = "resuming";
      return "resume";
    }
    if (this.#state === "suspended" && this.#mustUnsubscribe) {
      this.#mustUnsubscribe = false;
      return "unsubscribe";
    }
    return undefined;
  }

  /** Returns whether a new stream should watch it. */
  reconnect(): boolean {
    if (this.#state === "leaving") this.#state = "resuming";
    return this.#state !== "suspended";
  }

  noteWatched(): void {
    this.#served = this.#cursorOptions;
    this.#mustUpdate = this.#served !== this.options;
    if (this.#state === "resuming") this.#state = "live";
  }

  noteUpdated(options: v1.WatchWorldsRequest): void {
    this.options = this.#served = options;
    this.#mustUpdate = false;
    // The daemon takes the update of a suspended subscription for a new one.
    this.#mustUnsubscribe = this.#state === "suspended";
  }

  noteUnsubscribed(): void {
    if (this.#state === "leaving") this.#state = "suspended";
  }

  get #skimming(): boolean {
    return this.#state === "skimming" || this.#state === "leaving";
  }

  #skim(frame: v1.Frame): void {
    if (isWhole(frame) || !frame.paused || (this.#skimmed?.length ?? 0) >= MOST_SKIMMED_EVENTS) {
      this.#state = "suspended";
      this.#mustUnsubscribe = true;
      return;
    }
    this.#skimmed ??= [];
    for (const event of frame.events) this.#skimmed.push(event);
    this.#moveCursor(frame);
  }

  #moveCursor({ world, epoch, sequence }: v1.Frame): void {
    this.#cursor = { world, epoch, sequence };
    this.#cursorOptions = this.#served;
  }
}

function isWhole(frame: v1.Frame): boolean {
  return frame.whole !== "WHOLE_REASON_UNSPECIFIED";
}
