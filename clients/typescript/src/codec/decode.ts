import type { DescMessage } from "@bufbuild/protobuf";
import { readers } from "../generated/readers.js";
import { Reader } from "./reader.js";

/**
 * Turns bytes straight into a plain object of generated/types.ts: ids are numbers, enums are names,
 * and the case of a oneof is an ordinary field. Throws a RangeError if they are not a message.
 */
export function decode(schema: DescMessage, bytes: Uint8Array): unknown {
  return readers[schema.typeName](new Reader(bytes), bytes.length);
}
