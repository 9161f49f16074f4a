// Runs files as new worlds, and shows how that goes.
import { Code, ConnectError, PhysdError } from "physd";
import type { Client, CreatedWorld, Scene } from "physd";
import { element } from "../dom";
import { explain, isUnreachable } from "../model/explain";
import { dismiss, dismissAll, notify } from "../panels/notices";
import type { Chosen } from "./choose";
import { describeSize, readContents, scenesAmong, sizeOf, type Contents } from "./contents";

const MAX_STEM_LENGTH = 100;
const MAX_SCENES = 20;
const STAGES = 4;

/** Shows a new world, which is still paused at its start. */
type Show = (name: string) => Promise<void>;

export async function openAll(
  client: Client,
  show: Show,
  coming: Promise<Chosen[]>,
): Promise<void> {
  // What was said about earlier files is out of date, even if the mended one has another name.
  dismissAll("file");
  try {
    const all = await coming;
    const scenes = await scenesAmong(all);
    if (scenes.length === 0)
      throw new Error("The folder has no .glb, .gltf, JSON scene or snapshot.");
    if (scenes.length > MAX_SCENES)
      throw new Error(
        `There are ${scenes.length} scene files. Open up to ${MAX_SCENES} at a time.`,
      );
    for (const scene of scenes) await new Opening(client, show, scene, all).run();
  } catch (error) {
    notify({
      kind: "error",
      topic: "file",
      title: "Nothing was opened",
      content: [explain(error)],
    });
  }
}

/** One file on its way to being a world. Its notice replaces any from an earlier try. */
class Opening {
  readonly #title: string;
  readonly #stop = new AbortController();
  #contents: Contents | undefined;
  #imported = false;

  constructor(
    private readonly client: Client,
    private readonly show: Show,
    private readonly scene: Chosen,
    private readonly all: Chosen[],
  ) {
    this.#title = scene.path;
  }

  async run(meshesAsStatic = false): Promise<void> {
    try {
      const content = [...new Set(await this.#open(meshesAsStatic))];
      if (content.length === 0) dismiss(this.#title);
      else notify({ kind: "warning", topic: "file", title: this.#title, content });
    } catch (error) {
      if (!this.#stop.signal.aborted) this.#fail(error);
    }
  }

  /** Returns the warnings. */
  async #open(meshesAsStatic: boolean): Promise<string[]> {
    const { signal } = this.#stop;
    const { name } = this.scene.file;
    this.#announce(0, "Reading it…");
    const contents = (this.#contents = await readContents(this.scene, this.all));
    const { bytes, buffers, isSnapshot } = contents;
    this.#announce(1, `Sending ${describeSize(sizeOf(contents))} to the daemon…`);
    const { scene, warnings } = isSnapshot
      ? { scene: bytes, warnings: [] }
      : await this.client.importScene(name, bytes, { buffers, meshesAsStatic, signal });
    this.#imported = !isSnapshot;
    this.#announce(2, "Building the world…");
    const world = await createUnderAllowedName(this.client, worldNameFor(name), scene);
    // Had the call been cancelled, the world might have been made all the same.
    if (signal.aborted) await world.delete();
    this.#announce(3, "Drawing it…");
    await this.show(world.name);
    await world.resume();
    return [...warnings, ...world.warnings];
  }

  #announce(stage: number, text: string): void {
    this.#stop.signal.throwIfAborted();
    const content = [text, element("progress", { max: STAGES, value: stage + 0.5 })];
    const cancel = stage < STAGES - 1 ? this.#stop.abort.bind(this.#stop, undefined) : undefined;
    notify({ kind: "progress", topic: "progress", title: this.#title, content, cancel });
  }

  #fail(error: unknown): void {
    const noPhysics = /meshes.as.static/.test(ConnectError.from(error).rawMessage);
    notify({
      kind: "error",
      topic: isUnreachable(error) ? "connection" : "file",
      title: this.#title,
      content: [this.#advice(error) ?? explain(error)],
      action: noPhysics
        ? ["Load its meshes as static", (): void => void this.run(true)]
        : undefined,
    });
  }

  #advice(error: unknown): string | undefined {
    if (!(error instanceof PhysdError) || !this.#contents) return undefined;
    const { missing } = this.#contents;
    if (missing.length > 0 && error.field.startsWith("buffers")) {
      const which = missing.length === 1 ? "both files" : "all these files";
      return `Its meshes are in ${missing.join(", ")}. Choose ${which} together, or drop their folder.`;
    }
    const limit = /^a request may take at most (\d+) bytes/.exec(error.rawMessage)?.[1];
    if (!limit) return undefined;
    const size = describeSize(sizeOf(this.#contents));
    const most = describeSize(Number(limit));
    const excess = this.#imported
      ? `It is ${size}, but the scene in it unpacks to more than the ${most} that the daemon takes.`
      : `It is ${size}, and the daemon takes at most ${most}.`;
    return `${excess} Make it smaller, or start physd serve with a larger --max-request-mib.`;
  }
}

/** Keeps what a world's name may have: ASCII letters, digits, ".", "-" and "_". */
function worldNameFor(fileName: string): string {
  return (
    fileName
      .replace(/\.[^.]*$/, "")
      .normalize("NFKD")
      .replace(/\p{Mark}/gu, "")
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[._-]+|-+$/g, "")
      .slice(0, MAX_STEM_LENGTH) || "scene"
  );
}

/**
 * A token may be limited to worlds whose names have a certain prefix. The daemon tells the prefix
 * only when it refuses another name, so a refused name is tried again with the prefix before it.
 */
async function createUnderAllowedName(
  client: Client,
  stem: string,
  source: Scene | Uint8Array,
): Promise<CreatedWorld> {
  try {
    return await createUnderFreeName(client, stem, source);
  } catch (error) {
    const prefix = /names start with "([\w.-]+)"$/.exec(ConnectError.from(error).rawMessage)?.[1];
    if (!prefix) throw error;
    return createUnderFreeName(client, prefix + stem, source);
  }
}

async function createUnderFreeName(
  client: Client,
  stem: string,
  source: Scene | Uint8Array,
): Promise<CreatedWorld> {
  const taken = new Set(
    (await client.listWorlds()).worlds.map(({ name }) => name.replace(/^\d+\//, "")),
  );
  for (let copy = 1; ; ++copy) {
    const name = copy === 1 ? stem : `${stem}-${copy}`;
    if (taken.has(name)) continue;
    try {
      return await client.createWorld(name, source, { paused: true });
    } catch (error) {
      // The same code is given for an id that a scene uses twice.
      const { code, rawMessage } = ConnectError.from(error);
      if (code !== Code.AlreadyExists || !rawMessage.startsWith("name:")) throw error;
    }
  }
}
