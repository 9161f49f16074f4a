// The few system calls that a module imports, as WASI preview 1 defines them.

const [SUCCESS, BAD_FILE] = [0, 8];
const KEPT_CHARACTERS = 1000;

/** Gives a module a clock, and keeps the last of what it prints. It has no files. */
export class System {
  memory: WebAssembly.Memory | undefined;
  printed = "";
  #view = new DataView(new ArrayBuffer(0));
  #bytes = new Uint8Array();

  /** Of the whole memory. Any call into the module may replace it. */
  get view(): DataView {
    this.#follow();
    return this.#view;
  }

  /** Likewise. */
  get bytes(): Uint8Array {
    this.#follow();
    return this.#bytes;
  }

  imports(): WebAssembly.Imports {
    const noFile = (): number => BAD_FILE;
    return {
      env: {
        __syscall_dup3: () => -BAD_FILE,
        // Abseil asks whether it can trace the stack.
        emscripten_asm_const_int: () => 0,
        emscripten_notify_memory_growth: () => undefined,
      },
      wasi_snapshot_preview1: {
        clock_time_get: this.#readClock.bind(this),
        environ_get: () => SUCCESS,
        environ_sizes_get: this.#measureEnvironment.bind(this),
        fd_close: noFile,
        fd_read: noFile,
        fd_seek: noFile,
        fd_write: this.#print.bind(this),
        proc_exit: (status: number): never => {
          throw new Error(`exit with status ${status}`);
        },
      },
    };
  }

  // Growing the memory empties every array that lay in it.
  #follow(): void {
    if (this.#bytes.length > 0 || !this.memory) return;
    this.#bytes = new Uint8Array(this.memory.buffer);
    this.#view = new DataView(this.memory.buffer);
  }

  // Only profiles read the time, so one steady clock serves for all.
  #readClock(_clock: number, _precision: bigint, result: number): number {
    const nanoseconds = performance.now() * 1e6;
    this.view.setUint32(result, nanoseconds % 2 ** 32, true);
    this.view.setUint32(result + 4, nanoseconds / 2 ** 32, true);
    return SUCCESS;
  }

  #measureEnvironment(count: number, size: number): number {
    this.view.setUint32(count, 0, true);
    this.view.setUint32(size, 0, true);
    return SUCCESS;
  }

  #print(_file: number, pieces: number, count: number, written: number): number {
    let total = 0;
    for (let at = pieces; at < pieces + 8 * count; at += 8) {
      const [start, size] = [this.view.getUint32(at, true), this.view.getUint32(at + 4, true)];
      const text = new TextDecoder().decode(this.bytes.subarray(start, start + size));
      this.printed = (this.printed + text).slice(-KEPT_CHARACTERS);
      total += size;
    }
    this.view.setUint32(written, total, true);
    return SUCCESS;
  }
}
