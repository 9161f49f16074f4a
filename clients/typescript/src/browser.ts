import { Code, ConnectError, type Interceptor, type Transport } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { Client } from "./client.js";
import { authorize, type CommonOptions } from "./connection.js";
import { keepAlive } from "./keepalive.js";

export * from "./common.js";

export type ConnectOptions = CommonOptions;

/** Speaks gRPC-Web to the URL of a daemon's web port. With `https`, the browser does the TLS. */
export function connect(url = "http://127.0.0.1:8080", options: ConnectOptions = {}): Client {
  const transport = (...more: Interceptor[]): Transport =>
    createGrpcWebTransport({
      baseUrl: url,
      interceptors: [authorize(options), ...more],
      fetch: reach,
    });
  // A page cannot tell whether a request that failed had reached anyone.
  return new Client({ transport: transport(keepAlive(transport())), deliveries: () => 0 });
}

// Gives a daemon that is down the code that it has in gRPC.
async function reach(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  try {
    return await fetch(input, init);
  } catch (error) {
    throw error instanceof TypeError ? ConnectError.from(error, Code.Unavailable) : error;
  }
}
