// A protoc plugin that declares the plain forms of the messages, which src/codec/ converts:
// `Body` for what is read, and `BodyInit` for what is written.
import { ScalarType } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence as Presence } from "@bufbuild/protobuf/wkt";
import { createEcmaScriptPlugin, runNodeJs } from "@bufbuild/protoplugin";

// `World` is the handle, so the message of that name takes another.
const nameOf = (type) => (type.name === "World" ? "WorldStatus" : type.name);

function scalarType(scalar, init) {
  if (scalar === ScalarType.BOOL) return "boolean";
  if (scalar === ScalarType.STRING) return "string";
  if (scalar === ScalarType.BYTES) return init ? "Uint8Array | string" : "Uint8Array";
  return "number";
}

function elementType(field, init) {
  if (field.enum) return field.enum.name;
  if (!field.message) return scalarType(field.scalar, init);
  if (field.message.name === "FieldMask") {
    return init ? "{ paths: readonly string[] } | string" : "{ paths: string[] }";
  }
  return nameOf(field.message) + (init ? "Init" : "");
}

function fieldType(field, init) {
  const element = elementType(field, init);
  if (field.fieldKind === "map") return `Record<string, ${element}>`;
  // Typed arrays will do for lists of numbers, and of flags too.
  if (field.fieldKind === "list" && init && element === "number") return "ArrayLike<number>";
  if (field.fieldKind === "list" && init && element === "boolean")
    return "ArrayLike<boolean | number>";
  if (field.fieldKind === "list") return `${init ? "readonly " : ""}(${element})[]`;
  return element;
}

function printMessage(file, message, init) {
  file.print(file.jsDoc(message));
  file.print(`export type ${nameOf(message)}${init ? "Init" : ""} = {`);
  for (const field of message.fields) {
    const isShapeKey = message.name === "Shape" && field.name === "key";
    const optional = init || isShapeKey || field.presence !== Presence.IMPLICIT;
    for (const key of new Set(init ? [field.localName, field.name] : [field.localName])) {
      file.print(file.jsDoc(field, "  "));
      file.print(`  ${key}${optional ? "?" : ""}: ${fieldType(field, init)};`);
    }
  }
  file.print("};");
}

function generateTs(schema) {
  const file = schema.generateFile("types.ts");
  for (const source of schema.files) {
    for (const type of source.enums) {
      const names = type.values.map((value) => `"${value.name}"`);
      file.print(file.jsDoc(type));
      file.print(`export type ${type.name} = ${names.join(" | ")};`);
    }
    for (const message of source.messages.flatMap((outer) => [outer, ...outer.nestedMessages])) {
      printMessage(file, message, false);
      printMessage(file, message, true);
    }
  }
}

runNodeJs(createEcmaScriptPlugin({ name: "generate-types", version: "v1", generateTs }));
