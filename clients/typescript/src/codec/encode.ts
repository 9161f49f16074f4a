// Turns plain objects straight into bytes. It takes the JSON form of a message, in either case of
// letters, with typed arrays for lists and bytes, and refuses what the message cannot hold.
import { ScalarType, type DescEnum, type DescField, type DescMessage } from "@bufbuild/protobuf";
import { base64Decode, WireType } from "@bufbuild/protobuf/wire";
import { FeatureSet_FieldPresence as Presence } from "@bufbuild/protobuf/wkt";
import { invalid } from "../errors.js";
import { Writer } from "./writer.js";

type Fields = Record<string, unknown>;
type Write = (value: unknown) => void;

const writer = new Writer();

/** A value that does not fit. It gathers the path of its field on its way up. */
class Misfit extends Error {
  path = "";
}

function within(step: string, error: unknown): unknown {
  if (error instanceof Misfit) error.path = step + error.path;
  return error;
}

function misfit(expected: string, value: unknown): Misfit {
  const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 64)) : typeof value;
  const numeric = typeof value === "number" || typeof value === "bigint";
  return new Misfit(`must be ${expected}, but is ${numeric ? String(value) : shown}`);
}

/** Throws INVALID_ARGUMENT, with the path of the field at fault. */
export function encode(schema: DescMessage, init: object): Uint8Array {
  try {
    writerOf(schema)(init);
    return writer.finish();
  } catch (error) {
    writer.finish();
    throw error instanceof Misfit ? invalid(error.path.slice(1), error.message) : error;
  }
}

const writers = new Map<DescMessage, Write>();

function writerOf(schema: DescMessage): Write {
  let write = writers.get(schema);
  if (!write) writers.set(schema, (write = messageWriter(schema)));
  return write;
}

function messageWriter(schema: DescMessage): Write {
  const fields = new Map<string, { name: string; oneofBit: number; write: Write }>();
  for (const field of schema.fields) {
    const oneofBit = field.oneof ? 1 << schema.oneofs.indexOf(field.oneof) : 0;
    const entry = { name: field.name, oneofBit, write: fieldWriter(field) };
    fields.set(field.name, entry).set(field.localName, entry);
  }
  return (init) => {
    let oneofs = 0;
    for (const key of Object.keys(toFields(init))) {
      const value = (init as Fields)[key];
      if (value === undefined) continue;
      const field = fields.get(key);
      try {
        if (!field) throw new Misfit(`${schema.name} has no such field`);
        if (value === null) continue;
        if (oneofs & field.oneofBit) throw new Misfit("excludes another field that is given");
        oneofs |= field.oneofBit;
        field.write(value);
      } catch (error) {
        throw within(`.${field?.name ?? key}`, error);
      }
    }
  };
}

function fieldWriter(field: DescField): Write {
  const [type, write] = valueWriter(field);
  const tagged = withTag(field.number, type, write);
  const nested = (inner: Write): Write =>
    withTag(field.number, WireType.LengthDelimited, delimited(inner));
  if (field.fieldKind === "map") return mapWriter(nested, withTag(2, type, write));
  if (field.fieldKind === "list") return field.packed ? nested(each(write)) : each(tagged);
  if (field.presence !== Presence.IMPLICIT || type !== WireType.Bit64) return tagged;
  // Most of a vector is often zero, which need not be sent.
  return (value) => {
    if (!Object.is(value, 0)) tagged(value);
  };
}

function withTag(number: number, type: WireType, write: Write): Write {
  return (value) => {
    writer.varint(number * 8 + type);
    write(value);
  };
}

function delimited(write: Write): Write {
  return (value) => {
    const start = writer.open();
    write(value);
    writer.close(start);
  };
}

function each(write: Write): Write {
  return (value) => {
    if (typeof value !== "object" || typeof (value as Fields).length !== "number")
      throw misfit("a list", value);
    const list = value as ArrayLike<unknown>;
    let index = 0;
    try {
      for (; index < list.length; ++index) write(list[index]);
    } catch (error) {
      throw within(`[${index}]`, error);
    }
  };
}

function mapWriter(nested: (inner: Write) => Write, writeValue: Write): Write {
  const writeKey = withTag(1, WireType.LengthDelimited, writeString);
  const writeEntry = nested((entry) => {
    const [key, value] = entry as [string, unknown];
    try {
      writeKey(key);
      writeValue(value);
    } catch (error) {
      throw within(`[${JSON.stringify(key)}]`, error);
    }
  });
  return (map) => {
    for (const entry of Object.entries(toFields(map)))
      if (entry[1] !== undefined) writeEntry(entry);
  };
}

function valueWriter(field: DescField): [WireType, Write] {
  const schema = field.message;
  if (field.enum) return [WireType.Varint, enumWriter(field.enum)];
  if (!schema) return scalarWriter(field);
  const isMask = schema.name === "FieldMask";
  // It is looked up late, since a message may hold its own kind.
  let inner: Write | undefined;
  const write: Write = (value) => {
    (inner ??= writerOf(schema))(isMask ? toMask(value) : value);
  };
  return [WireType.LengthDelimited, delimited(write)];
}

function scalarWriter(field: DescField): [WireType, Write] {
  switch (field.scalar) {
    case ScalarType.BOOL:
      return [WireType.Varint, writeBool];
    case ScalarType.BYTES:
      return [WireType.LengthDelimited, writeBytes];
    case ScalarType.STRING:
      return [WireType.LengthDelimited, writeString];
    case ScalarType.DOUBLE:
      return [WireType.Bit64, writeDouble];
    case ScalarType.FLOAT:
      return [WireType.Bit32, writeFloat];
    case ScalarType.FIXED64:
      return [WireType.Bit64, writeFixed64];
    case ScalarType.INT32:
      return [WireType.Varint, varintWriter(-(2 ** 31), 2 ** 31)];
    case ScalarType.UINT32:
      return [WireType.Varint, varintWriter(0, 2 ** 32)];
    case ScalarType.UINT64:
      return [WireType.Varint, varintWriter(0, 2 ** 64)];
    case ScalarType.SINT32:
      return [WireType.Varint, zigzagWriter(2 ** 31)];
    case ScalarType.SINT64:
      return [WireType.Varint, zigzagWriter(2 ** 63)];
    default:
      throw new TypeError(`${field.toString()} has a type that the codec lacks`);
  }
}

function enumWriter(type: DescEnum): Write {
  const numbers = new Map<unknown, number>(type.values.map(({ name, number }) => [name, number]));
  return (value) => {
    const number = numbers.get(value) ?? value;
    if (!Number.isInteger(number)) throw misfit(`a value of ${type.name}`, value);
    writer.varint(number as number);
  };
}

function varintWriter(least: number, bound: number): Write {
  return (value) => {
    writer.varint(toInteger(value, least, bound));
  };
}

function zigzagWriter(bound: number): Write {
  return (value) => {
    const integer = BigInt(toInteger(value, -bound, bound));
    writer.varint((integer << 1n) ^ (integer >> 63n));
  };
}

function writeFixed64(value: unknown): void {
  writer.fixed64(toInteger(value, 0, 2 ** 64));
}

function writeDouble(value: unknown): void {
  writer.double(toNumber(value));
}

function writeFloat(value: unknown): void {
  writer.float(toNumber(value));
}

function writeBool(value: unknown): void {
  if (typeof value !== "boolean" && value !== 0 && value !== 1)
    throw misfit("true or false", value);
  writer.varint(Number(value));
}

function writeString(value: unknown): void {
  if (typeof value !== "string") throw misfit("a string", value);
  writer.string(value);
}

function writeBytes(value: unknown): void {
  if (typeof value === "string" && /^[\w+/\s-]*=*$/.test(value)) value = base64Decode(value);
  if (!(value instanceof Uint8Array)) throw misfit("a Uint8Array or base64", value);
  writer.bytes(value);
}

function toFields(value: unknown): Fields {
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (typeof value !== "object" || value === null || isList || value instanceof Map)
    throw misfit("a plain object", value);
  return value as Fields;
}

function toNumber(value: unknown): number {
  if (typeof value === "number") return value;
  const isText = (typeof value === "string" && value.trim() !== "") || typeof value === "bigint";
  if (isText && (value === "NaN" || !Number.isNaN(Number(value)))) return Number(value);
  throw misfit("a number", value);
}

function toInteger(value: unknown, least: number, bound: number): number | bigint {
  const isDigits = typeof value === "string" && /^-?\d+$/.test(value);
  const integer = (isDigits ? BigInt(value) : value) as number | bigint;
  const isWhole = typeof integer === "bigint" || Number.isInteger(integer);
  if (isWhole && integer >= least && integer < bound) return integer;
  throw misfit(`a whole number from ${least} to ${String(BigInt(bound) - 1n)}`, value);
}

// Scene files give a mask as a list or with commas, and spell its paths either way.
function toMask(value: unknown): object {
  const paths = typeof value === "string" ? value.split(",") : toFields(value).paths;
  if (!Array.isArray(paths) || !paths.every((path) => typeof path === "string"))
    throw misfit("a list of paths", value);
  const snakeCase = (path: string): string =>
    path.trim().replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return { paths: paths.map(snakeCase).filter(Boolean) };
}
