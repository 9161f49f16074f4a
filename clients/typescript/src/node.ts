import type { SecureClientSessionOptions } from "node:http2";
import { createConnection, type Socket } from "node:net";
import { Code, ConnectError, type Interceptor, type Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { Client } from "./client.js";
import { authorize, type CommonOptions } from "./connection.js";
import { keepAlive } from "./keepalive.js";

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
  const refusal = (problem: string): ConnectError =>
    new ConnectError(`server: ${problem}`, Code.InvalidArgument);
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
  const sessionManager = new Http2SessionManager(baseUrl, {}, session);
  const drop = (reason?: Error): void => {
    sessionManager.abort(reason);
  };
  const transport = (...more: Interceptor[]): Transport =>
    createGrpcTransport({ baseUrl, sessionManager, interceptors: [...interceptors, ...more] });
  return new Client(transport(keepAlive(transport(), drop)), drop);
}
