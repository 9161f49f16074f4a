import { Code, ConnectError } from "@connectrpc/connect";
import { decode } from "./codec/decode.js";
import { ErrorInfoSchema } from "./generated/physd/v1/error_pb.js";
import type { ErrorInfo } from "./generated/types.js";

const CODES = new Map<unknown, Code>(
  Object.values(Code).flatMap((code) => (typeof code === "string" ? [] : [[code, code]])),
);

/** What every call and input fails with. `rawMessage` is the message without the code. */
export class PhysdError extends ConnectError {
  /** Such as "FENCED", or else the name of the code. */
  readonly reason: string;
  /** The path of the field at fault, or empty. */
  readonly field: string;
  /** The reason's metadata, such as `next_tick`. The inherited `metadata` holds the trailers. */
  readonly info: Record<string, string>;

  constructor(message: string, code: Code, info?: Partial<ErrorInfo>, source?: ConnectError) {
    super(message, code, source?.metadata, undefined, source?.cause);
    if (source) this.details = source.details;
    this.info = info?.metadata ?? {};
    this.reason = info?.reason || nameOf(code);
    this.field = "field" in this.info ? this.info.field : "";
  }

  // The inherited test would pass any ConnectError.
  static override [Symbol.hasInstance](value: unknown): boolean {
    return Object.prototype.isPrototypeOf.call(this.prototype, value as object);
  }
}

// As gRPC spells it.
function nameOf(code: Code): string {
  if (code === Code.Canceled) return "CANCELLED";
  return Code[code].replace(/\B[A-Z]/g, "_$&").toUpperCase();
}

/** Takes the number that a message has for a status. */
export function toCode(status: number): Code {
  return CODES.get(status) ?? Code.Unknown;
}

export function invalid(field: string, problem: string): PhysdError {
  const message = field ? `${field}: ${problem}` : problem;
  return new PhysdError(message, Code.InvalidArgument, { metadata: field ? { field } : {} });
}

// Connect gives a connection that was cut one of these, by how far the call had come.
const CODES_OF_A_CUT = [Code.Aborted, Code.Canceled, Code.Internal, Code.Unknown];

/** Reads the details of a call's failure. A broken connection is always UNAVAILABLE. */
export function fromCall(thrown: unknown): PhysdError {
  if (thrown instanceof PhysdError) return thrown;
  const error = ConnectError.from(thrown);
  const detail = error.details.find(
    (each) => "type" in each && each.type === "google.rpc.ErrorInfo",
  );
  const info = detail && (decode(ErrorInfoSchema, detail.value as Uint8Array) as ErrorInfo);
  const cut =
    !error.metadata.has("grpc-status") &&
    (CODES_OF_A_CUT.includes(error.code) || error.rawMessage.startsWith("protocol error"));
  return new PhysdError(error.rawMessage, cut ? Code.Unavailable : error.code, info, error);
}

export function hasCode(error: unknown, ...codes: Code[]): boolean {
  return error instanceof ConnectError && codes.includes(error.code);
}

export function isUnreachable(error: unknown): boolean {
  return hasCode(error, Code.Unavailable, Code.DeadlineExceeded);
}

export function silenceError(): PhysdError {
  return new PhysdError("the daemon has gone silent", Code.Unavailable);
}
