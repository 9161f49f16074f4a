// Drives the selected vehicle or character from the keyboard.
import type { Body, CommandInit } from "physd";
import { Vector3 } from "three";
import { isShortcut } from "../dom";
import type { Session } from "../model/session";
import type { Stage } from "../render/stage";
import { toVector } from "../vectors";

type Control = "ahead" | "back" | "left" | "right" | "rise" | "dive" | "space";

// By the place of the key, so that the four are together in any layout.
const KEYS: Partial<Record<string, Control>> = {
  KeyW: "ahead",
  KeyS: "back",
  KeyA: "left",
  KeyD: "right",
  ArrowUp: "ahead",
  ArrowDown: "back",
  ArrowLeft: "left",
  ArrowRight: "right",
  KeyE: "rise",
  KeyQ: "dive",
  Space: "space",
};
const WALK_METRES_PER_SECOND = 4;
const JUMP_METRES = 1.2;
// A walk's direction is rounded to this, so that a slight turn of the camera sends nothing.
const DIRECTION_STEP = 0.02;

export const isDrivable = ({ vehicle, character }: Body): boolean => Boolean(vehicle ?? character);

/** It sends nothing until a key is pressed, and then only what changes. */
export class Driver {
  /** The codes of the keys that are down. */
  readonly #held = new Set<string>();
  /** The body that has been told to do something, and its input as JSON. */
  #told: { id: number; input: string } | undefined;
  #queue = Promise.resolve();
  #unanswered = 0;

  constructor(
    private readonly session: Session,
    private readonly stage: Stage,
  ) {
    const options = { signal: session.stop };
    window.addEventListener("keydown", this.#onKeyDown.bind(this), options);
    window.addEventListener("keyup", this.#onKeyUp.bind(this), options);
    window.addEventListener("blur", this.#letGo.bind(this), options);
    session.stop.addEventListener("abort", this.#letGo.bind(this));
    session.onFrame.push(({ whole }) => {
      // A world that was reset has forgotten the keys that are still down.
      if (whole === "WHOLE_REASON_RESTORED" && this.#told) this.#told.input = "";
    });
  }

  /** Follows the selection, and the camera's turns. */
  update(): void {
    this.#checkSelection();
    if (this.#told && this.#unanswered === 0) this.#tell();
  }

  get #body(): Body | undefined {
    const body = this.session.mirror?.bodies.get(this.session.selected ?? 0);
    return body && isDrivable(body) ? body : undefined;
  }

  #checkSelection(): void {
    const id = this.#body?.id;
    if (this.#told && this.#told.id !== id) this.#letGo();
  }

  #onKeyDown(event: KeyboardEvent): void {
    this.#checkSelection();
    const control = KEYS[event.code];
    const body = this.session.editable ? this.#body : undefined;
    // A pinball table has taken its keys by now.
    if (!control || !body || !isShortcut(event) || event.defaultPrevented) return;
    if (control === "space" && (event.target as Element).matches("button, input")) return;
    event.preventDefault();
    if (event.repeat) return;
    this.#held.add(event.code);
    this.session.followed = body.id;
    this.session.history.goLive();
    this.#tell(control === "space" && body.character !== undefined);
  }

  #onKeyUp({ code }: KeyboardEvent): void {
    this.#checkSelection();
    if (this.#held.delete(code)) this.#tell();
  }

  #letGo(): void {
    const body = this.session.mirror?.bodies.get(this.#told?.id ?? 0);
    const wasHeld = this.#held.size > 0;
    this.#held.clear();
    this.#told = undefined;
    if (wasHeld && body && isDrivable(body)) this.#send(this.#commandFor(body));
  }

  #tell(jump = false): void {
    const body = this.#body;
    if (!body) return;
    const command = this.#commandFor(body);
    const input = JSON.stringify(command);
    if (input === this.#told?.input && !jump) return;
    this.#told = { id: body.id, input };
    if (jump && command.moveCharacter) command.moveCharacter.jumpSpeed = this.#jumpSpeed();
    this.#send(command);
  }

  #isHeld(control: Control): boolean {
    return [...this.#held].some((code) => KEYS[code] === control);
  }

  #axis(positive: Control, negative: Control): number {
    return Number(this.#isHeld(positive)) - Number(this.#isHeld(negative));
  }

  #commandFor({ id, vehicle }: Body): CommandInit {
    const ahead = this.#axis("ahead", "back");
    const right = this.#axis("right", "left");
    if (!vehicle) return { moveCharacter: { id, velocity: this.#walk(ahead, right) } };
    const handbrake = Number(this.#isHeld("space"));
    if (!this.session.planar)
      return { driveVehicle: { id, throttle: ahead, steer: right, handbrake } };
    const throttle = Math.sign(ahead + right * Math.sign(vehicle.forward?.x ?? 1));
    return { driveVehicle: { id, throttle, handbrake } };
  }

  get #gravity(): Vector3 {
    const { gravity } = this.session.mirror?.settings ?? {};
    return toVector(gravity);
  }

  /** The velocity, with ahead and right as the camera sees them. */
  #walk(ahead: number, right: number): { x: number; y: number; z: number } {
    const { planar, lengthUnit } = this.session;
    const gravity = this.#gravity;
    const up = gravity.length() > 0 ? gravity.normalize().negate() : new Vector3(0, 1, 0);
    const across = new Vector3(1, 0, 0).applyQuaternion(this.stage.camera.quaternion);
    across.projectOnPlane(up).normalize();
    const rise = Math.sign(this.#axis("rise", "dive") + (planar ? ahead : 0));
    const level = new Vector3().crossVectors(up, across).multiplyScalar(planar ? 0 : ahead);
    const direction = level.addScaledVector(across, right).normalize().addScaledVector(up, rise);
    const { x, y, z } = direction
      .divideScalar(DIRECTION_STEP)
      .round()
      .addScalar(0) // Rounding can give -0, which a message would carry.
      .multiplyScalar(DIRECTION_STEP * WALK_METRES_PER_SECOND * lengthUnit);
    return { x, y, z };
  }

  #jumpSpeed(): number {
    return Math.sqrt(2 * this.#gravity.length() * JUMP_METRES * this.session.lengthUnit);
  }

  // One at a time, so that a release cannot overtake its press.
  #send(command: CommandInit): void {
    ++this.#unanswered;
    this.#queue = this.#queue.then(async () => {
      await this.session.apply(command);
      --this.#unanswered;
    });
  }
}
