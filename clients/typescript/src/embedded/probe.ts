// Finds out whether this host's relaxed multiply-add is fused. The standard leaves that open, and
// the relaxed build gives the daemon's results only if it is.

const [F32, FUNCTION_TYPE, LOCAL_GET, END] = [0x7d, 0x60, 0x20, 0x0b];
const [TYPES, FUNCTIONS, EXPORTS, CODE] = [1, 3, 7, 10];
// The magic number, and version 1.
const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
// Instructions for vectors of four floats.
const SPLAT = [0xfd, 0x13];
const EXTRACT_FIRST_LANE = [0xfd, 0x1f, 0];
const RELAXED_MADD = [0xfd, 0x85, 0x02];
const RELAXED_NMADD = [0xfd, 0x86, 0x02];

// Each is a, b, c and the float that is nearest to a * b + c.
const CASES = [
  // Rounding the product would give 0.
  [1 + 2 ** -12, 1 + 2 ** -12, -(1 + 2 ** -11), 2 ** -24],
  // Rounding the sum to a double first would make it a tie, which goes down.
  [1 + 2 ** -12, 1 + 2 ** -12, 2 ** -60, 1 + 2 ** -11 + 2 ** -23],
  // A denormal result, which must not be flushed to zero.
  [2 ** -70, 2 ** -70, 0, 2 ** -140],
  // The product is half of the least denormal, so it would be lost by itself.
  [2 ** -75, 2 ** -75, 2 ** -149, 2 ** -148],
];

type Operation = (a: number, b: number, c: number) => number;

// Every length here is below 128, and so takes one byte.
const sized = (bytes: number[]): number[] => [bytes.length, ...bytes];
const section = (id: number, entries: number[][]): number[] => [
  id,
  ...sized([entries.length, ...entries.flat()]),
];

/** A function with no locals, which applies the instruction to its three floats. */
function bodyOf(instruction: number[]): number[] {
  const operands = [0, 1, 2].flatMap((index) => [LOCAL_GET, index, ...SPLAT]);
  return sized([0, ...operands, ...instruction, ...EXTRACT_FIRST_LANE, END]);
}

function exportOf(name: string, index: number): number[] {
  return [...sized([...new TextEncoder().encode(name)]), 0, index];
}

export async function fusesRelaxedSimd(): Promise<boolean> {
  const bytes = Uint8Array.from([
    ...HEADER,
    ...section(TYPES, [[FUNCTION_TYPE, ...sized([F32, F32, F32]), ...sized([F32])]]),
    ...section(FUNCTIONS, [[0], [0]]),
    ...section(EXPORTS, [exportOf("madd", 0), exportOf("nmadd", 1)]),
    ...section(CODE, [bodyOf(RELAXED_MADD), bodyOf(RELAXED_NMADD)]),
  ]);
  if (!WebAssembly.validate(bytes)) return false;
  const { instance } = await WebAssembly.instantiate(bytes);
  const { madd, nmadd } = instance.exports as Record<string, Operation>;
  return CASES.every(([a, b, c, sum]) => madd(a, b, c) === sum && nmadd(-a, b, c) === sum);
}
