// The game server's command line. docs/football.md lists its options.
import { parseArgs } from "node:util";
import { connect } from "physd";
import { Game } from "./game.js";

function fail(error: unknown): never {
  console.error(`football: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(1);
}

function wholeNumber(name: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`--${name} must be a whole number from ${least} to ${most}`);
}

function checkedOrigin(text: string): string {
  if (/^https?:\/\/[^/]+$/.test(text)) return new URL(text).origin;
  throw new Error("--origin must have a scheme and no path, as in http://192.168.1.5:8090");
}

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    options: {
      physd: text,
      host: text,
      port: text,
      rooms: text,
      origin: { ...text, multiple: true },
    },
  });
  const options = {
    host: values.host,
    port: wholeNumber("port", values.port ?? "0", 0, 65535),
    rooms: wholeNumber("rooms", values.rooms ?? "3", 1, 100),
    origins: values.origin?.map(checkedOrigin),
  };
  const client = connect(values.physd);
  const game = await Game.start(client, client.session({ onDisconnect: fail }), options);
  console.log(`Play at ${game.url}`);
  await new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop));
  await game.close();
  client.close();
}

await main().catch(fail);
