import { encode } from "../codec/encode.js";
import { PhysdError } from "../errors.js";
import { ExchangeRequestSchema } from "../generated/physd/v1/stream_pb.js";
import type * as v1 from "../generated/types.js";
import { Outcome } from "./outcome.js";

const NOTHING = new Uint8Array();

/** What becomes of an input that has no reply when its stream breaks. */
export type OnBreak =
  /** It changes nothing, so it is sent again. */
  | "repeat"
  /** It has a request id, so it is sent again for as long as the daemon would know that. */
  | "repeat by id"
  /** It may have been done, so it fails, and so do the world's later inputs. */
  | "fail"
  /** It concerned only that stream. */
  | "drop";

/** One input of a session, from when it is made until its reply comes. */
export class PendingInput<Value = unknown> {
  readonly outcome = new Outcome<Value>();
  /** An ExchangeRequest with this input alone. Those that are joined make one with them all. */
  bytes: Uint8Array = NOTHING;
  tag = 0;
  /** When it was first written, by `performance.now`. */
  sentAt: number | undefined;
  /** For a large input, the streams that have ended with it unanswered. */
  breaks = 0;
  /** Whether it makes the world forget its request ids. */
  restores = false;
  /** Stops watching its signal and its deadline. */
  release: (() => void) | undefined;

  /** `accept` is called with a reply that says OK, even if the input has been given up. */
  constructor(
    readonly world: string,
    public onBreak: OnBreak,
    readonly accept: (reply: v1.Reply) => Value,
    readonly refused?: (error: PhysdError) => void,
  ) {}

  /** Throws INVALID_ARGUMENT with the path that the same fault has in a call. */
  encode(tag: number, kind: keyof v1.Input, request: object): void {
    this.tag = tag;
    try {
      const input: Record<string, unknown> = { tag };
      input[kind] = request;
      this.bytes = encode(ExchangeRequestSchema, { inputs: [input] });
    } catch (error) {
      if (!(error instanceof PhysdError)) throw error;
      const inner = (text: string): string => text.replace(`inputs[0].${kind}.`, "");
      const metadata = { field: inner(error.field) };
      throw new PhysdError(inner(error.rawMessage), error.code, { metadata });
    }
  }

  succeed(reply: v1.Reply): void {
    this.release?.();
    this.outcome.resolve(this.accept(reply));
  }

  fail(error: PhysdError, report?: (error: PhysdError) => void): void {
    if (this.outcome.settled) return;
    this.release?.();
    this.outcome.reject(error, report);
    this.refused?.(error);
  }
}
