// Tells scene files from those that only come with them, and reads them with their buffers.
import { findBuffers } from "./buffers";
import type { Chosen } from "./choose";

const SNAPSHOT_MAGIC = "physdsnp";
const SCENE = /\.(glb|gltf|json)$/i;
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

async function isSnapshot(file: File): Promise<boolean> {
  return (await file.slice(0, SNAPSHOT_MAGIC.length).text()) === SNAPSHOT_MAGIC;
}

/** If there are none, it gives the files that are in no folder, so the daemon can say what they are. */
export async function scenesAmong(all: Chosen[]): Promise<Chosen[]> {
  const scenes: Chosen[] = [];
  for (const chosen of all)
    if (SCENE.test(chosen.path) || (await isSnapshot(chosen.file))) scenes.push(chosen);
  if (scenes.length === 0) return all.filter(({ path }) => !path.includes("/"));
  return scenes.sort((a, b) => a.path.localeCompare(b.path));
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

export async function readContents(scene: Chosen, all: Chosen[]): Promise<Contents> {
  const bytes = await bytesOf(scene.file);
  const buffers: [string, Uint8Array][] = [];
  const missing: string[] = [];
  for (const { uri, name, file } of findBuffers(scene, bytes, all)) {
    if (file) buffers.push([uri, await bytesOf(file)]);
    else missing.push(name);
  }
  return {
    bytes,
    isSnapshot: await isSnapshot(scene.file),
    buffers: Object.fromEntries(buffers),
    missing,
  };
}
