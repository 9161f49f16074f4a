import { Code, ConnectError } from "physd";
import type { CommandInit, Frame, Mirror, World, WorldSettings, WorldStatus } from "physd";
import { poll, whileHidden } from "../polling";
import type { Connection, ConnectionState } from "./connection";
import { Edits } from "./edits";
import { explain } from "./explain";
import { History } from "./history";
import { Names } from "./names";
import { SpringTracker } from "./spring-tracker";
import type { Timeline } from "./timeline";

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
const RECONNECTING = "The daemon cannot be reached. Reconnecting…";
const GONE =
  "This world no longer exists. This is its last picture, until one of its name is made.";
const OUTAGES: Partial<Record<ConnectionState, string>> = {
  down: RECONNECTING,
  silent: "The daemon is not answering, so this picture may be out of date.",
  "needs token": "The daemon needs a token.",
};

/** Tells the user how a call went, and says whether it worked. */
export type Report = (call: Promise<unknown>) => Promise<boolean>;

/** Follows the world of one name, through restarts of the daemon and of the world. */
export class Session {
  /** The client's copy of the world as it is now. */
  mirror: Mirror | undefined;
  status: WorldStatus | undefined;
  /** How long the latest status took to come. */
  roundTripSeconds = 0;
  /** The body that the camera follows, which is always the selected one. */
  followed: number | undefined;
  readonly onFrame: ((frame: Frame) => void)[] = [];
  readonly onStatus: ((status: WorldStatus) => void)[] = [];
  readonly history = new History();
  readonly names = new Names();
  readonly springs = new SpringTracker();
  readonly edits = new Edits(this);
  readonly world: World;
  #selection: { body?: number; joint?: number } = {};
  /** Why the stream has stopped, if it has. */
  #problem = "";
  #mayOnlyRead = false;
  #ticksPerFrame = 1;
  #mostBodies = 0;

  constructor(
    private readonly connection: Connection,
    name: string,
    readonly stop: AbortSignal,
    private readonly report: Report,
  ) {
    const world = (this.world = connection.client.world(name));
    // Browsers allow six connections to a host, for all tabs together, and a stream holds one.
    const release = (): void => {
      if (document.hidden || stop.aborted) this.mirror?.close();
    };
    document.addEventListener("visibilitychange", release, { signal: stop });
    stop.addEventListener("abort", release);
    poll(RETRY_MS, stop, () => this.#follow());
    poll(STATUS_INTERVAL_MS, stop, async () => {
      const asked = performance.now();
      const status = (this.status = await world.status());
      this.roundTripSeconds = (performance.now() - asked) / 1000;
      if (!stop.aborted) for (const listener of this.onStatus) listener(status);
    });
  }

  /** The timeline that is shown, which may be held in the past. */
  get timeline(): Timeline | undefined {
    return this.history.shown;
  }

  /** Why the world is not being followed, if it is not. */
  get outage(): string {
    return OUTAGES[this.connection.state] ?? this.#problem;
  }

  /** Whether the token forbids all changes to this world. */
  get readOnly(): boolean {
    return this.connection.readOnly || this.#mayOnlyRead;
  }

  get editable(): boolean {
    return !this.outage && !this.readOnly && !this.status?.owner;
  }

  /** A world with nothing awake sends no frames, but its ticks go on. */
  get presentTick(): number {
    const { mirror, status } = this;
    return Math.max(mirror?.tick ?? 0, status && status.epoch === mirror?.epoch ? status.tick : 0);
  }

  /** A body or a joint is selected, and never both. */
  get selected(): number | undefined {
    return this.#selection.body;
  }

  set selected(body: number | undefined) {
    if (body !== this.followed) this.followed = undefined;
    this.#selection = { body };
  }

  get selectedJoint(): number | undefined {
    return this.#selection.joint;
  }

  set selectedJoint(joint: number | undefined) {
    this.followed = undefined;
    this.#selection = { joint };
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

  /** The name that a body has at the moment that is shown. */
  nameOf(id: number): string {
    return this.names.body(id, this.timeline?.replica.bodies.get(id)?.definition.name);
  }

  /** In units per second, over the latest tick. */
  speedOf(id: number): number {
    const { mirror } = this;
    const [from, to] = [1, 0].map((ago) => mirror?.pose(id, mirror.tick - ago)?.position);
    if (!from || !to || mirror?.bodies.get(id)?.sleeping) return 0;
    return Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z) * this.tickRate;
  }

  /** Brings what is shown up to this instant. */
  advance(): void {
    if (this.mirror) this.timeline?.play(this.mirror.playbackTick(), 2 * this.#ticksPerFrame);
  }

  /** Makes a call for the user, reports it if it fails, and says whether it worked. */
  attempt(call: (world: World) => Promise<unknown>): Promise<boolean> {
    return this.report(this.edits.call(call));
  }

  apply(...commands: CommandInit[]): Promise<boolean> {
    return this.attempt((world) => world.apply(commands));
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
    this.#mayOnlyRead = (await this.connection.refusalOf(this.world.name)) !== "";
    const every = this.#ticksPerFrameFor(settings, bodyCount);
    const onDisconnect = this.#setProblem.bind(this);
    this.mirror = await this.world.mirror({ every, includeVelocities: true, onDisconnect });
    this.#ticksPerFrame = every;
    return this.mirror;
  }

  /** Reads until the stream is closed or needs other options. */
  async #read(mirror: Mirror): Promise<void> {
    for await (const frame of mirror) {
      this.#problem = frame.deleted ? GONE : "";
      this.history.take(frame, mirror);
      this.names.take(frame);
      this.springs.take(frame);
      for (const listener of this.onFrame) listener(frame);
      if (document.hidden || this.stop.aborted || this.#needsOtherSampling(mirror)) break;
    }
  }

  // The ticks between frames. It goes by the most bodies so far, so that a count that hovers near
  // the limit does not keep restarting the stream.
  #ticksPerFrameFor(settings: WorldSettings | undefined, bodyCount: number): number {
    this.#mostBodies = Math.max(this.#mostBodies, bodyCount);
    const frameRate = FRAMES_PER_SECOND / (this.#mostBodies > MANY_BODIES ? 2 : 1);
    return Math.max(1, Math.round((settings?.tickRateHz ?? 0) / frameRate));
  }

  #needsOtherSampling({ settings, bodies }: Mirror): boolean {
    return this.#ticksPerFrameFor(settings, bodies.size) !== this.#ticksPerFrame;
  }

  #setProblem(error: ConnectError): void {
    if (error.code === Code.NotFound) {
      this.#problem = this.mirror
        ? GONE
        : "There is no such world. It will be shown if it appears.";
    } else {
      this.#problem = REFUSALS.includes(error.code) ? explain(error) : RECONNECTING;
    }
  }
}
