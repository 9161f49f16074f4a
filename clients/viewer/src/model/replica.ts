// The world as it is shown, which may be in the past, and the changes that move it through time.
import type { Body, Collider, Frame, HeightField, Joint, Mirror, Shape } from "physd";
import { Quaternion, Vector3 } from "three";
import { blendWheels, bytesOfStates, idsWithNewStates, statesOf } from "./states";
import type { States, WheelPose } from "./states";
import { TerrainEdit } from "./terrain-edit";
import type { Touch, TouchChanges } from "./touches";

// A rough size of a definition or a touch in memory, apart from its shape's numbers.
const DEFINITION_BYTES = 800;

export class ShownBody {
  /** As of the frame that is shown. */
  readonly position = new Vector3();
  readonly rotation = new Quaternion();
  readonly velocity = new Vector3();
  readonly spin = new Vector3();
  /** Part of the way to the next frame. */
  readonly drawnPosition = new Vector3();
  readonly drawnRotation = new Quaternion();
  drawnWheels: WheelPose[] = [];
  sleeping: boolean;
  states: States;

  constructor(readonly definition: Body) {
    const { position, rotation, linearVelocity, angularVelocity } = definition;
    if (linearVelocity) this.velocity.copy(linearVelocity);
    if (angularVelocity) this.spin.copy(angularVelocity);
    if (position) this.position.copy(position);
    if (rotation) this.rotation.set(rotation.x, rotation.y, rotation.z, rotation.w);
    this.sleeping = definition.sleeping;
    this.states = definition;
  }

  get isStatic(): boolean {
    return this.definition.type === "BODY_TYPE_STATIC";
  }
}

/**
 * One frame's differences. Applying it swaps its contents with the replica's, so it then holds
 * what is needed to go back, and history is stored once.
 */
export class Change {
  readonly tick: number;
  readonly bodies = new Map<number, ShownBody | undefined>();
  readonly colliders = new Map<number, Collider | undefined>();
  readonly joints = new Map<number, Joint | undefined>();
  readonly states = new Map<number, States>();
  readonly edits: TerrainEdit[];
  readonly ids: Float64Array;
  readonly positions: Float64Array;
  readonly rotations: Float32Array;
  readonly velocities: Float32Array;
  readonly spins: Float32Array;
  readonly sleeping: Uint8Array;
  readonly bytes: number;

  /** `mirror` must already have applied the frame. */
  constructor(
    frame: Frame,
    { shapes, bodies }: Mirror,
    readonly touches: TouchChanges,
  ) {
    this.tick = frame.tick;
    this.edits = frame.heightFieldEdits.map((edit) => new TerrainEdit(edit));
    for (const id of idsWithNewStates(frame)) {
      const body = bodies.get(id);
      if (body) this.states.set(id, statesOf(body));
    }
    for (const id of frame.removedBodies) this.bodies.set(id, undefined);
    for (const id of frame.removedColliders) this.colliders.set(id, undefined);
    for (const id of frame.removedJoints) this.joints.set(id, undefined);
    for (const body of frame.bodies) this.bodies.set(body.id, new ShownBody(body));
    for (const joint of frame.joints) this.joints.set(joint.id, joint);
    for (const collider of frame.colliders) {
      const shape = collider.shape ?? shapes.get(collider.shapeName ?? "");
      this.colliders.set(collider.id, { ...collider, shape });
    }
    const sleeping = new Set(frame.poses?.sleepingIds);
    this.ids = new Float64Array(frame.poses?.ids ?? []);
    this.positions = new Float64Array(frame.poses?.positions ?? []);
    this.rotations = new Float32Array(frame.poses?.rotations ?? []);
    this.velocities = new Float32Array(frame.poses?.linearVelocities ?? []);
    this.spins = new Float32Array(frame.poses?.angularVelocities ?? []);
    this.sleeping = new Uint8Array(this.ids.map((id) => Number(sleeping.has(id))));
    const arrays = [
      this.ids,
      this.positions,
      this.rotations,
      this.velocities,
      this.spins,
      this.sleeping,
    ];
    const newShapes = [
      ...Object.values(frame.shapes),
      ...frame.colliders.map(({ shape }) => shape),
    ];
    this.bytes =
      arrays.reduce((sum, array) => sum + array.byteLength, 0) +
      this.edits.reduce((sum, edit) => sum + edit.bytes, 0) +
      [...this.states.values()].reduce((sum, states) => sum + bytesOfStates(states), 0) +
      newShapes.reduce((sum, shape) => sum + bytesOf(shape), 0) +
      (this.bodies.size + this.colliders.size + this.joints.size + touches.size) * DEFINITION_BYTES;
  }
}

function bytesOf(shape: Shape | undefined): number {
  const fields = Object.values(shape ?? {}).flatMap((kind): unknown[] => Object.values(kind));
  const lists = fields.filter((field): field is unknown[] => Array.isArray(field));
  return lists.reduce((sum, list) => sum + list.length * (typeof list[0] === "number" ? 8 : 64), 0);
}

const position = new Vector3();
const rotation = new Quaternion();

export class Replica {
  readonly bodies = new Map<number, ShownBody>();
  /** Each has its `shape`, even if it names one. */
  readonly colliders = new Map<number, Collider>();
  readonly joints = new Map<number, Joint>();
  readonly touches = new Map<string, Touch>();
  /** The ids of what has changed since it was last drawn. */
  readonly stale = {
    bodies: new Set<number>(),
    colliders: new Set<number>(),
    joints: new Set<number>(),
    touches: new Set<string>(),
  };
  /** The edits that were applied or undone since it was last drawn, and their height fields. */
  readonly edited = new Map<TerrainEdit, HeightField>();
  #blended: Change | undefined;

  forward(change: Change): void {
    for (const edit of change.edits) this.#edit(edit, "apply");
    this.#swapDefinitions(change);
    this.#swapStates(change);
    this.#swapPoses(change);
  }

  backward(change: Change): void {
    this.#swapPoses(change);
    this.#swapStates(change);
    this.#swapDefinitions(change);
    for (const edit of [...change.edits].reverse()) this.#edit(edit, "undo");
  }

  /** Sets the drawn poses `share` of the way to those of the next change, if there is one. */
  blend(next: Change | undefined, share: number): void {
    for (const id of this.#blended?.ids ?? []) this.stale.bodies.add(id);
    for (const id of this.stale.bodies) {
      const body = this.bodies.get(id);
      if (!body) continue;
      body.drawnPosition.copy(body.position);
      body.drawnRotation.copy(body.rotation);
      if (body.states.vehicleState) body.drawnWheels = body.states.vehicleState.wheels;
    }
    this.#blended = next;
    next?.ids.forEach((id, index) => {
      const body = this.bodies.get(id);
      body?.drawnPosition.lerp(position.fromArray(next.positions, 3 * index), share);
      body?.drawnRotation.slerp(rotation.fromArray(next.rotations, 4 * index), share);
      const wheels = next.states.get(id)?.vehicleState?.wheels;
      if (body && wheels)
        body.drawnWheels = blendWheels(body.states.vehicleState?.wheels ?? [], wheels, share);
      this.stale.bodies.add(id);
    });
  }

  #edit(edit: TerrainEdit, action: "apply" | "undo"): void {
    const collider = this.colliders.get(edit.colliderId);
    let field = collider?.shape?.heightField;
    if (!collider || !field) return;
    if (collider.shapeName !== undefined) {
      field = { ...field, heights: field.heights.slice(), materials: field.materials.slice() };
      this.colliders.set(collider.id, {
        ...collider,
        shapeName: undefined,
        shape: { heightField: field },
      });
    }
    edit[action](field);
    this.edited.set(edit, field);
    this.stale.colliders.add(collider.id);
  }

  #swapStates({ states }: Change): void {
    for (const [id, other] of states) {
      const body = this.bodies.get(id);
      if (!body) continue;
      states.set(id, body.states);
      body.states = other;
      if (other.vehicleState) this.stale.bodies.add(id);
    }
  }

  #swapDefinitions(change: Change): void {
    swapEntries(this.bodies, change.bodies, this.stale.bodies);
    swapEntries(this.colliders, change.colliders, this.stale.colliders);
    swapEntries(this.joints, change.joints, this.stale.joints);
    swapEntries(this.touches, change.touches, this.stale.touches);
  }

  #swapPoses({ ids, positions, rotations, velocities, spins, sleeping }: Change): void {
    ids.forEach((id, index) => {
      const body = this.bodies.get(id);
      if (!body) return;
      swapVector(body.position, positions, index);
      swapVector(body.velocity, velocities, index);
      swapVector(body.spin, spins, index);
      rotation.fromArray(rotations, 4 * index);
      const asleep = sleeping[index] === 1;
      body.rotation.toArray(rotations, 4 * index);
      sleeping[index] = Number(body.sleeping);
      body.rotation.copy(rotation);
      body.sleeping = asleep;
      this.stale.bodies.add(id);
    });
  }
}

function swapVector(vector: Vector3, packed: Float32Array | Float64Array, index: number): void {
  position.fromArray(packed, 3 * index);
  vector.toArray(packed, 3 * index);
  vector.copy(position);
}

function swapEntries<Key, Value>(
  current: Map<Key, Value>,
  other: Map<Key, Value | undefined>,
  stale: Set<Key>,
): void {
  for (const [id, value] of other) {
    other.set(id, current.get(id));
    if (value) current.set(id, value);
    else current.delete(id);
    stale.add(id);
  }
}
