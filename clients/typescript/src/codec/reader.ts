// Reads protobuf's wire format. Unlike protobuf-es, it makes no bigint for an id.

// The wire types, which are the lowest three bits of a field's tag.
const [VARINT, BITS_64, DELIMITED, BITS_32] = [0, 1, 2, 5];

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
// Up to this length a loop is quicker than a call to the decoder.
const SHORT_STRING = 12;

export class Reader {
  position = 0;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  // The upper half of the varint that was read last.
  #high = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  int32(): number {
    let low = 0;
    this.#high = 0;
    for (let shift = 0; shift < 70; shift += 7) {
      const byte = this.#view.getUint8(this.position++);
      const bits = byte & 127;
      if (shift < 32) low |= bits << shift;
      if (shift >= 28) this.#high |= shift === 28 ? bits >> 4 : bits << (shift - 32);
      if (byte < 128) return low;
    }
    throw new RangeError("a number has over ten bytes");
  }

  // Tags and lengths mostly take one byte, and this is small enough to be inlined for those.
  uint32(): number {
    const byte = this.#bytes[this.position];
    if (!(byte < 128)) return this.int32() >>> 0;
    ++this.position;
    this.#high = 0;
    return byte;
  }

  bool(): boolean {
    return this.uint32() !== 0;
  }

  /** Of an enum's value. One from a later release has no name here, and is given as its digits. */
  name(names: Partial<Record<number, string>>): string {
    const number = this.int32();
    return names[number] ?? String(number);
  }

  /** Exact below 2^53. */
  uint64(): number {
    const low = this.uint32();
    return this.#high === 0 ? low : (this.#high >>> 0) * 2 ** 32 + low;
  }

  zigzag(): number {
    const low = this.uint32();
    const half = (this.#high >>> 0) * 2 ** 31 + (low >>> 1);
    return low & 1 ? -half - 1 : half;
  }

  fixed64(): number {
    return Number(this.#view.getBigUint64(this.#pass(8), true));
  }

  float(): number {
    return this.#view.getFloat32(this.#pass(4), true);
  }

  double(): number {
    return this.#view.getFloat64(this.#pass(8), true);
  }

  /** Reads a length, and returns the position at which that many bytes end. */
  end(): number {
    const end = this.uint32() + this.position;
    if (end > this.#bytes.length) throw new RangeError("the message is cut short");
    return end;
  }

  /** A copy, so that it is aligned and does not keep the whole message alive. */
  bytes(): Uint8Array {
    const end = this.end();
    return new Uint8Array(this.#bytes.subarray(this.#pass(end - this.position), end));
  }

  string(): string {
    const end = this.end();
    const start = this.#pass(end - this.position);
    let text = "";
    let at = start;
    if (end - start <= SHORT_STRING)
      while (at < end && this.#bytes[at] < 128) text += String.fromCharCode(this.#bytes[at++]);
    return at === end ? text : utf8.decode(this.#bytes.subarray(start, end));
  }

  /** Adds an entry to a map whose keys are strings, and whose values have a length. */
  entry(map: object, readValue: (reader: Reader) => unknown): void {
    let key = "";
    let value: unknown;
    for (const end = this.end(); this.position < end;) {
      const tag = this.uint32();
      if (tag === 8 + DELIMITED) key = this.string();
      else if (tag === 16 + DELIMITED) value = readValue(this);
      else this.skip(tag);
    }
    value ??= readValue(new Reader(Uint8Array.of(0)));
    // A plain assignment would lose the key "__proto__".
    Object.defineProperty(map, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }

  skip(tag: number): void {
    const type = tag & 7;
    if (type === VARINT) this.int32();
    else if (type === BITS_64) this.#pass(8);
    else if (type === BITS_32) this.#pass(4);
    else if (type === DELIMITED) this.position = this.end();
    else throw new RangeError("a field has an unknown wire type");
  }

  #pass(size: number): number {
    this.position += size;
    return this.position - size;
  }
}
