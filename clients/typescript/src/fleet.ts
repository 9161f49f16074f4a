// Finds the daemons behind an address, and chooses among them.
import { Code } from "@connectrpc/connect";
import type { Connection } from "./connection.js";
import { hasCode, isUnreachable } from "./errors.js";
import type { Daemon, GetDaemonResponse } from "./generated/types.js";
import type { Limit } from "./limit.js";

const DISCOVERY_TIMEOUT_MS = 10_000;
const MOST_SHARDS = 1024;
// Loads closer than this count as equal, so that the number of worlds decides.
const LOAD_STEP = 0.05;

/** The daemons behind an address: those of a fleet's proxy, or just one. */
export interface Fleet {
  daemons: Daemon[];
  /** The shards that did not answer. */
  unreachable: number[];
}

async function getDaemon(connection: Connection, limit: Limit, shard?: number): Promise<Daemon> {
  const response = await connection.call<Required<GetDaemonResponse>>(
    "getDaemon",
    shard,
    {},
    limit.within(DISCOVERY_TIMEOUT_MS),
  );
  return response.daemon;
}

export async function discover(connection: Connection, limit: Limit): Promise<Fleet> {
  const fleet: Fleet = { daemons: [], unreachable: [] };
  for (let shard = 0; shard < MOST_SHARDS; ++shard) {
    try {
      const daemon = await getDaemon(connection, limit, shard);
      // With no proxy, one daemon answers whatever the header says.
      if (daemon.shard !== shard) return { daemons: [daemon], unreachable: [] };
      fleet.daemons.push(daemon);
    } catch (error) {
      if (hasCode(error, Code.NotFound)) return fleet;
      if (!isUnreachable(error)) throw error;
      // If nothing answers for any shard, the address itself is down, and this throws.
      await getDaemon(connection, limit);
      fleet.unreachable.push(shard);
    }
  }
  return fleet;
}

export function nameOn(daemon: Daemon, bareName: string): string {
  return daemon.shard === undefined ? bareName : `${daemon.shard}/${bareName}`;
}

/** The daemons that would take a world, best first. */
export function rankForPlacement(daemons: Daemon[]): Daemon[] {
  const load = (daemon: Daemon): number => Math.round(daemon.load / LOAD_STEP);
  return daemons
    .filter((daemon) => !daemon.refusal)
    .sort((a, b) => load(a) - load(b) || a.worldCount - b.worldCount);
}
