// One Exchange call, on a connection of its own. Connect's two-way streams pass each message
// through a chain of async generators, which would cost more than the rest of a tick.
import { connect, constants, type ClientHttp2Session, type ClientHttp2Stream } from "node:http2";
import type { IncomingHttpHeaders, SecureClientSessionOptions } from "node:http2";
import { Code } from "@connectrpc/connect";
import { codeFromHttpStatus, findTrailerError } from "@connectrpc/connect/protocol-grpc";
import { fromCall, PhysdError, silenceError } from "../errors.js";
import { SILENCE_LIMIT_MS } from "../retries.js";
import type { Exchange, ExchangeListener } from "./link.js";

// A gRPC message starts with a flag for compression, and its length.
const PREFIX_BYTES = 5;
// The bytes that the daemon may send ahead. HTTP/2's 64 KiB would slow a large first frame.
const WINDOW_BYTES = 1 << 20;
const CHECK_INTERVAL_MS = 5000;
const HEADERS = {
  ":method": "POST",
  ":path": "/physd.v1.WorldService/Exchange",
  "content-type": "application/grpc",
  te: "trailers",
};

export class Http2Exchange implements Exchange {
  readonly #connection: ClientHttp2Session;
  readonly #stream: ClientHttp2Stream;
  readonly #watchdog = setInterval(this.#checkSilence.bind(this), CHECK_INTERVAL_MS).unref();
  #listener: ExchangeListener | undefined;
  // Counted in firings of the timer, so that a blocked event loop is not taken for silence.
  #silentMs = 0;
  #status: PhysdError | undefined;
  // The start of a message, and how many bytes it needs before it is worth looking at again.
  #chunks: Buffer[] = [];
  #missing = 0;

  constructor(
    url: string,
    options: SecureClientSessionOptions,
    headers: Record<string, string>,
    listener: ExchangeListener,
  ) {
    this.#listener = listener;
    const end = this.#end.bind(this);
    this.#connection = connect(url, { ...options, settings: { initialWindowSize: WINDOW_BYTES } })
      .on("connect", () => {
        if (!this.#connection.destroyed) this.#connection.setLocalWindowSize(WINDOW_BYTES);
      })
      .on("error", end);
    this.#stream = this.#connection
      .request({ ...HEADERS, ...headers })
      .on("response", this.#readStatus.bind(this))
      .on("trailers", this.#readStatus.bind(this))
      .on("data", this.#read.bind(this))
      .on("drain", () => this.#listener?.drained())
      .on("error", end)
      .on("end", end)
      .on("close", end);
  }

  get writable(): boolean {
    return !this.#stream.writableNeedDrain;
  }

  write(pieces: readonly Uint8Array[], size: number): void {
    const message = Buffer.allocUnsafe(PREFIX_BYTES + size);
    message[0] = 0;
    let offset = message.writeUInt32BE(size, 1);
    for (const piece of pieces) {
      message.set(piece, offset);
      offset += piece.length;
    }
    this.#stream.write(message);
  }

  close(): void {
    this.#listener = undefined;
    clearInterval(this.#watchdog);
    // The call is cancelled first, so that its end does not wait on the connection's.
    this.#stream.close(constants.NGHTTP2_CANCEL);
    setTimeout(this.#connection.destroy.bind(this.#connection), 0);
  }

  #read(chunk: Buffer): void {
    this.#silentMs = 0;
    if (this.#status) return;
    if (this.#chunks.length > 0) {
      this.#chunks.push(chunk);
      if ((this.#missing -= chunk.length) > 0) return;
      chunk = Buffer.concat(this.#chunks.splice(0));
    }
    for (let start = 0; start < chunk.length;) {
      const hasPrefix = chunk.length - start >= PREFIX_BYTES;
      const end = start + PREFIX_BYTES + (hasPrefix ? chunk.readUInt32BE(start + 1) : 0);
      if (end > chunk.length) {
        this.#chunks.push(chunk.subarray(start));
        this.#missing = end - chunk.length;
        return;
      }
      const { buffer, byteOffset } = chunk;
      start += PREFIX_BYTES;
      this.#listener?.received(new Uint8Array(buffer, byteOffset + start, end - start));
      start = end;
    }
  }

  #readStatus(headers: IncomingHttpHeaders): void {
    const http = Number(headers[":status"] ?? 200);
    if (http !== 200) {
      this.#status = new PhysdError(`HTTP ${http}`, codeFromHttpStatus(http));
    } else if ("grpc-status" in headers) {
      const fields = Object.entries(headers).filter(([name]) => name.startsWith("grpc-"));
      const error = findTrailerError(new Headers(fields as [string, string][]));
      // Messages that came before the trailers may still be waiting to be read.
      this.#stream.prependOnceListener("end", () => (this.#status = error && fromCall(error)));
    }
  }

  #checkSilence(): void {
    this.#silentMs += CHECK_INTERVAL_MS;
    if (this.#silentMs >= SILENCE_LIMIT_MS) this.#end(silenceError());
  }

  #end(cause?: Error): void {
    const listener = this.#listener;
    if (!listener) return;
    this.close();
    const message = cause instanceof PhysdError ? cause.rawMessage : cause?.message;
    listener.ended(this.#status ?? new PhysdError(message ?? "the stream ended", Code.Unavailable));
  }
}
