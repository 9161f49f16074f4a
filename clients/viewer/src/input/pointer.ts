// Selects and drags bodies. A drag adds nothing to the world, so a tab that dies leaves nothing.
import type { CommandInit } from "physd";
import { Plane, Vector3 } from "three";
import type { Session } from "../model/session";
import { sleep } from "../polling";
import type { Stage } from "../render/stage";
import type { WorldView } from "../render/world-view";

const CLICK_PIXELS = 4;
const COMMAND_INTERVAL_MS = 16;
// A dragged body aims to reach the pointer in this time, or in a few round trips if that is more.
const CATCH_UP_SECONDS = 0.08;
const CATCH_UP_ROUND_TRIPS = 3;

interface Grip {
  bodyId: number;
  /** Through the point that was grabbed, facing the camera, in the world's coordinates. */
  plane: Plane;
  /** From that point to the body's origin. */
  offset: Vector3;
  goal: Vector3;
}

interface Press {
  start: PointerEvent;
  bodyId: number | undefined;
  grip: Grip | undefined;
  moved: boolean;
}

export class Pointer {
  #press: Press | undefined;

  constructor(
    private readonly session: Session,
    private readonly stage: Stage,
    private readonly view: WorldView,
  ) {
    const options = { signal: session.stop };
    // In the capture phase, to get in before the camera's controls.
    stage.canvas.addEventListener("pointerdown", this.#down.bind(this), {
      ...options,
      capture: true,
    });
    window.addEventListener("pointermove", this.#move.bind(this), options);
    window.addEventListener("pointerup", this.#up.bind(this), options);
    window.addEventListener("pointercancel", this.#release.bind(this), options);
    window.addEventListener("blur", this.#release.bind(this), options);
    session.stop.addEventListener("abort", this.#release.bind(this));
  }

  #down(event: PointerEvent): void {
    if (event.button !== 0 || !event.isPrimary) return;
    // This applies an edit before the selection changes. A touch would move the focus later.
    this.stage.canvas.focus({ preventScroll: true });
    const hit = this.view.meshes?.pick(this.stage.rayAt(event));
    const grip = hit && this.#grip(hit.bodyId, hit.point.add(this.stage.origin));
    this.#press = { start: event, bodyId: hit?.bodyId, grip, moved: false };
    if (!grip) return;
    this.session.selected = grip.bodyId;
    this.stage.steerable = false;
    this.stage.canvas.style.cursor = "grabbing";
  }

  #grip(bodyId: number, point: Vector3): Grip | undefined {
    const { timeline } = this.session;
    const body = timeline?.replica.bodies.get(bodyId);
    if (!timeline?.live || !body || body.isStatic) return undefined;
    const facing = this.stage.camera.getWorldDirection(new Vector3());
    const plane = new Plane().setFromNormalAndCoplanarPoint(facing, point);
    return {
      bodyId,
      plane,
      offset: body.drawnPosition.clone().sub(point),
      goal: body.drawnPosition.clone(),
    };
  }

  #move(event: PointerEvent): void {
    const press = this.#press;
    if (!press || !event.isPrimary) return;
    const { grip, start } = press;
    if (grip) {
      const { ray } = this.stage.rayAt(event);
      ray.origin.add(this.stage.origin);
      ray.intersectPlane(grip.plane, grip.goal)?.add(grip.offset);
      if (this.session.planar) grip.goal.z = 0;
    }
    if (
      press.moved ||
      Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < CLICK_PIXELS
    )
      return;
    press.moved = true;
    if (!grip) return;
    // A camera that went after the body would move the pointer's goal without end.
    this.session.followed = undefined;
    void this.#drag(press, grip);
  }

  #up(): void {
    if (this.#press && !this.#press.moved) this.session.selected = this.#press.bodyId;
    this.#release();
  }

  #release(): void {
    this.#press = undefined;
    this.stage.steerable = true;
    this.stage.canvas.style.cursor = "";
  }

  async #drag(press: Press, grip: Grip): Promise<void> {
    const sent = new Vector3(NaN);
    let roundTrip = 0;
    // The last place of the pointer is sent even if the button is already up.
    while (this.#press === press || !sent.equals(grip.goal)) {
      const started = performance.now();
      const command = this.#commandFor(
        grip,
        Math.max(CATCH_UP_SECONDS, CATCH_UP_ROUND_TRIPS * roundTrip),
      );
      const repeated = command?.teleport && sent.equals(grip.goal);
      sent.copy(grip.goal);
      if (!command || (!repeated && !(await this.session.apply(command)))) return;
      await sleep(COMMAND_INTERVAL_MS);
      roundTrip = Math.max(
        0.9 * roundTrip,
        (performance.now() - started) / 1000,
        1 / this.session.tickRate,
      );
    }
  }

  #commandFor({ bodyId: id, goal }: Grip, seconds: number): CommandInit | undefined {
    const { mirror, tickRate } = this.session;
    const body = mirror?.bodies.get(id);
    if (!mirror || !body) return undefined;
    const position = { x: goal.x, y: goal.y, z: goal.z };
    if (mirror.paused || body.character) return { teleport: { id, position } };
    if (body.type === "BODY_TYPE_KINEMATIC") {
      return { setKinematicTarget: { id, position, ticks: Math.ceil(seconds * tickRate) } };
    }
    const { x, y, z } = goal.clone().sub(body.position).divideScalar(seconds);
    return { setVelocity: { id, linear: { x, y, z }, angular: {} } };
  }
}
