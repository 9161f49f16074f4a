import type { ClientHttp2Stream, Http2Session, SecureClientSessionOptions } from "node:http2";
import { createConnection, type Socket } from "node:net";
import { Code, ConnectError, type Interceptor, type Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { Client } from "./client.js";
import { authorize, shardHeaders, tokenHeaders, type CommonOptions } from "./connection.js";
import { invalid } from "./errors.js";
import { keepAlive } from "./keepalive.js";
import { Http2Exchange } from "./session/http2-exchange.js";
import type { OpenExchange } from "./session/link.js";
import { Session, type SessionOptions } from "./session/session.js";

export * from "./common.js";

/** The contents of PEM files. */
export interface TlsOptions {
  /** The authority that signed the daemon's certificate. Default the system's. */
  ca?: string | Uint8Array;
  /** For a daemon that asks for a client certificate. */
  cert?: string | Uint8Array;
  key?: string | Uint8Array;
}

export interface ConnectOptions extends CommonOptions {
  tls?: boolean | TlsOptions;
}

// In bytes, on Linux.
const LONGEST_SOCKET_PATH = 107;

// Node.js would cut a long path short, and so might reach another socket.
function socketPath(server: string, options: ConnectOptions): string | undefined {
  if (!server.startsWith("unix:")) return undefined;
  const refusal = (problem: string): ConnectError => invalid("server", problem);
  const path = server.replace(/^unix:(\/\/(?=\/))?/, "");
  const bytes = Buffer.byteLength(path);
  if (bytes === 0 || path.startsWith("//")) throw refusal("a socket's address must be unix:PATH");
  if (bytes > LONGEST_SOCKET_PATH)
    throw refusal(
      `a socket's path may have at most ${LONGEST_SOCKET_PATH} bytes, but has ${bytes}`,
    );
  if (options.tls) throw refusal("a Unix socket has no TLS");
  return path;
}

// Connect gives a socket that is missing or forbidden another code than a port that is closed.
function unavailableWithoutSocket(path: string): Interceptor {
  return (next) => (request) =>
    next(request).catch((error: unknown) => {
      const cause = ConnectError.from(error).cause as NodeJS.ErrnoException | undefined;
      if (cause?.syscall !== "connect") throw error;
      throw new ConnectError(`unix:${path}: ${cause.message}`, Code.Unavailable);
    });
}

/** Counts the requests that went to a server which spoke HTTP/2, and so may have been carried out. */
class CountingSessionManager extends Http2SessionManager {
  deliveries = 0;
  readonly #hasAnswered = new WeakMap<Http2Session, boolean>();

  override async request(
    ...request: Parameters<Http2SessionManager["request"]>
  ): Promise<ClientHttp2Stream> {
    const stream = await super.request(...request);
    const { session } = stream;
    if (session && this.#hasAnswered.get(session)) ++this.deliveries;
    if (!session || this.#hasAnswered.has(session)) return stream;
    this.#hasAnswered.set(session, false);
    session.once("remoteSettings", () => {
      this.#hasAnswered.set(session, true);
      ++this.deliveries;
    });
    return stream;
  }
}

/** Speaks gRPC to `HOST:PORT` or `unix:PATH`. The connection is made by the first call. */
export function connect(server = "127.0.0.1:50051", options: ConnectOptions = {}): Client {
  const path = socketPath(server, options);
  const baseUrl = `${options.tls ? "https" : "http"}://${path ? "localhost" : server}`;
  const { ca, cert, key } = typeof options.tls === "object" ? options.tls : ({} as TlsOptions);
  const pem = (file?: string | Uint8Array): Buffer | undefined =>
    file === undefined ? undefined : Buffer.from(file);
  const tls = { ca: pem(ca), cert: pem(cert), key: pem(key) };
  // By default Node.js refuses new calls while a session holds over 10 MB, as a large upload does.
  const session: SecureClientSessionOptions = { ...tls, maxSessionMemory: Number.MAX_SAFE_INTEGER };
  if (path) session.createConnection = (): Socket => createConnection({ path });
  const interceptors = [authorize(options), ...(path ? [unavailableWithoutSocket(path)] : [])];
  const sessionManager = new CountingSessionManager(baseUrl, {}, session);
  const drop = (reason?: Error): void => {
    sessionManager.abort(reason);
  };
  const transport = (...more: Interceptor[]): Transport =>
    createGrpcTransport({ baseUrl, sessionManager, interceptors: [...interceptors, ...more] });
  const openExchange: OpenExchange = (shard, listener) =>
    new Http2Exchange(
      baseUrl,
      session,
      { ...tokenHeaders(options), ...shardHeaders(shard) },
      listener,
    );
  const sessions = new Set<Session>();
  return new Client({
    transport: transport(keepAlive(transport(), drop)),
    deliveries: () => sessionManager.deliveries,
    openSession(sessionOptions: SessionOptions): Session {
      const opened: Session = new Session(openExchange, sessionOptions, () =>
        sessions.delete(opened),
      );
      sessions.add(opened);
      return opened;
    },
    close(): void {
      for (const opened of sessions) opened.close();
      drop();
    },
  });
}
