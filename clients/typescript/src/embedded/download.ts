// How a browser reads a module. The package's `imports` give Node.js read-file.ts instead.

export async function read(source: string | URL): Promise<BufferSource> {
  const response = await fetch(source);
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return response.arrayBuffer();
}
