// Calls the C interface of embedded/include/physd/embedded.h in one instance of a module.
import type { DescMessage } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { decode } from "../codec/decode.js";
import { encode } from "../codec/encode.js";
import { invalid, PhysdError, toCode } from "../errors.js";
import { ReplySchema } from "../generated/physd/v1/stream_pb.js";
import type * as v1 from "../generated/types.js";
import type { Build } from "./module.js";
import { System } from "./system.js";

export interface Method {
  name: string;
  input: DescMessage;
  /** Absent if the response is empty. */
  output?: DescMessage;
}

/** Views of the module's memory, which last until the next call. */
export interface PoseViews {
  /** The low and the high word of each. */
  idWords: Uint32Array;
  positions: Float64Array;
  rotations: Float32Array;
  linearVelocities: Float32Array;
  angularVelocities: Float32Array;
}

// Pointers are offsets in `memory`.
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  free(pointer: number): void;
  physd_open(): number;
  physd_call(engine: number, method: number, request: number, size: number): number;
  physd_response(engine: number): number;
  physd_response_size(engine: number): number;
  physd_step(engine: number, world: number, ticks: number): number;
  physd_hash(engine: number, world: number, hash: number): number;
  physd_read_poses(engine: number, world: number, poses: number): number;
}

// Room for a physd_poses or a hash, and for the name of a method or a world.
const RESULT_BYTES = 32;
const NAME_BYTES = 256;

export class Instance {
  /** It rises with every call that may move a body. */
  writes = 0;
  // These are let go when it ends, and the memory with them.
  #running: { exports: Exports; system: System } | undefined;
  #end = new PhysdError("the engine is closed", Code.FailedPrecondition);
  readonly #engine: number;
  readonly #result: number;
  readonly #name: number;

  private constructor(
    readonly build: Build,
    exports: Exports,
    system: System,
  ) {
    system.memory = exports.memory;
    exports._initialize();
    this.#running = { exports, system };
    this.#engine = exports.physd_open();
    this.#result = exports.malloc(RESULT_BYTES);
    this.#name = exports.malloc(NAME_BYTES);
  }

  static async start(module: WebAssembly.Module, build: Build): Promise<Instance> {
    const system = new System();
    const { exports } = await WebAssembly.instantiate(module, system.imports());
    return new Instance(build, exports as unknown as Exports, system);
  }

  close(): void {
    ++this.writes;
    this.#running = undefined;
  }

  /** Calls a method that changes no world. */
  read(method: Method, request: object): unknown {
    const bytes = encode(method.input, request);
    return this.#enter((exports, system) => {
      const pointer = exports.malloc(bytes.length);
      if (pointer === 0)
        throw new PhysdError("the engine has no memory for the request", Code.ResourceExhausted);
      system.bytes.set(bytes, pointer);
      const name = this.#putName(method.name, system);
      const status = exports.physd_call(this.#engine, name, pointer, bytes.length);
      exports.free(pointer);
      this.#check(status, exports, system);
      return method.output && decode(method.output, this.#response(exports, system));
    });
  }

  write(method: Method, request: object): unknown {
    ++this.writes;
    return this.read(method, request);
  }

  /** Returns a serialised Frame, which has only the events. */
  step(world: string, ticks: number): Uint8Array {
    // The module would take any other value modulo 2^32.
    if (ticks !== (ticks | 0)) throw invalid("ticks", "must be a whole number from 1 to 1000000");
    ++this.writes;
    return this.#enter((exports, system) => {
      const status = exports.physd_step(this.#engine, this.#putName(world, system), ticks);
      this.#check(status, exports, system);
      return this.#response(exports, system).slice();
    });
  }

  hash(world: string): string {
    return this.#enter((exports, system) => {
      const status = exports.physd_hash(this.#engine, this.#putName(world, system), this.#result);
      this.#check(status, exports, system);
      return system.view.getBigUint64(this.#result, true).toString(16).padStart(16, "0");
    });
  }

  poses(world: string): PoseViews {
    return this.#enter((exports, system) => {
      const name = this.#putName(world, system);
      this.#check(exports.physd_read_poses(this.#engine, name, this.#result), exports, system);
      const { view } = system;
      const field = (index: number): number => view.getUint32(this.#result + 4 * index, true);
      const count = field(0);
      return {
        idWords: new Uint32Array(view.buffer, field(1), 2 * count),
        positions: new Float64Array(view.buffer, field(2), 3 * count),
        rotations: new Float32Array(view.buffer, field(3), 4 * count),
        linearVelocities: new Float32Array(view.buffer, field(4), 3 * count),
        angularVelocities: new Float32Array(view.buffer, field(5), 3 * count),
      };
    });
  }

  // A trap leaves the module's memory half changed, so nothing may run in it again.
  #enter<Result>(work: (exports: Exports, system: System) => Result): Result {
    if (!this.#running) throw this.#end;
    const { exports, system } = this.#running;
    try {
      return work(exports, system);
    } catch (error) {
      if (error instanceof PhysdError) throw error;
      this.close();
      throw (this.#end = trapError(error, system));
    }
  }

  // Every name here is short and ASCII, since the engine has accepted it before.
  #putName(name: string, { bytes }: System): number {
    for (let index = 0; index < name.length; ++index)
      bytes[this.#name + index] = name.charCodeAt(index);
    bytes[this.#name + name.length] = 0;
    return this.#name;
  }

  #response(exports: Exports, system: System): Uint8Array {
    const start = exports.physd_response(this.#engine);
    return system.bytes.subarray(start, start + exports.physd_response_size(this.#engine));
  }

  #check(status: number, exports: Exports, system: System): void {
    if (status === 0) return;
    const reply = decode(ReplySchema, this.#response(exports, system)) as v1.Reply;
    throw new PhysdError(reply.message, toCode(status), reply.error);
  }
}

function trapError(trap: unknown, { bytes, printed }: System): PhysdError {
  const cause = [String(trap), printed.trim()].filter(Boolean).join(": ");
  return new PhysdError(
    `the engine has stopped, and its worlds are lost (${cause}). It may have run out of memory, ` +
      `of which it held ${Math.round(bytes.length / 2 ** 20)} MiB. Load another.`,
    Code.Internal,
  );
}
