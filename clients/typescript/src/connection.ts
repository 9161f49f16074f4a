import type { DescMethod, Message } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import type { Client, Interceptor, Transport } from "@connectrpc/connect";
import { WorldService } from "./generated/physd/v1/world_service_pb.js";
import { toMessage, toPlain } from "./plain.js";

export type Stub = Client<typeof WorldService>;
type Method = keyof Stub;

/** What every kind of connection takes. */
export interface CommonOptions {
  /** Sent as a bearer token with every call. */
  token?: string;
}

export function authorize({ token }: CommonOptions): Interceptor {
  const trimmed = token?.trim();
  return (next) => (request) => {
    if (!trimmed) return next(request);
    // The error for a bad header would show the token.
    if (/[^ -~]/.test(trimmed))
      throw new ConnectError("token: must be printable ASCII", Code.InvalidArgument);
    request.header.set("authorization", `Bearer ${trimmed}`);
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

/** Makes calls in plain objects, each to the daemon of a shard or else to any. */
export class Connection {
  readonly stub: Stub;

  constructor(private readonly transport: Transport) {
    this.stub = createClient(WorldService, transport);
  }

  async call<Response>(
    name: Method,
    shard: number | undefined,
    request: object,
    timeoutMs?: number,
  ): Promise<Response> {
    const method = WorldService.method[name] as DescMethod & { methodKind: "unary" };
    // Files stay out of the JSON form, which would copy them twice.
    const { snapshot, ...rest } = request as { snapshot?: Uint8Array };
    const message = toMessage(method.input, rest);
    if (snapshot) attachSnapshot(message, snapshot);
    const headers = shardHeaders(shard);
    const response = await this.transport.unary(method, undefined, timeoutMs, headers, message);
    return toPlain(method.output, response.message) as Response;
  }
}

function attachSnapshot(request: Message, snapshot: Uint8Array): void {
  const inOneof = { source: { case: "snapshot", value: snapshot } };
  Object.assign(request, "source" in request ? inOneof : { snapshot });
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
