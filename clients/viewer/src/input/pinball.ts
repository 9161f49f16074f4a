// The rules of examples/scenes/pinball.json, whose README describes the table.
import type { CommandInit, Frame } from "physd";
import { byId, isShortcut, setText } from "../dom";
import { isWhole } from "../model/frames";
import type { Session } from "../model/session";

const PARTS = ["ball", "plunger", "left flipper", "right flipper", "drain"] as const;
type Table = Record<(typeof PARTS)[number], number>;
type Control = "left flipper" | "right flipper" | "plunger";

const KEYS: Partial<Record<string, Control>> = {
  ArrowLeft: "left flipper",
  ArrowRight: "right flipper",
  ArrowDown: "plunger",
};
// Metres, degrees and seconds.
const LANE = { x: 0.242, y: 0.0135 };
const SERVE_Z = 0.48;
const DRAIN_Z = 0.55;
const PLUNGER = {
  restZ: 0.54,
  firedZ: 0.5,
  weakest: 0.022,
  strongest: 0.008,
  fullPull: 1,
  back: 0.15,
};
const FLIPPER = { raised: 25, lowered: -30, rise: 0.02, fall: 0.05 };
const POINTS: [RegExp, number][] = [
  [/^bumper/, 100],
  [/^drop target/, 500],
];

/** Makes a world that has the table's parts playable. It sends nothing until a key is pressed. */
export class Pinball {
  #table: Table | undefined;
  /** The keys that are down, and since when. */
  readonly #held = new Map<Control, number>();
  #playing = false;
  #score = 0;
  /** The tick from which frames show the ball that was last served. */
  #servedAt = 0;
  #queue = Promise.resolve();

  constructor(private readonly session: Session) {
    const options = { signal: session.stop };
    session.onFrame.push(this.#onFrame.bind(this));
    window.addEventListener("keydown", this.#onKey.bind(this), options);
    window.addEventListener("keyup", this.#onKey.bind(this), options);
    window.addEventListener(
      "blur",
      () => {
        for (const control of this.#held.keys()) this.#work(control, false);
      },
      options,
    );
    session.stop.addEventListener("abort", () => (byId("pinball").hidden = true));
  }

  #onFrame(frame: Frame): void {
    if (isWhole(frame)) this.#findTable(frame);
    if (!this.#table) return;
    for (const { collisionStarted: hit } of this.#playing ? frame.events : []) {
      if (hit?.bodyA !== this.#table.ball && hit?.bodyB !== this.#table.ball) continue;
      const other = this.session.mirror?.bodies.get(
        hit.bodyA === this.#table.ball ? hit.bodyB : hit.bodyA,
      );
      this.#score += POINTS.find(([name]) => name.test(other?.name ?? ""))?.[1] ?? 0;
    }
    setText(byId("score"), this.#score.toLocaleString("en"));
    if (this.#playing) this.#serveIfDrained(this.#table);
  }

  #findTable({ bodies }: Frame): void {
    const ids = PARTS.map((part) => [part, bodies.find(({ name }) => name === part)?.id]);
    this.#table = ids.every(([, id]) => id) ? (Object.fromEntries(ids) as Table) : undefined;
    this.#score = this.#servedAt = 0;
    byId("pinball").hidden = !this.#table;
  }

  #onKey(event: KeyboardEvent): void {
    const control = KEYS[event.key];
    const down = event.type === "keydown";
    if (!control || !this.#table || (down && !isShortcut(event))) return;
    event.preventDefault();
    if (down === this.#held.has(control)) return;
    this.#playing = true;
    this.#serveIfDrained(this.#table);
    this.#work(control, down);
  }

  #work(control: Control, down: boolean): void {
    const heldSeconds = (performance.now() - (this.#held.get(control) ?? 0)) / 1000;
    if (down) this.#held.set(control, performance.now());
    else this.#held.delete(control);
    const id = this.#table?.[control];
    if (control !== "plunger") this.#flip(id, control === "left flipper" ? 1 : -1, down);
    else if (!down) this.#launch(id, Math.min(1, heldSeconds / PLUNGER.fullPull));
  }

  #flip(id: number | undefined, side: number, up: boolean): void {
    const halfAngle = (side * (up ? FLIPPER.raised : FLIPPER.lowered) * Math.PI) / 360;
    const rotation = { y: Math.sin(halfAngle), w: Math.cos(halfAngle) };
    const ticks = this.#ticks(up ? FLIPPER.rise : FLIPPER.fall);
    this.#send(() => this.session.world.apply([{ setKinematicTarget: { id, rotation, ticks } }]));
  }

  #launch(id: number | undefined, pull: number): void {
    const { world } = this.session;
    const move = (z: number, seconds: number): CommandInit[] => [
      { setKinematicTarget: { id, position: { ...LANE, z }, ticks: this.#ticks(seconds) } },
    ];
    this.#send(async () => {
      const seconds = PLUNGER.weakest + pull * (PLUNGER.strongest - PLUNGER.weakest);
      const { tick } = await world.apply(move(PLUNGER.firedZ, seconds));
      // The daemon draws it back, so it is not left out if this tab closes.
      await world.apply(move(PLUNGER.restZ, PLUNGER.back), {
        tick: tick + this.#ticks(4 * PLUNGER.weakest),
        ifLate: "LATE_POLICY_APPLY_NOW",
      });
    });
  }

  // By the ball's place and not by the drain's event, since it may have gone before play began.
  #serveIfDrained({ ball: id }: Table): void {
    const { mirror, world } = this.session;
    const ball = mirror?.bodies.get(id);
    if (!mirror || !ball || mirror.tick < this.#servedAt) return;
    if (ball.position.z < DRAIN_Z && ball.position.y > -LANE.y && !ball.disabled) return;
    const fallen = [...mirror.bodies.values()].filter(
      (body) => body.disabled && (body.id === id || body.name?.startsWith("drop target")),
    );
    this.#servedAt = Infinity;
    this.#send(async () => {
      const { tick } = await world.apply([
        { teleport: { id, position: { ...LANE, z: SERVE_Z } } },
        ...fallen.map((body) => ({ updateBody: { id: body.id, disabled: false } })),
        { setVelocity: { id, linear: {}, angular: {} } },
      ]);
      this.#servedAt = tick;
    });
  }

  #ticks(seconds: number): number {
    return Math.max(1, Math.round(seconds * this.session.tickRate));
  }

  // One at a time, so that a release cannot overtake its press.
  #send(call: () => Promise<unknown>): void {
    this.#queue = this.#queue.then(async () => {
      if (await this.session.attempt(call)) return;
      this.#playing = false;
      this.#servedAt = 0;
    });
  }
}
