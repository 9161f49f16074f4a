import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { until, viewerTest, writeScratch } from "./harness.mjs";
import { loneCrate } from "./scenes.mjs";

const TRIANGLE = Buffer.from(new Float32Array([-1, 0, 0, 1, 0, 0, 0, 1, 0]).buffer);

function triangleGltf(uri) {
  return {
    asset: { version: "2.0" },
    scene: 0,
    scenes: [{ nodes: [0] }],
    nodes: [{ name: "sail", mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
    accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: "VEC3" }],
    bufferViews: [{ buffer: 0, byteLength: TRIANGLE.length }],
    buffers: [{ uri, byteLength: TRIANGLE.length }],
  };
}

/** The triangle as a static collider. */
function sailGltf(uri) {
  const gltf = triangleGltf(uri);
  gltf.nodes[0].extensions = { KHR_physics_rigid_bodies: { collider: { geometry: { mesh: 0 } } } };
  return gltf;
}

function ballGlb() {
  const physics = { motion: { mass: 1 }, collider: { geometry: { shape: 0 } } };
  const text = JSON.stringify({
    asset: { version: "2.0" },
    extensionsUsed: ["KHR_physics_rigid_bodies", "KHR_implicit_shapes"],
    extensions: { KHR_implicit_shapes: { shapes: [{ type: "sphere", sphere: { radius: 1 } }] } },
    scene: 0,
    scenes: [{ nodes: [0] }],
    nodes: [{ name: "ball", extensions: { KHR_physics_rigid_bodies: physics } }],
  });
  const json = Buffer.from(text.padEnd(4 * Math.ceil(text.length / 4)));
  const words = (...numbers) => Buffer.from(new Uint32Array(numbers).buffer);
  return Buffer.concat([
    Buffer.from("glTF"),
    words(2, 20 + json.length, json.length),
    Buffer.from("JSON"),
    json,
  ]);
}

viewerTest("runs dropped files of each kind, and never replaces a world", async (viewer) => {
  const { client } = viewer.daemon;
  await viewer.sees("#empty", "Drop a .glb");
  const runs = async (name, firstBody) => {
    await viewer.sees("#world-name", new RegExp(`^${name}$`));
    await until(async () => !(await client.world(name).status()).paused);
    assert.equal((await client.world(name).bodies())[0].name, firstBody);
  };
  await viewer.drop({ "My Level.JSON": `\ufeff${JSON.stringify(loneCrate())}\r\n` });
  await runs("My-Level", "crate");
  const { epoch } = await client.world("My-Level").status();
  await viewer.drop({ "My Level.glb": ballGlb() });
  await runs("My-Level-2", "ball");
  assert.equal((await client.world("My-Level").status()).epoch, epoch);

  const buffer = Buffer.from(await client.world("My-Level").snapshot());
  await viewer.page.setInputFiles("#files", { name: "saved.snap", mimeType: "", buffer });
  await runs("saved", "crate");

  await viewer.drop({
    "the sail.bin": TRIANGLE,
    "sail.gltf": JSON.stringify(triangleGltf("data/the%20sail.bin")),
  });
  await viewer.press("Load its meshes as static");
  await runs("sail", "sail");

  await viewer.page.getByRole("link", { name: "saved" }).click();
  await viewer.sees("#world-name", "saved");
  viewer.page.once("dialog", (dialog) => dialog.accept());
  await viewer.press("Delete");
  await until(async () => (await client.listWorlds()).worlds.length === 3);
});

viewerTest("shows a file's errors and warnings", async (viewer) => {
  const withCollider = (collider) => JSON.stringify(loneCrate({ colliders: [collider] }));
  await viewer.drop({
    "bad.json": withCollider({ shape: { sphere: { radius: -1 } } }),
    "cut.glb": ballGlb().subarray(0, 40),
  });
  await viewer.sees(".notice.error", /bad\.json.*radius/);
  await viewer.sees(".notice.error", "cut.glb");
  assert.deepEqual((await viewer.daemon.client.listWorlds()).worlds, []);
  await viewer.drop({
    "egg.json": withCollider({ shape: { sphere: { radius: 1 } }, scale: { x: 1, y: 2, z: 1 } }),
  });
  await viewer.sees(".notice.warning", /egg\.json.*hull/);
  await viewer.sees("#world-name", "egg");
  await viewer.drop({ "bad.json": JSON.stringify(loneCrate()) });
  await viewer.sees("#world-name", "bad");
  await viewer.lacks(".notice:has-text('bad.json')");
});

viewerTest("says what a file of another kind is, and where a curly quote is", async (viewer) => {
  for (const [name, bytes, advice] of [
    ["level.blend", Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0]), "Export > glTF"],
    ["level.bin", TRIANGLE, "Open the .gltf"],
    ["level.glb", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"],
    ["typed.json", "{\u201cbodies\u201d: []}", "\u201cbodies\u201d"],
  ]) {
    await viewer.drop({ [name]: bytes });
    await viewer.sees(".notice.error", advice);
  }
});

viewerTest("asks for a .gltf's buffer, and opens a dropped folder", async (viewer) => {
  const path = writeScratch("boat/sail.gltf", JSON.stringify(sailGltf("data/sail.bin")));
  await viewer.dropPaths(path);
  await viewer.sees(".notice.error", "Its meshes are in sail.bin. Choose both files together");

  writeScratch("boat/data/sail.bin", TRIANGLE);
  // A buffer of the same name in another folder, and files that are no scenes.
  for (const name of ["backup/sail.bin", "notes.txt", ".cache/old.json"])
    writeScratch(`boat/${name}`, "?");
  await viewer.dropPaths(dirname(path));
  await viewer.sees("#world-name", "sail");
  await viewer.lacks(".notice");
  await viewer.dropPaths(dirname(writeScratch("texts/notes.txt", "?")));
  await viewer.sees(".notice.error", "The folder has no .glb");
});

viewerTest("finds a buffer however it is spelt, and never takes another for it", async (viewer) => {
  const text = (uri) => JSON.stringify(sailGltf(uri));
  await viewer.drop({
    "1.gltf": text("%C3%BC.bin"),
    "u\u0308.BIN": TRIANGLE,
    "2.gltf": text("50%abs.dat"),
    "50%abs.dat": TRIANGLE,
    "3.gltf": `${text("inf.bin").replace("{", '{"extras":[inf,-inf],')}\0\0`,
    "INF.bin": "?",
    "inf.bin": TRIANGLE,
    "Inf.bin": "?",
    "\u00dcber.gltf": text("inf.bin"),
    "\u00dcber.gltf.import": "[remap]",
  });
  await viewer.sees("#world-name", /^Uber$/);
  await viewer.lacks(".notice");
  assert.equal((await viewer.daemon.client.listWorlds()).worlds.length, 4);

  const gltf = sailGltf("far/mesh.bin");
  gltf.buffers.push({ ...gltf.buffers[0], uri: "mesh.bin" });
  await viewer.drop({ "two.gltf": JSON.stringify(gltf), "mesh.bin": TRIANGLE });
  await viewer.sees(".notice.error", /two\.gltf.*drop their folder/);
});

viewerTest(
  "shows the error of every file in a folder, until the next is opened",
  async (viewer) => {
    const level = (folder, body) =>
      writeScratch(`levels/${folder}/level.json`, JSON.stringify(loneCrate(body)));
    for (const folder of "abcde") level(folder, { mass: -1 });
    await viewer.dropPaths(dirname(dirname(level("f"))));
    await viewer.sees("#world-name", "level");
    await viewer.lacks(".notice.progress");
    assert.deepEqual(
      await viewer.page.locator(".notice.error h2").allTextContents(),
      [..."abcde"].map((folder) => `levels/${folder}/level.json`),
    );
    await viewer.drop({ "mended.json": JSON.stringify(loneCrate()) });
    await viewer.sees("#world-name", "mended");
    await viewer.lacks(".notice");
  },
);

viewerTest("offers every example on the empty page, and shows its progress", async (viewer) => {
  const { page, daemon } = viewer;
  const offered = await page
    .locator("#examples button")
    .evaluateAll((all) => all.map(({ value }) => `${value}.json`));
  const files = readdirSync("examples/scenes").filter((name) => name.endsWith(".json"));
  assert.deepEqual(offered.sort(), files.sort());

  const held = [];
  await page.route("**/{ImportScene,CreateWorld}", (route) => held.push(route));
  const pass = async () => (await until(() => held.shift())).continue();
  await page.click("#examples [value=car]");
  await viewer.sees(".notice.progress", /car\.json.*Sending [\d.]+ KiB/);
  await pass();
  await viewer.sees(".notice.progress", "Building the world");
  await viewer.press("Cancel");
  await pass();

  await page.click("#examples [value=drop]");
  await pass();
  await pass();
  await viewer.sees("#world-name", "drop");
  await viewer.lacks(".notice");
  await until(async () => (await daemon.client.listWorlds()).worlds.length === 1);
  await page.getByRole("link", { name: "Examples" }).click();
  await viewer.sees("#examples", "pyramid");
});

viewerTest(
  "opens a file just under the size limit, and explains those over it",
  async (viewer) => {
    await viewer.page.goto(viewer.daemon.url);
    await viewer.sees("#connection", "Connected");
    const ofSize = (bytes) => writeScratch("big.json", JSON.stringify(loneCrate()).padEnd(bytes));
    await viewer.dropPaths(ofSize(2 * 2 ** 20));
    await viewer.sees(
      ".notice.error",
      /2 MiB, and the daemon takes at most 1 MiB.*max-request-mib/,
    );

    // The file has no indices, and the scene needs them.
    const count = 81_000;
    const vertices = Float32Array.from(
      { length: 3 * count },
      (_, index) => 2 + Math.sin(index ** 2),
    );
    const gltf = sailGltf("dense.bin");
    gltf.accessors[0].count = count;
    gltf.buffers[0].byteLength = gltf.bufferViews[0].byteLength = vertices.byteLength;
    await viewer.dropPaths(
      writeScratch("dense.gltf", JSON.stringify(gltf)),
      writeScratch("dense.bin", vertices),
    );
    await viewer.sees(".notice.error", /dense.*unpacks to more than the 1 MiB/);

    await viewer.dropPaths(ofSize(2 ** 20 - 100));
    await viewer.sees("#world-name", "big");
    await viewer.lacks(".notice:has-text('big.json')");
  },
  { flags: ["--max-request-mib=1"] },
);
