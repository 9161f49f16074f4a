import type { CommandInit } from "physd";
import { Vector3 } from "three";
import { DragSpring } from "../model/drag-spring";
import type { ShownBody } from "../model/replica";
import type { Session } from "../model/session";
import { sleep } from "../polling";
import { fromVector } from "../vectors";

const COMMAND_INTERVAL_MS = 16;
// A spring expires if the page is held up, so it is pulled this often even while the pointer rests.
const SPRING_CHECK_MS = 500;
// A kinematic body aims to reach the pointer in this time, or in a few round trips if that is more.
const CATCH_UP_SECONDS = 0.08;
const CATCH_UP_ROUND_TRIPS = 3;

/** Takes a point of a body after the pointer, in the way that suits the body and its world. */
export class Drag {
  /** Where the point should be, in the world's coordinates. */
  readonly goal: Vector3;
  readonly bodyId: number;
  readonly #start: Vector3;
  /** From the point to the body's origin, in the world's axes. */
  readonly #offset: Vector3;
  /** The point in the body's frame. */
  readonly #anchor: Vector3;
  #spring: DragSpring | undefined;
  #held = true;
  /** Where it was last put while the world was paused. */
  #placed: Vector3 | undefined;

  constructor(
    private readonly session: Session,
    body: ShownBody,
    point: Vector3,
    private readonly viewRadius: number,
  ) {
    this.bodyId = body.definition.id;
    this.goal = point.clone();
    this.#start = body.drawnPosition.clone();
    this.#offset = this.#start.clone().sub(point);
    this.#anchor = this.#offset
      .clone()
      .negate()
      .applyQuaternion(body.drawnRotation.clone().invert());
  }

  start(): void {
    void this.session.attempt(() => this.#run().finally(this.#finish.bind(this)));
  }

  letGo(): void {
    this.#held = false;
  }

  async #run(): Promise<void> {
    const { session, goal } = this;
    // A body is held in another way once its world is paused or resumed.
    const wanted = (): string => [...goal, session.mirror?.paused].join();
    let sent = { what: "", atMs: 0 };
    // The last place of the pointer is sent even if the button is already up.
    while (this.#held || sent.what !== wanted()) {
      const unchecked = this.#spring && performance.now() - sent.atMs > SPRING_CHECK_MS;
      if (sent.what !== wanted() || unchecked) {
        sent = { what: wanted(), atMs: performance.now() };
        const tookHold = await this.#send(goal.clone());
        if (!tookHold && this.#held) sent.what = "";
      }
      await sleep(COMMAND_INTERVAL_MS);
    }
  }

  /** Says whether it has hold of the body. */
  async #send(goal: Vector3): Promise<boolean> {
    const { session, bodyId: id } = this;
    const { mirror, tickRate, world } = session;
    const body = mirror?.bodies.get(id);
    if (!mirror || !body) return false;
    if (!mirror.paused && body.type === "BODY_TYPE_DYNAMIC") {
      this.#spring ??= new DragSpring(session, id, this.#anchor, this.viewRadius);
      const holds = await this.#spring.pull(goal);
      if (!holds) await this.#dropSpring();
      return holds;
    }
    await this.#dropSpring();
    const place = goal.clone().add(this.#offset);
    const seconds = Math.max(CATCH_UP_SECONDS, CATCH_UP_ROUND_TRIPS * session.roundTripSeconds);
    const { teleport } = this.#teleport(place);
    const glide = { setKinematicTarget: { ...teleport, ticks: Math.ceil(seconds * tickRate) } };
    await world.apply([mirror.paused || body.character ? { teleport } : glide]);
    if (mirror.paused) this.#placed = place;
    return true;
  }

  #teleport(place: Vector3): Pick<CommandInit, "teleport"> {
    return { teleport: { id: this.bodyId, position: fromVector(place) } };
  }

  async #dropSpring(): Promise<void> {
    const spring = this.#spring;
    this.#spring = undefined;
    await spring?.release();
  }

  // Only a move in a paused world can be undone, since a running world goes on from where it was pulled.
  #finish(): void {
    void this.#dropSpring();
    if (!this.#placed) return;
    this.session.edits.record({
      subject: `the move of ${this.session.nameOf(this.bodyId)}`,
      undo: [this.#teleport(this.#start)],
      redo: [this.#teleport(this.#placed)],
    });
  }
}
