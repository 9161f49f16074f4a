// Compares the client's codec with protobuf-es, on random values for every message of the API.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fromBinary, fromJson, ScalarType, toBinary, toJson } from "@bufbuild/protobuf";
import { CommandSchema } from "physd/v1/command_pb";
import { FrameSchema } from "physd/v1/frame_pb";
import { WorldService } from "physd/v1/world_service_pb";
import { decode } from "./node_modules/physd/dist/codec/decode.js";
import { encode } from "./node_modules/physd/dist/codec/encode.js";

// The minimal standard generator of Park and Miller.
let seed = 1;
const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
const pick = (choices) => choices[below(choices.length)];

const INT32 = [0, 1, -1, 127, 128, 2 ** 31 - 1, -(2 ** 31)];
const UINT64 = [0, 300, 2 ** 28, 2 ** 31, 2 ** 32, 2 ** 35 + 1, 2 ** 53 - 1];
const TEXTS = ["", "a", "né", "😀 and more", "long ".repeat(4000)];
const VALUES = {
  [ScalarType.BOOL]: [false, true],
  [ScalarType.BYTES]: ["", "AAH/", "AAAA".repeat(50), "/+8A".repeat(30_000)],
  [ScalarType.DOUBLE]: [0, 0.1, -1e300, "NaN", "-Infinity"],
  [ScalarType.FIXED64]: UINT64,
  [ScalarType.FLOAT]: [0, 0.5, -3, "Infinity"],
  [ScalarType.INT32]: INT32,
  [ScalarType.SINT32]: INT32,
  [ScalarType.SINT64]: [...INT32, 2 ** 52 + 1, -(2 ** 52) - 1],
  [ScalarType.STRING]: TEXTS,
  [ScalarType.UINT32]: [0, 16_384, 2 ** 32 - 1],
  [ScalarType.UINT64]: [...UINT64, "9007199254740991"],
};

function randomValue(field, depth) {
  if (field.enum) return pick(field.enum.values).name;
  if (field.message?.name === "FieldMask") return "sweptCcd,revolute.limit.max";
  return field.message ? randomJson(field.message, depth + 1) : pick(VALUES[field.scalar]);
}

function randomJson(schema, depth) {
  const json = {};
  for (const member of schema.members.filter(() => below(depth + 1) === 0)) {
    const field = member.kind === "oneof" ? pick(member.fields) : member;
    const some = () => Array.from({ length: below(4) }, () => randomValue(field, depth));
    const makers = {
      list: some,
      map: () => Object.fromEntries(some().map((value) => [pick(TEXTS), value])),
    };
    json[pick([field.name, field.localName])] =
      makers[field.fieldKind]?.() ?? randomValue(field, depth);
  }
  return json;
}

test("it writes and reads what protobuf-es does", () => {
  for (const schema of WorldService.methods.flatMap(({ input, output }) => [input, output])) {
    for (let round = 0; round < 20; ++round) {
      const json = randomJson(schema, 0);
      const expected = fromJson(schema, json);
      for (const plain of [json, decode(schema, toBinary(schema, expected))]) {
        const written = fromBinary(schema, encode(schema, plain));
        assert.deepEqual(toJson(schema, written), toJson(schema, expected));
      }
    }
  }
});

// The reader of protobuf-es drops it, so that cannot be the judge.
test("it keeps a byte order mark", () => {
  assert.equal(decode(FrameSchema, encode(FrameSchema, { world: "\ufeffw" })).world, "\ufeffw");
});

test("it takes typed arrays", () => {
  const typed = { ids: Float64Array.of(2 ** 40), crouches: Uint8Array.of(1) };
  const { moveCharacters } = decode(
    CommandSchema,
    encode(CommandSchema, { moveCharacters: typed }),
  );
  assert.deepEqual([moveCharacters.ids, moveCharacters.crouches], [[2 ** 40], [true]]);
});

test("it names the field that does not fit, and leaves nothing behind", () => {
  const refusals = {
    "add_body.colliders[1].frictoin": { addBody: { colliders: [{}, { frictoin: 1 }] } },
    "add_body.type": { addBody: { type: "STATIC" } },
    "add_body.position": { addBody: { position: [1, 2, 3] } },
    "add_body.position.x": { addBody: { position: { x: "far" } } },
    "add_body.user_data": { addBody: { userData: "*" } },
    "drive_vehicles.ids": { driveVehicles: { ids: 3 } },
    "drive_vehicles.ids[1]": { driveVehicles: { ids: [1, -1] } },
    "teleport.id": { teleport: { id: 1.5 } },
    wake_body: { removeBody: {}, wakeBody: {} },
  };
  for (const [field, command] of Object.entries(refusals))
    assert.throws(() => encode(CommandSchema, command), { field, reason: "INVALID_ARGUMENT" });
  assert.equal(encode(CommandSchema, {}).length, 0);
});

test("it skips unknown fields, keeps any key, and refuses a message that is cut short", () => {
  const bytes = encode(FrameSchema, {
    shapes: JSON.parse('{"__proto__": {"plane": {}}}'),
    tick: 7,
  });
  const unknown = [0xf8, 0x7f, 1, 0xfa, 0x7f, 2, 0, 0, 0xfd, 0x7f, 0, 0, 0, 0];
  const frame = decode(FrameSchema, Uint8Array.of(...unknown, ...bytes));
  assert.deepEqual([frame.tick, Object.keys(frame.shapes)], [7, ["__proto__"]]);
  assert.throws(() => decode(FrameSchema, bytes.subarray(0, 5)), RangeError);
});
