// A page's WebSocket, with bounds on what the page can cost the server.
import type { WebSocket } from "ws";

/** The codes of RFC 6455, section 7.4, and its registry. */
export const Close = { refused: 1008, failed: 1011, full: 1013 };

export const MOST_MESSAGE_BYTES = 64;
const MOST_UNSENT_BYTES = 256 * 1024;
// A page sends at most 60 inputs a second, but a stalled network delivers many at once.
const MESSAGES_PER_SECOND = 120;
const MOST_MESSAGES_AT_ONCE = 1200;
const PING_MS = 15_000;

export class Connection {
  onMessage: ((text: string) => void) | undefined;
  /** Called once, as soon as either side has begun to close. */
  onClose: (() => void) | undefined;
  #open = true;
  #heard = true;
  #allowance = MOST_MESSAGES_AT_ONCE;
  #chargedAt = performance.now();
  readonly #pinging = setInterval(this.#ping.bind(this), PING_MS);

  constructor(private readonly socket: WebSocket) {
    socket.on("message", (data: Buffer, isBinary) => {
      if (isBinary) this.close(Close.refused, "Messages must be text.");
      else if (this.charge(1)) this.onMessage?.(data.toString());
    });
    for (const event of ["ping", "pong"]) socket.on(event, () => this.charge(1));
    // After an error, such as a message that is too long, ws closes the socket and says why.
    for (const event of ["error", "close"]) socket.on(event, this.#end.bind(this));
  }

  /** Counts messages against the page's rate, and says whether it may go on. */
  charge(messages: number): boolean {
    const now = performance.now();
    const earned = ((now - this.#chargedAt) / 1000) * MESSAGES_PER_SECOND;
    this.#allowance = Math.min(this.#allowance + earned, MOST_MESSAGES_AT_ONCE) - messages;
    this.#chargedAt = now;
    this.#heard = true;
    if (this.#allowance < 0) this.close(Close.refused, "Too many messages.");
    return this.#open;
  }

  send(data: Uint8Array | string): void {
    if (this.#isBehind()) this.socket.terminate();
    else if (this.#open) this.socket.send(data);
  }

  close(code: number, reason: string): void {
    if (this.#open) this.socket.close(code, reason);
    this.#end();
  }

  #isBehind(): boolean {
    return this.socket.bufferedAmount > MOST_UNSENT_BYTES;
  }

  #ping(): void {
    if (this.#heard && !this.#isBehind()) this.socket.ping();
    else this.socket.terminate();
    this.#heard = false;
  }

  #end(): void {
    if (!this.#open) return;
    this.#open = false;
    clearInterval(this.#pinging);
    this.onClose?.();
  }
}
