// Turns bytes straight into the plain objects of generated/types.ts: ids are numbers, enums are
// names, and the case of a oneof is an ordinary field.
import { ScalarType, type DescField, type DescMessage } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence as Presence } from "@bufbuild/protobuf/wkt";
import { isDelimited, Reader } from "./reader.js";

type Fields = Record<string, unknown>;
type ReadValue = (reader: Reader) => unknown;
type ReadField = (reader: Reader, message: Fields, tag: number) => void;

const SCALARS: Partial<Record<ScalarType, ReadValue>> = {
  [ScalarType.BOOL]: (reader) => reader.int32() !== 0,
  [ScalarType.BYTES]: (reader) => reader.bytes(),
  [ScalarType.DOUBLE]: (reader) => reader.double(),
  [ScalarType.FIXED64]: (reader) => reader.fixed64(),
  [ScalarType.FLOAT]: (reader) => reader.float(),
  [ScalarType.INT32]: (reader) => reader.int32(),
  [ScalarType.SINT32]: (reader) => reader.zigzag(),
  [ScalarType.SINT64]: (reader) => reader.zigzag(),
  [ScalarType.STRING]: (reader) => reader.string(),
  [ScalarType.UINT32]: (reader) => reader.uint32(),
  [ScalarType.UINT64]: (reader) => reader.uint64(),
};

class MessageReader {
  // By field number.
  readonly #fields: (ReadField | undefined)[] = [];
  readonly #defaults: Fields;
  readonly #lists: string[] = [];
  readonly #maps: string[] = [];

  constructor(schema: DescMessage) {
    const defaults: [string, unknown][] = [];
    for (const field of schema.fields) {
      this.#fields[field.number] = fieldReader(field);
      if (field.fieldKind === "list") this.#lists.push(field.localName);
      if (field.fieldKind === "map") this.#maps.push(field.localName);
      // A shape's key is hidden, so that its kind is its only field.
      const isShapeKey = schema.name === "Shape" && field.name === "key";
      if (field.presence !== Presence.IMPLICIT || isShapeKey) continue;
      const single = field.fieldKind === "scalar" || field.fieldKind === "enum";
      defaults.push([field.localName, single ? zeroOf(valueReader(field)) : null]);
    }
    this.#defaults = Object.fromEntries(defaults);
  }

  read(reader: Reader, end: number): Fields {
    const message = { ...this.#defaults };
    for (const name of this.#lists) message[name] = [];
    for (const name of this.#maps) message[name] = {};
    while (reader.position < end) {
      const tag = reader.uint32();
      const read = this.#fields[tag >>> 3];
      if (read) read(reader, message, tag);
      else reader.skip(tag);
    }
    return message;
  }
}

const readers = new Map<DescMessage, MessageReader>();

function readerOf(schema: DescMessage): MessageReader {
  let reader = readers.get(schema);
  if (!reader) readers.set(schema, (reader = new MessageReader(schema)));
  return reader;
}

/** Throws a RangeError if the bytes are not a message. */
export function decode(schema: DescMessage, bytes: Uint8Array): unknown {
  return readerOf(schema).read(new Reader(bytes), bytes.length);
}

// Every type's default is what zero bytes stand for.
function zeroOf(read: ReadValue): unknown {
  return read(new Reader(new Uint8Array(8)));
}

function valueReader(field: DescField): ReadValue {
  const { message: schema, enum: type } = field;
  if (schema) {
    // It is looked up late, since a message may hold its own kind.
    let inner: MessageReader | undefined;
    return (reader) => (inner ??= readerOf(schema)).read(reader, reader.end());
  }
  if (type) {
    const names = new Map(type.values.map(({ number, name }) => [number, name]));
    // A value from a later release has no name here, and is given as its digits.
    return (reader) => {
      const number = reader.int32();
      return names.get(number) ?? String(number);
    };
  }
  const read = SCALARS[field.scalar];
  if (!read) throw new TypeError(`${field.toString()} has a type that the codec lacks`);
  return read;
}

function fieldReader(field: DescField): ReadField {
  const name = field.localName;
  const read = valueReader(field);
  if (field.fieldKind === "map") return entryReader(name, read);
  if (field.fieldKind !== "list") return (reader, message) => (message[name] = read(reader));
  if (!field.packed) return (reader, message) => (message[name] as unknown[]).push(read(reader));
  const readAll = packedReader(field.scalar, read);
  return (reader, message, tag) => {
    // A lone number may stand in place of a packed list.
    const end = isDelimited(tag) ? reader.end() : reader.position + 1;
    const [before, more] = [message[name] as unknown[], readAll(reader, end)];
    message[name] = before.length === 0 ? more : before.concat(more);
  };
}

// Each kind of float has a loop of its own, in which the engine need not box the numbers.
function packedReader(
  scalar: ScalarType | undefined,
  read: ReadValue,
): (reader: Reader, end: number) => unknown[] {
  if (scalar === ScalarType.DOUBLE) return readDoubles;
  if (scalar === ScalarType.FLOAT) return readFloats;
  return (reader, end) => {
    const list = [];
    while (reader.position < end) list.push(read(reader));
    return list;
  };
}

function readDoubles(reader: Reader, end: number): number[] {
  const list = new Array<number>(Math.ceil((end - reader.position) / 8));
  for (let index = 0; index < list.length; ++index) list[index] = reader.double();
  return list;
}

function readFloats(reader: Reader, end: number): number[] {
  const list = new Array<number>(Math.ceil((end - reader.position) / 4));
  for (let index = 0; index < list.length; ++index) list[index] = reader.float();
  return list;
}

function entryReader(name: string, read: ReadValue): ReadField {
  return (reader, message) => {
    let key = "";
    let value: unknown;
    for (const end = reader.end(); reader.position < end;) {
      const tag = reader.uint32();
      if (tag >>> 3 === 1) key = reader.string();
      else if (tag >>> 3 === 2) value = read(reader);
      else reader.skip(tag);
    }
    value ??= zeroOf(read);
    // A plain assignment would lose the key "__proto__".
    const property = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(message[name], key, property);
  };
}
