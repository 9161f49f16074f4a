// How Node.js reads a module, since its `fetch` opens no files.
import { readFile } from "node:fs/promises";
import { read as download } from "./download.js";

export async function read(source: string | URL): Promise<BufferSource> {
  if (/^(https?|data):/.test(String(source))) return download(source);
  const isUrl = String(source).startsWith("file:");
  return (await readFile(isUrl ? new URL(source) : source)) as Uint8Array<ArrayBuffer>;
}
