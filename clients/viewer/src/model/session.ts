import { Code, ConnectError } from "physd";
import type { CommandInit, Frame, Mirror, World, WorldSettings, WorldStatus } from "physd";
import { poll, whileHidden } from "../polling";
import { Change } from "./replica";
import { Timeline } from "./timeline";

const FRAMES_PER_SECOND = 60;
// A world of more bodies is sampled half as often, which leaves the page time to draw it.
const MANY_BODIES = 3000;
const STATUS_INTERVAL_MS = 250;
const RETRY_MS = 500;
const REFUSALS = [
  Code.PermissionDenied,
  Code.InvalidArgument,
  Code.FailedPrecondition,
  Code.ResourceExhausted,
];

/** Follows the world of one name, through restarts of the daemon and of the world. */
export class Session {
  /** The present. */
  mirror: Mirror | undefined;
  /** What is shown. Each whole frame starts a new one. */
  timeline: Timeline | undefined;
  status: WorldStatus | undefined;
  /** Why the world is not being followed, if it is not. */
  problem = "";
  selected: number | undefined;
  /** The body that the camera follows, which is the selected one once it is driven. */
  followed: number | undefined;
  readonly onFrame: ((frame: Frame) => void)[] = [];
  readonly onStatus: ((status: WorldStatus) => void)[] = [];
  #every = 1;
  #mostBodies = 0;
  /** Settles when every edit so far has been applied or refused. */
  #edits: Promise<unknown> = Promise.resolve();

  constructor(
    readonly world: World,
    readonly stop: AbortSignal,
    private readonly report: (error: unknown) => void,
  ) {
    // Browsers allow six connections to a host, for all tabs together, and a stream holds one.
    const release = (): void => {
      if (document.hidden || stop.aborted) this.mirror?.close();
    };
    document.addEventListener("visibilitychange", release, { signal: stop });
    stop.addEventListener("abort", release);
    poll(RETRY_MS, stop, () => this.#follow());
    poll(STATUS_INTERVAL_MS, stop, async () => {
      const status = (this.status = await world.status());
      if (!stop.aborted) for (const listener of this.onStatus) listener(status);
    });
  }

  get planar(): boolean {
    return this.mirror?.settings.planar ?? false;
  }

  /** Units per metre. */
  get lengthUnit(): number {
    return this.mirror?.settings.lengthUnit ?? 1;
  }

  get tickRate(): number {
    return this.mirror?.settings.tickRateHz ?? FRAMES_PER_SECOND;
  }

  nameOf(id: number): string {
    // The replica lags the mirror, so it still has a body that the latest frame removed.
    const body = this.mirror?.bodies.get(id) ?? this.timeline?.replica.bodies.get(id)?.definition;
    if (body?.name) return body.name;
    return id === 0 ? "the world" : `body ${id}`;
  }

  /** In units per second, over the latest tick. The stream leaves velocities out. */
  speedOf(id: number): number {
    const { mirror } = this;
    const [from, to] = [1, 0].map((ago) => mirror?.pose(id, mirror.tick - ago)?.position);
    if (!from || !to || mirror?.bodies.get(id)?.sleeping) return 0;
    return Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z) * this.tickRate;
  }

  /** Brings what is shown up to this instant. */
  advance(): void {
    if (this.mirror) this.timeline?.play(this.mirror.playbackTick(), 2 * this.#every);
  }

  /**
   * Makes a call for the user once earlier edits are done, reports it if it fails, and says
   * whether it worked.
   */
  async attempt(call: (world: World) => Promise<unknown>): Promise<boolean> {
    await this.#edits;
    try {
      await call(this.world);
      return true;
    } catch (error) {
      this.report(error);
      return false;
    }
  }

  apply(...commands: CommandInit[]): Promise<boolean> {
    return this.attempt((world) => world.apply(commands));
  }

  /** Applies a field's command. Later calls wait for it, so `make` may first read the world. */
  edit(make: (world: World) => CommandInit | Promise<CommandInit>): Promise<boolean> {
    const done = this.attempt(async (world) => world.apply([await make(world)]));
    this.#edits = done;
    return done;
  }

  async #follow(): Promise<void> {
    try {
      let mirror = await this.#open();
      while (!this.stop.aborted && !mirror.deleted) {
        await this.#read(mirror);
        await whileHidden();
        if (this.#needsOtherSampling(mirror)) mirror = await this.#open();
      }
      mirror.close();
    } catch (error) {
      this.#setProblem(ConnectError.from(error));
    }
  }

  async #open(): Promise<Mirror> {
    const { settings, bodyCount } = await this.world.status();
    const every = this.#everyFor(settings, bodyCount);
    const onDisconnect = this.#setProblem.bind(this);
    this.mirror = await this.world.mirror({ every, onDisconnect });
    this.#every = every;
    return this.mirror;
  }

  /** Reads until the stream is closed or needs other options. */
  async #read(mirror: Mirror): Promise<void> {
    for await (const frame of mirror) {
      this.problem = frame.deleted ? "This world was deleted." : "";
      const change = new Change(frame, mirror);
      if (frame.whole === "WHOLE_REASON_UNSPECIFIED") this.timeline?.add(change);
      else this.timeline = new Timeline(change);
      for (const listener of this.onFrame) listener(frame);
      if (document.hidden || this.stop.aborted || this.#needsOtherSampling(mirror)) break;
    }
  }

  // By the most bodies so far, so that a count that hovers does not keep restarting the stream.
  #everyFor(settings: WorldSettings | undefined, bodyCount: number): number {
    this.#mostBodies = Math.max(this.#mostBodies, bodyCount);
    const frameRate = FRAMES_PER_SECOND / (this.#mostBodies > MANY_BODIES ? 2 : 1);
    return Math.max(1, Math.round((settings?.tickRateHz ?? 0) / frameRate));
  }

  #needsOtherSampling({ settings, bodies }: Mirror): boolean {
    return this.#everyFor(settings, bodies.size) !== this.#every;
  }

  #setProblem({ code, rawMessage }: ConnectError): void {
    if (code === Code.NotFound) {
      this.problem = "There is no such world. It will be shown if it appears.";
    } else {
      this.problem = REFUSALS.includes(code) ? rawMessage : "Reconnecting…";
    }
  }
}
