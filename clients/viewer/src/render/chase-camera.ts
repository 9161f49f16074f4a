import { Spherical, Vector3 } from "three";
import type { ShownBody } from "../model/replica";
import type { BodyMeshes } from "./bodies";
import { unionOf } from "./framing";
import type { Stage } from "./stage";

// The camera takes this long to move in, and the user may turn and zoom it after that.
const APPROACH_SECONDS = 0.8;
// Half the height of the view, over the size of the body.
const ROOM = { space: 1.3, plane: 2.5 };
// Radians from straight above.
const POLAR_ANGLE = 1.27;
// It swings most of the way behind a vehicle while that goes this many times its own size.
const SWING_SIZES = 1.5;

/** Keeps a body in the middle of the view, and swings behind a vehicle as that moves. */
export class ChaseCamera {
  readonly #started = performance.now();
  readonly #size: number;
  readonly #last = new Vector3(NaN);
  /** How much of the approach is done, from 0 to 1. */
  #progress = 0;

  constructor(
    readonly bodyId: number,
    private readonly stage: Stage,
    meshes: BodyMeshes,
  ) {
    const size = unionOf(meshes.boundsOf(bodyId)).getSize(new Vector3()).length();
    // A person needs room to see where they are going, and a plain body to show what it meets.
    const { vehicle, character } = meshes.replica.bodies.get(bodyId)?.definition ?? {};
    this.#size = size * (vehicle ? 1 : character ? 1.6 : 3) || meshes.look.lengthUnit;
  }

  update(body: ShownBody, planar: boolean): void {
    const { stage } = this;
    const moved = body.drawnPosition.distanceTo(this.#last);
    if (moved === 0 && this.#progress === 1) return;
    this.#last.copy(body.drawnPosition);
    const share = this.#approach();
    const place = body.drawnPosition.clone().sub(stage.origin);
    const target = this.#progress < 1 ? stage.target.clone().lerp(place, share) : place;
    const room = (planar ? ROOM.plane : ROOM.space) * this.#size;
    const radius = stage.radius * (room / stage.radius) ** share;
    const from = new Spherical().setFromVector3(stage.camera.position.clone().sub(stage.target));
    if (!planar) {
      from.phi += share * (POLAR_ANGLE - from.phi);
      const swing = 1 - Math.exp(-(moved || 0) / (SWING_SIZES * this.#size));
      from.theta += Math.max(share, swing) * turnToRear(body, from.theta);
    }
    stage.aim(target, new Vector3().setFromSpherical(from), radius);
  }

  /** The share of what is left of the approach to make now. */
  #approach(): number {
    if (this.#progress === 1) return 0;
    const time = Math.min(1, (performance.now() - this.#started) / (1000 * APPROACH_SECONDS));
    const before = this.#progress;
    this.#progress = time * time * (3 - 2 * time);
    return (this.#progress - before) / (1 - before);
  }
}

/** The shorter turn about y from an azimuth to behind a vehicle. It fades as the nose points up. */
function turnToRear({ definition, drawnRotation }: ShownBody, azimuth: number): number {
  if (!definition.vehicle?.forward) return 0;
  const { x, z } = new Vector3()
    .copy(definition.vehicle.forward)
    .normalize()
    .applyQuaternion(drawnRotation);
  const turn = Math.atan2(-x, -z) - azimuth;
  return Math.hypot(x, z) * Math.atan2(Math.sin(turn), Math.cos(turn));
}
