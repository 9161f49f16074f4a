import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { modulePath } from "./harness.mjs";

// Words from each library's own notice.
const PHRASES = {
  Abseil: "Apache License",
  glm: "G-Truc",
  Highway: "Apache License",
  Protobuf: "Google Inc.",
  Qhull: "C.B. Barber",
  xxHash: "Yann Collet",
  Emscripten: "Emscripten authors",
  musl: "Rich Felker",
  "libc++": "LLVM Exceptions",
};

test("the package has the notices of the code in its modules", () => {
  const text = readFileSync(join(dirname(modulePath("exact")), "THIRD-PARTY-NOTICES.txt"), "utf8");
  const sections = text.split(/^======== (?=\S+ ========$)/m);
  for (const [library, phrase] of Object.entries(PHRASES)) {
    const section = sections.find((each) => each.startsWith(`${library} `));
    assert.ok(section?.includes(phrase), library);
  }
  assert.match(text, /source code of Qhull may be obtained from http:\/\/www\.qhull\.org/);
});
