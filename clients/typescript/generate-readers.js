// A protoc plugin that writes a function for each message, which reads its bytes into the plain form
// of generate-types.js. Objects that come from a literal are much quicker to make than by reflection.
import { ScalarType } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence as Presence } from "@bufbuild/protobuf/wkt";
import { createEcmaScriptPlugin, runNodeJs } from "@bufbuild/protoplugin";

// The method of src/codec/reader.ts for each type, and its default.
const SCALARS = {
  [ScalarType.BOOL]: ["bool", "false"],
  [ScalarType.BYTES]: ["bytes", "new Uint8Array()"],
  [ScalarType.DOUBLE]: ["double", "0"],
  [ScalarType.FIXED64]: ["fixed64", "0"],
  [ScalarType.FLOAT]: ["float", "0"],
  [ScalarType.INT32]: ["int32", "0"],
  [ScalarType.SINT32]: ["zigzag", "0"],
  [ScalarType.SINT64]: ["zigzag", "0"],
  [ScalarType.STRING]: ["string", '""'],
  [ScalarType.UINT32]: ["uint32", "0"],
  [ScalarType.UINT64]: ["uint64", "0"],
};
// The lowest three bits of a tag are 0 for a varint, and otherwise these.
const WIRE_TYPES = { double: 1, fixed64: 1, bytes: 2, string: 2, float: 5 };
const DELIMITED = 2;

function readValue(field) {
  if (field.message) return `read${field.message.name}(reader, reader.end())`;
  if (field.enum) return `reader.name(${field.enum.name})`;
  return `reader.${SCALARS[field.scalar][0]}()`;
}

function wireType(field) {
  if (field.message || field.fieldKind === "map") return DELIMITED;
  return field.enum ? 0 : (WIRE_TYPES[SCALARS[field.scalar][0]] ?? 0);
}

function defaultOf(field) {
  if (field.fieldKind === "list") return "[]";
  if (field.fieldKind === "map") return "{}";
  return field.enum ? `"${field.enum.values[0].name}"` : SCALARS[field.scalar][1];
}

// A shape's key is hidden, so that its kind is its only field.
const isShapeKey = (field) => field.parent.name === "Shape" && field.name === "key";

/** The statements that read a field, by the wire types in which it may come. */
function statements(field) {
  const [target, value] = [`message.${field.localName}`, readValue(field)];
  if (field.fieldKind === "map")
    return [[DELIMITED, `reader.entry(${target}, (reader) => ${value});`]];
  if (field.fieldKind !== "list") return [[wireType(field), `${target} = ${value};`]];
  const push = `${target}.push(${value});`;
  const packed = `for (const stop = reader.end(); reader.position < stop; ) ${push}`;
  return [[wireType(field), push], ...(field.packed ? [[DELIMITED, packed]] : [])];
}

function printReader(file, message) {
  const defaults = message.fields
    .filter((field) => field.presence === Presence.IMPLICIT && !isShapeKey(field))
    .map((field) => `${field.localName}: ${defaultOf(field)}`);
  file.print(`function read${message.name}(reader: Reader, end: number): object {`);
  file.print(`  const message: Record<string, any> = { ${defaults.join(", ")} };`);
  file.print("  while (reader.position < end) {");
  file.print("    const tag = reader.uint32();");
  file.print("    switch (tag) {");
  for (const field of message.fields)
    for (const [type, statement] of statements(field))
      file.print(`      case ${8 * field.number + type}: ${statement} break;`);
  file.print("      default: reader.skip(tag);");
  file.print("    }\n  }\n  return message;\n}");
}

function generateTs(schema) {
  const file = schema.generateFile("readers.ts");
  const declared = schema.files.flatMap((source) => source.messages);
  // Fields also bring in the messages that are nested or well known.
  const used = declared.flatMap(({ fields }) => fields.flatMap((field) => field.message ?? []));
  const messages = new Set([...declared, ...used]);
  file.print('import type { Reader } from "../codec/reader.js";');
  for (const { name, values } of schema.files.flatMap((source) => source.enums)) {
    const names = values.map((value) => `${value.number}: "${value.name}"`);
    file.print(`const ${name} = { ${names.join(", ")} };`);
  }
  for (const message of messages) printReader(file, message);
  file.print("export const readers: Record<string, (reader: Reader, end: number) => object> = {");
  for (const { typeName, name } of messages) file.print(`  "${typeName}": read${name},`);
  file.print("};");
}

runNodeJs(createEcmaScriptPlugin({ name: "generate-readers", version: "v1", generateTs }));
