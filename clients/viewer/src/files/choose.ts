// Takes the files that are chosen, or dropped on the page alone or in folders.
import { byId, inputById } from "../dom";

const MAX_FILES = 20_000;

export interface Chosen {
  file: File;
  /** With the folders that were dropped, such as "level/data/mesh.bin". */
  path: string;
}

export const chosenAlone = (file: File): Chosen => ({ file, path: file.name });

async function entriesOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const entries: FileSystemEntry[] = [];
  // A reader gives a few at a time, and none at the end.
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (some.length === 0) return entries;
    entries.push(...some);
  }
}

async function gather(entry: FileSystemEntry, into: Chosen[]): Promise<void> {
  if (entry.isDirectory) {
    for (const inner of await entriesOf(entry as FileSystemDirectoryEntry))
      if (!inner.name.startsWith(".")) await gather(inner, into);
    return;
  }
  const fileEntry = entry as FileSystemFileEntry;
  const file = await new Promise<File>(fileEntry.file.bind(fileEntry));
  if (into.push({ file, path: entry.fullPath.slice(1) }) > MAX_FILES)
    throw new Error(
      `The folder has over ${MAX_FILES.toLocaleString("en")} files. Drop the scene's own folder.`,
    );
}

async function filesOf({ items }: DataTransfer): Promise<Chosen[]> {
  // The items can be read only until the first await.
  const dropped = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const);
  const chosen: Chosen[] = [];
  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) await gather(entry, chosen);
    else if (file) chosen.push(chosenAlone(file));
  }
  return chosen;
}

export function onFilesChosen(take: (chosen: Promise<Chosen[]>) => void): void {
  const picker = inputById("files");
  byId("open").addEventListener("click", picker.click.bind(picker));
  picker.addEventListener("change", () => {
    if (picker.files?.length) take(Promise.resolve([...picker.files].map(chosenAlone)));
    picker.value = "";
  });
  const onDrag = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(filesOf(event.dataTransfer));
  };
  for (const type of ["dragover", "dragleave", "drop"] as const)
    window.addEventListener(type, onDrag);
}
