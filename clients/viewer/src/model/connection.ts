import { Code, ConnectError, type Client, type WorldStatus } from "physd";
import { poll } from "../polling";

const INTERVAL_MS = 1000;
// A daemon is silent once a timer has fired this often during one call. The firings are counted,
// and not the time, so that a page that was too busy to take the answer does not blame the daemon.
const CHECKS_UNTIL_SILENT = 6;
const CHECK_INTERVAL_MS = 500;

export type ConnectionState = "connecting" | "connected" | "silent" | "down" | "needs token";

/** Keeps asking the daemon for its worlds, and so knows whether it answers. */
export class Connection {
  state: ConnectionState = "connecting";
  worlds: WorldStatus[] = [];
  /** Whether the token may change no world at all. */
  readOnly = false;
  readonly onChange: (() => void)[] = [];

  constructor(
    readonly client: Client,
    readonly hasToken: boolean,
  ) {
    poll(INTERVAL_MS, new AbortController().signal, () => this.refresh());
  }

  async refresh(): Promise<void> {
    let checks = 0;
    const timer = setInterval(() => {
      if (++checks === CHECKS_UNTIL_SILENT) this.#enter("silent");
    }, CHECK_INTERVAL_MS);
    try {
      this.worlds = (await this.client.listWorlds()).worlds;
      if (this.state !== "connected")
        this.readOnly = /read-only/.test(await this.refusalOf(this.worlds.at(0)?.name ?? "any"));
      this.#enter("connected");
    } catch (error) {
      this.#enter(ConnectError.from(error).code === Code.Unauthenticated ? "needs token" : "down");
    } finally {
      clearInterval(timer);
    }
  }

  /**
   * Why the token may not change a world, or nothing if it may. No call tells, so this tries a
   * write for an epoch that the world does not have. The token is checked before the epoch.
   */
  async refusalOf(world: string): Promise<string> {
    try {
      if (this.hasToken) await this.client.world(world).renewLease({ epoch: 1 });
    } catch (error) {
      const { code, rawMessage } = ConnectError.from(error);
      if (code === Code.PermissionDenied) return rawMessage;
    }
    return "";
  }

  #enter(state: ConnectionState): void {
    this.state = state;
    for (const listener of this.onChange) listener();
  }
}
