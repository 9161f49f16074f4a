// The WebSocket to the game server, with as much added latency as the player asks for.
import type { Status } from "../shared/messages.js";

/** Runs tasks after a delay, and in order even when the delay shrinks. */
class DelayLine {
  readonly #tasks: (() => void)[] = [];

  add(delayMs: number, task: () => void): void {
    this.#tasks.push(task);
    const runOldest = (): void => this.#tasks.shift()?.();
    if (delayMs > 0) setTimeout(runOldest, delayMs);
    else runOldest();
  }
}

// RFC 6455, section 5.2, for a server's message of under 64 KiB.
const framingOf = (bytes: number): number => (bytes < 126 ? 2 : 4);

export class Link {
  /** Of the round trip. Each way gets half. */
  addedLatencyMs = 0;
  /** With the WebSocket's framing. */
  receivedBytes = 0;
  onUpdate: ((update: ArrayBuffer) => void) | undefined;
  onStatus: ((status: Status) => void) | undefined;
  onClose: ((reason: string) => void) | undefined;
  readonly #socket: WebSocket;
  readonly #incoming = new DelayLine();
  readonly #outgoing = new DelayLine();

  constructor(url: string) {
    this.#socket = new WebSocket(url);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>): void => {
      const bytes = typeof data === "string" ? data.length : data.byteLength;
      this.receivedBytes += bytes + framingOf(bytes);
      this.#incoming.add(this.addedLatencyMs / 2, () => {
        if (typeof data === "string") this.onStatus?.(JSON.parse(data) as Status);
        else this.onUpdate?.(data);
      });
    };
    this.#socket.onclose = ({ reason }): void => this.onClose?.(reason);
  }

  send(text: string): void {
    this.#outgoing.add(this.addedLatencyMs / 2, () => {
      if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(text);
    });
  }

  close(): void {
    this.onClose = undefined;
    this.#socket.close();
  }
}
