// Tells scene files from those that only come with them, and reads them with their buffers.
import type { Chosen } from "./choose";

const SNAPSHOT_MAGIC = "physdsnp";
const SCENE = /\.(glb|gltf|json)$/i;
// What an export puts beside a glTF.
const COMPANION = /\.(bin|png|jpe?g|webp|ktx2)$/i;
// More than a request can hold, whatever the daemon's limit.
const MAX_BYTES = 2 ** 31 - 1;

export interface Contents {
  bytes: Uint8Array;
  isSnapshot: boolean;
  /** The files that a glTF refers to, each under its `uri`. */
  buffers: Record<string, Uint8Array>;
  /** The names of those that were not chosen. */
  missing: string[];
}

const baseName = (path: string): string => path.replace(/.*[/\\]/, "");

async function isSnapshot(file: File): Promise<boolean> {
  return (await file.slice(0, SNAPSHOT_MAGIC.length).text()) === SNAPSHOT_MAGIC;
}

/** A file that was chosen by itself counts whatever its kind, so the daemon can say what it is. */
export async function scenesAmong(all: Chosen[]): Promise<Chosen[]> {
  const scenes: Chosen[] = [];
  for (const chosen of all.filter(({ path }) => !COMPANION.test(path))) {
    const { file, path } = chosen;
    if (!path.includes("/") || SCENE.test(path) || (await isSnapshot(file))) scenes.push(chosen);
  }
  return scenes.length > 0 ? scenes : all.filter(({ path }) => !path.includes("/")).slice(0, 1);
}

export function describeSize(bytes: number): string {
  const [size, unit] = bytes < 2 ** 20 ? [bytes / 2 ** 10, "KiB"] : [bytes / 2 ** 20, "MiB"];
  return `${size.toLocaleString("en", { maximumFractionDigits: 1 })} ${unit}`;
}

export function sizeOf({ bytes, buffers }: Contents): number {
  return Object.values(buffers).reduce((sum, { length }) => sum + length, bytes.length);
}

async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > MAX_BYTES)
    throw new Error(`${file.name} is ${describeSize(file.size)}. No daemon takes 2 GiB or more.`);
  return new Uint8Array(await file.arrayBuffer());
}

export async function readContents({ file, path }: Chosen, all: Chosen[]): Promise<Contents> {
  const bytes = await bytesOf(file);
  const buffers: [string, Uint8Array][] = [];
  const missing: string[] = [];
  for (const [uri, relative] of bufferPaths(file.name, bytes)) {
    const found = findBuffer(path.replace(/[^/]*$/, "") + relative, all);
    if (found) buffers.push([uri, await bytesOf(found.file)]);
    else missing.push(baseName(relative));
  }
  return {
    bytes,
    isSnapshot: await isSnapshot(file),
    buffers: Object.fromEntries(buffers),
    missing,
  };
}

// Files that are chosen one by one have no folders, so they are matched by their names.
function findBuffer(wanted: string, all: Chosen[]): Chosen | undefined {
  const normal = (path: string): string =>
    new URL(path.split(/[/\\]/).map(encodeURIComponent).join("/"), "file:///").href.toLowerCase();
  const at = (place: string): Chosen | undefined => {
    const goal = normal(place);
    return all.find(({ path }) => normal(path) === goal);
  };
  return at(wanted) ?? at(baseName(wanted));
}

/** Each `uri` of a glTF that names a file, with the path that it spells. */
function bufferPaths(name: string, content: Uint8Array): [string, string][] {
  if (!/\.(glb|gltf)$/i.test(name)) return [];
  try {
    // A GLB's JSON is its first chunk, whose length is at byte 12 and whose text starts at 20.
    const json = /\.glb$/i.test(name)
      ? content.subarray(20, 20 + new DataView(content.buffer).getUint32(12, true))
      : content;
    // Godot 4.4 writes infinity as `inf`, which the daemon reads though it is not JSON.
    const text = new TextDecoder().decode(json).replace(/":\s*-?inf\b/g, '":0');
    const { buffers = [] } = JSON.parse(text) as { buffers?: { uri?: string }[] };
    return buffers.flatMap(({ uri }): [string, string][] =>
      uri && !uri.startsWith("data:")
        ? [[uri, uri.replace(/(%[\da-f]{2})+/gi, decodeURIComponent)]]
        : [],
    );
  } catch {
    // The daemon reads the file next, and says what is wrong with it.
    return [];
  }
}
