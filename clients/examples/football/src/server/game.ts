// The rooms, which share one session, and the web server that leads pages to them.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import { isIPv6, type AddressInfo } from "node:net";
import { extname } from "node:path";
import type { Client, Session } from "physd";
import { WebSocketServer, type VerifyClientCallbackAsync } from "ws";
import { scene } from "../shared/scene.js";
import { Close, Connection, MOST_MESSAGE_BYTES } from "./connection.js";
import { Room } from "./room.js";

export interface GameOptions {
  /** Default 127.0.0.1. */
  host?: string;
  /** Default any that is free. */
  port?: number;
  /** Default 3. */
  rooms?: number;
  /** Where pages may come from, besides the server's own address. */
  origins?: string[];
  /** Whether the rooms wait to be stepped or resumed. */
  paused?: boolean;
}

const CONNECTIONS_PER_ROOM = 64;
const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};
const HEADERS = {
  "content-security-policy":
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "cache-control": "no-cache",
};

/** It reads the page's files once, so no request ever names a path on the disk. */
function servePage(): RequestListener {
  const folder = new URL("../page/", import.meta.url);
  const files = new Map(
    readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder))]),
  );
  return ({ url = "" }, response) => {
    const name = url.split("?")[0].slice(1) || "index.html";
    const file = files.get(name);
    if (!file) response.writeHead(404, HEADERS).end();
    else
      response
        .writeHead(200, { ...HEADERS, "content-type": CONTENT_TYPES[extname(name)] })
        .end(file);
  };
}

export class Game {
  readonly rooms: Room[] = [];
  /** The page's address. */
  url = "";
  #origins: string[] = [];
  readonly #http = createServer(servePage());
  readonly #sockets = new WebSocketServer({
    noServer: true,
    path: "/play",
    maxPayload: MOST_MESSAGE_BYTES,
    // A browser lets any site open a WebSocket to any address, but says which site it was.
    verifyClient: (({ origin }, done): void => {
      done(this.#origins.includes(origin), 403, "This origin is not allowed");
    }) satisfies VerifyClientCallbackAsync,
  });

  static async start(client: Client, session: Session, options: GameOptions = {}): Promise<Game> {
    const game = new Game();
    try {
      await game.#openRooms(client, session, options);
      await game.#listen(options);
    } catch (error) {
      await game.close();
      throw error;
    }
    return game;
  }

  /** Drops the pages, and deletes the worlds. */
  async close(): Promise<void> {
    for (const socket of this.#sockets.clients) socket.terminate();
    this.#http.close();
    this.#http.closeAllConnections();
    for (const room of this.rooms.splice(0)) await room.close();
  }

  async #openRooms(client: Client, session: Session, options: GameOptions): Promise<void> {
    const { rooms = 3, paused } = options;
    for (let room = 1; room <= rooms; ++room) {
      const world = await client.createWorld(`football-${room}`, scene(), { paused });
      this.rooms.push(new Room(session, world, { room, rooms }));
      await this.rooms[room - 1].open();
    }
  }

  async #listen({ host = "127.0.0.1", port = 0, origins = [] }: GameOptions): Promise<void> {
    this.#http.maxConnections = CONNECTIONS_PER_ROOM * this.rooms.length;
    this.#http.on("upgrade", (request, socket, head) => {
      this.#sockets.handleUpgrade(request, socket, head, (opened) => {
        this.#admit(new Connection(opened), request);
      });
    });
    await once(this.#http.listen(port, host), "listening");
    const originAt = (name: string): string =>
      new URL(`http://${name}:${(this.#http.address() as AddressInfo).port}`).origin;
    this.url = originAt(isIPv6(host) ? `[${host}]` : host);
    this.#origins = [this.url, originAt("localhost"), ...origins];
  }

  /** A page gets the room that it names, or else the first that has a bot. */
  #admit(page: Connection, { url = "" }: IncomingMessage): void {
    const wanted = new URLSearchParams(url.split("?")[1]).get("room");
    const rooms = this.rooms.filter((_, index) => wanted === null || wanted === String(index + 1));
    if (rooms.length === 0) page.close(Close.refused, "There is no such room.");
    else if (!rooms.some((room) => room.join(page))) page.close(Close.full, "Every seat is taken.");
  }
}
