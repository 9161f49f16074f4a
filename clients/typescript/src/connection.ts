import { fromBinary, toBinary, type DescMethod } from "@bufbuild/protobuf";
import { EmptySchema, type Empty } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import type { Client, Interceptor, Transport } from "@connectrpc/connect";
import { decode } from "./codec/decode.js";
import { encode } from "./codec/encode.js";
import { fromCall, hasCode, invalid, isUnreachable, PhysdError } from "./errors.js";
import { WorldService } from "./generated/physd/v1/world_service_pb.js";
import type * as v1 from "./generated/types.js";
import type { Limit } from "./limit.js";
import { backOff, requestIds, RESEND_WINDOW_MS } from "./retries.js";

export type Stub = Client<typeof WorldService>;
export type Method = keyof Stub;

/** What every kind of connection takes. */
export interface CommonOptions {
  /** Sent as a bearer token with every call. */
  token?: string;
}

export function tokenHeaders({ token }: CommonOptions): Record<string, string> {
  const trimmed = token?.trim();
  if (!trimmed) return {};
  // The error for a bad header would show the token.
  if (/[^ -~]/.test(trimmed)) throw invalid("token", "must be printable ASCII");
  return { authorization: `Bearer ${trimmed}` };
}

export function authorize(options: CommonOptions): Interceptor {
  return (next) => (request) => {
    for (const [name, value] of Object.entries(tokenHeaders(options)))
      request.header.set(name, value);
    return next(request);
  };
}

/** The shard that a name such as "2/match" starts with. */
export function shardOf(world: string): number | undefined {
  const digits = /^(\d+)\//.exec(world)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function shardHeaders(shard: number | undefined): Record<string, string> {
  return shard === undefined ? {} : { "physd-shard": String(shard) };
}

// An empty message keeps every field as an unknown one, so Connect carries the codec's bytes unread.
const OPAQUE = { input: EmptySchema, output: EmptySchema };

function wrap(method: DescMethod, request: object): Empty {
  return fromBinary(EmptySchema, encode(method.input, request));
}

function unwrap(method: DescMethod, response: Empty): unknown {
  return decode(method.output, toBinary(EmptySchema, response));
}

/** Makes calls in plain objects, each to the daemon of a shard or else to any. */
export class Connection {
  readonly stub: Stub;
  readonly #nextRequestId = requestIds();

  /** `deliveries` gives a count that rises when a request goes to a server that has answered. */
  constructor(
    private readonly transport: Transport,
    private readonly deliveries: () => number,
  ) {
    this.stub = createClient(WorldService, transport);
  }

  async call<Response>(
    name: Method,
    shard: number | undefined,
    request: object,
    limit: Limit,
  ): Promise<Response> {
    const method = WorldService.method[name];
    return (await this.#unary(method, shard, wrap(method, request), limit)) as Response;
  }

  /** Gives a batch a request id, and sends it again if it was lost on its way to or from a daemon. */
  async apply(
    request: v1.ApplyCommandsRequestInit & { world: string },
    limit: Limit,
  ): Promise<v1.ApplyCommandsResponse> {
    const method = WorldService.method.applyCommands;
    const requestId = request.requestId ?? request.request_id ?? this.#nextRequestId();
    const message = wrap(method, { ...request, requestId });
    const shard = shardOf(request.world);
    const [window, deliveries] = [limit.within(RESEND_WINDOW_MS), this.deliveries()];
    for (let failures = 1; ; ++failures) {
      try {
        return (await this.#unary(method, shard, message, limit)) as v1.ApplyCommandsResponse;
      } catch (error) {
        if (!requestId || !hasCode(error, Code.Unavailable)) throw error;
        if (failures === 1 && (this.deliveries() === deliveries || isFromProxy(error))) throw error;
        if (await this.#awaitDaemon(shard, window, failures)) continue;
        limit.check();
        const doubt = `${fromCall(error).rawMessage}; the batch may or may not have been done`;
        throw new PhysdError(doubt, Code.Unavailable);
      }
    }
  }

  async *stream<Response>(
    name: Method,
    shard: number | undefined,
    request: object,
    limit: Limit,
  ): AsyncGenerator<Response, void> {
    const method = WorldService.method[name];
    const input = only(wrap(method, request));
    limit.check();
    try {
      const { message: responses } = await this.transport.stream(
        { ...method, ...OPAQUE, methodKind: "server_streaming" },
        limit.signal,
        limit.remainingMs,
        shardHeaders(shard),
        input,
      );
      for await (const response of responses) yield unwrap(method, response) as Response;
    } catch (error) {
      throw limit.error ?? fromCall(error);
    }
  }

  // Returns whether a daemon answered in time. It asks with a call that changes nothing, since a
  // batch that waited for a connection might arrive after the daemon has forgotten its id.
  async #awaitDaemon(shard: number | undefined, window: Limit, failures: number): Promise<boolean> {
    for (let answered = false; !window.error; ++failures) {
      if (answered) return true;
      await backOff(failures);
      answered = await this.call("getDaemon", shard, {}, window).then(
        () => true,
        (error: unknown) => !isUnreachable(error),
      );
    }
    return false;
  }

  async #unary(
    method: DescMethod,
    shard: number | undefined,
    request: Empty,
    limit: Limit,
  ): Promise<unknown> {
    limit.check();
    const response = await this.transport
      .unary(
        { ...method, ...OPAQUE, methodKind: "unary" },
        limit.signal,
        limit.remainingMs,
        shardHeaders(shard),
        request,
      )
      .catch((error: unknown) => Promise.reject(limit.error ?? fromCall(error)));
    return unwrap(method, response.message);
  }
}

// The fleet's proxy, or another, answers so when it has no daemon to pass a call to.
function isFromProxy(error: unknown): boolean {
  return ["the proxy cannot reach the daemon", "HTTP 503"].includes(fromCall(error).rawMessage);
}

async function* only<Item>(item: Item): AsyncGenerator<Item, void> {
  yield await Promise.resolve(item);
}

/** Gathers the items of every page of a list. */
export async function allPages<Page extends { nextPageToken: string }, Item>(
  getPage: (pageToken: string) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<Item[]> {
  const items: Item[] = [];
  let pageToken = "";
  do {
    const page = await getPage(pageToken);
    items.push(...itemsOf(page));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return items;
}

export function joinParts(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
