// Selects bodies, and starts and steers drags.
import { Plane, Vector3 } from "three";
import type { Session } from "../model/session";
import type { Stage } from "../render/stage";
import type { WorldView } from "../render/world-view";
import { Drag } from "./drag";

const CLICK_PIXELS = 4;

interface Grip {
  drag: Drag;
  /** Through the point that was grabbed, facing the camera, in the world's coordinates. */
  plane: Plane;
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
    // A second finger starts a pinch, which moves the camera and not what the first one is on.
    if (!event.isPrimary) this.#release();
    if (event.button !== 0 || !event.isPrimary) return;
    // This applies an edit before the selection changes. A touch would move the focus later.
    this.stage.canvas.focus({ preventScroll: true });
    const hit = this.view.meshes?.pick(this.stage.rayAt(event));
    const grip = hit && this.#grip(hit.bodyId, hit.point.add(this.stage.origin));
    this.#press = { start: event, bodyId: hit?.bodyId, grip, moved: false };
    if (!grip) return;
    this.session.selected = grip.drag.bodyId;
    this.stage.steerable = false;
    this.stage.canvas.style.cursor = "grabbing";
  }

  #grip(bodyId: number, point: Vector3): Grip | undefined {
    const { timeline, editable, planar } = this.session;
    const body = timeline?.replica.bodies.get(bodyId);
    if (!editable || !timeline?.live || !body || body.isStatic) return undefined;
    if (planar) point.z = 0;
    const facing = this.stage.camera.getWorldDirection(new Vector3());
    const plane = new Plane().setFromNormalAndCoplanarPoint(facing, point);
    return { drag: new Drag(this.session, body, point, this.stage.radius), plane };
  }

  #move(event: PointerEvent): void {
    const press = this.#press;
    if (!press || !event.isPrimary) return;
    const { grip, start } = press;
    if (grip) {
      const { ray } = this.stage.rayAt(event);
      ray.origin.add(this.stage.origin);
      ray.intersectPlane(grip.plane, grip.drag.goal);
      if (this.session.planar) grip.drag.goal.z = 0;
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
    grip.drag.start();
  }

  #up(): void {
    if (this.#press && !this.#press.moved) this.session.selected = this.#press.bodyId;
    this.#release();
  }

  #release(): void {
    this.#press?.grip?.drag.letGo();
    this.#press = undefined;
    this.stage.steerable = true;
    this.stage.canvas.style.cursor = "";
  }
}
