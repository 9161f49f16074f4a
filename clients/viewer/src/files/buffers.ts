// Finds the files that a glTF's buffers refer to, among those that were chosen with it.
import { percentDecoded } from "../uri";
import type { Chosen } from "./choose";

// A string, or else the `inf` that Godot 4.4 writes, which the daemon reads though it is not JSON.
const STRING_OR_INF = /("[^"\\]*(?:\\.[^"\\]*)*")|inf/g;

export interface BufferFile {
  /** As the glTF spells it. */
  uri: string;
  /** The name of the file that it stands for, without any folders. */
  name: string;
  file: File | undefined;
}

export function findBuffers({ path }: Chosen, content: Uint8Array, all: Chosen[]): BufferFile[] {
  const uris = /\.(glb|gltf)$/i.test(path) ? bufferUris(content) : [];
  const fileAt = indexByPath(all);
  const folder = path.replace(/[^/]*$/, "");
  const wanted = uris.map((uri) => ({ uri, place: resolved(folder + percentDecoded(uri)) }));
  const placesByName = new Map<string, Set<string>>();
  for (const { place } of wanted)
    placesByName.set(
      baseName(place),
      (placesByName.get(baseName(place)) ?? new Set<string>()).add(place),
    );
  return wanted.map(({ uri, place }) => {
    const name = baseName(place);
    // Files that are chosen one by one have no folders. A name will do, unless two buffers share it.
    const byName = placesByName.get(name)?.size === 1 ? fileAt(name) : undefined;
    return { uri, name, file: fileAt(place) ?? byName };
  });
}

const baseName = (path: string): string => path.replace(/.*\//s, "");

/** With forward slashes, and without `.` and `..`. */
function resolved(path: string): string {
  const url = new URL(path.split(/[/\\]/).map(encodeURIComponent).join("/"), "file:///");
  return decodeURIComponent(url.pathname.slice(1));
}

/** An exact match comes first. Then, as on Windows and macOS, case and Unicode form are ignored. */
function indexByPath(all: Chosen[]): (path: string) => File | undefined {
  const folded = (path: string): string => path.normalize().toLowerCase();
  const exact = new Map(all.map(({ path, file }) => [path, file]));
  const loose = new Map(all.map(({ path, file }) => [folded(path), file]));
  return (path) => exact.get(path) ?? loose.get(folded(path));
}

function bufferUris(content: Uint8Array): string[] {
  try {
    const text = jsonOf(content).replace(STRING_OR_INF, (_, string?: string) => string ?? "0");
    const { buffers = [] } = JSON.parse(text) as { buffers?: { uri?: string }[] };
    return [...new Set(buffers.flatMap(({ uri }) => (uri && !/^data:/i.test(uri) ? uri : [])))];
  } catch {
    // The daemon reads the file next, and says what is wrong with it.
    return [];
  }
}

function jsonOf(content: Uint8Array): string {
  const decoder = new TextDecoder();
  // A GLB's JSON is its first chunk, whose length is at byte 12 and whose text starts at 20.
  const json =
    decoder.decode(content.subarray(0, 4)) === "glTF"
      ? content.subarray(20, 20 + new DataView(content.buffer).getUint32(12, true))
      : content;
  // Some exporters pad the text with zeros.
  return decoder.decode(json).split("\0", 1)[0];
}
