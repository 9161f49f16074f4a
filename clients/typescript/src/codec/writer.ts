// Writes protobuf's wire format into one buffer, where protobuf-es allocates for each number.

const utf8 = new TextEncoder();
// A buffer that has grown past this is given away with its message, and not kept for the next.
const KEPT_BYTES = 1 << 16;

export class Writer {
  #bytes = new Uint8Array(KEPT_BYTES);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;

  /** Returns what was written, and starts again. */
  finish(): Uint8Array {
    const [bytes, length] = [this.#bytes, this.#length];
    this.#length = 0;
    if (bytes.length === KEPT_BYTES) return bytes.slice(0, length);
    this.#use(new Uint8Array(KEPT_BYTES));
    return bytes.subarray(0, length);
  }

  /** A negative number is written in 64 bits, as protobuf has it. */
  varint(value: number | bigint): void {
    this.#reserve(10);
    if (typeof value === "bigint" || value < 0) {
      let rest = BigInt.asUintN(64, BigInt(value));
      for (; rest > 127n; rest >>= 7n) this.#bytes[this.#length++] = Number(rest & 127n) | 128;
      this.#bytes[this.#length++] = Number(rest);
    } else {
      this.#length = this.#putVarint(this.#length, value);
    }
  }

  fixed64(value: number | bigint): void {
    const at = this.#append(8);
    this.#view.setBigUint64(at, BigInt(value), true);
  }

  float(value: number): void {
    const at = this.#append(4);
    this.#view.setFloat32(at, value, true);
  }

  double(value: number): void {
    const at = this.#append(8);
    this.#view.setFloat64(at, value, true);
  }

  bytes(value: Uint8Array): void {
    this.varint(value.length);
    const at = this.#append(value.length);
    this.#bytes.set(value, at);
  }

  string(value: string): void {
    const start = this.open();
    this.#reserve(3 * value.length);
    let index = 0;
    while (index < value.length && value.charCodeAt(index) < 128)
      this.#bytes[this.#length++] = value.charCodeAt(index++);
    if (index < value.length) {
      const room = this.#bytes.subarray(this.#length);
      this.#length += utf8.encodeInto(value.slice(index), room).written;
    }
    this.close(start);
  }

  /** Leaves a byte for the length of what follows, which `close` fills in. */
  open(): number {
    return this.#append(1) + 1;
  }

  close(start: number): void {
    const size = this.#length - start;
    if (size > 127) {
      const more = Math.floor((31 - Math.clz32(size)) / 7);
      this.#append(more);
      this.#bytes.copyWithin(start + more, start, start + size);
    }
    this.#putVarint(start - 1, size);
  }

  #putVarint(at: number, value: number): number {
    for (; value > 127; value = Math.floor(value / 128)) this.#bytes[at++] = (value & 127) | 128;
    this.#bytes[at] = value;
    return at + 1;
  }

  #append(size: number): number {
    this.#reserve(size);
    this.#length += size;
    return this.#length - size;
  }

  #reserve(size: number): void {
    if (this.#length + size <= this.#bytes.length) return;
    const larger = new Uint8Array(Math.max(2 * this.#bytes.length, this.#length + size + 1024));
    larger.set(this.#bytes.subarray(0, this.#length));
    this.#use(larger);
  }

  #use(bytes: Uint8Array<ArrayBuffer>): void {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
  }
}
