import type { Collider, Vehicle } from "physd";
import { Box3, Color, Group, Matrix4, Vector3, type Raycaster } from "three";
import type { Replica, ShownBody } from "../model/replica";
import { WHEEL_AT_REST } from "../model/states";
import { toQuaternion, toVector } from "../vectors";
import { Batch, type Instance } from "./batch";
import { colorOf, finishOf, materialFor, type Finish } from "./materials";
import type { Solid } from "./pieces";
import { piecesOf } from "./solids";
import { forgetTiles } from "./terrain";
import { poseWheel, WHEEL } from "./wheels";

/** What the meshes are built for. A change of any of it needs new ones. */
export interface Look {
  planar: boolean;
  lengthUnit: number;
  xRay: boolean;
}

/** Where the camera is working. */
export interface Focus {
  /** The point of the world that is drawn at zero, so that floats are precise around it. */
  origin: Vector3;
  /** How far planes are drawn. */
  horizon: number;
}

interface Drawn {
  collider: Collider;
  finish: Finish;
  instances: Instance[];
}

interface Wheels {
  vehicle: Vehicle;
  finish: Finish;
  instances: Instance[];
}

// In a planar world, wheels are in front of their chassis and behind sensors.
const WHEEL_LAYER = 0.5;
const WHEEL_COLOR = new Color("#dfe4ec");
const ONE = new Vector3(1, 1, 1);
const MIRROR_X = new Vector3(-1, 1, 1);
const bodyMatrix = new Matrix4();
const placement = new Matrix4();
const vector = new Vector3();
const color = new Color();

/** Keeps instanced meshes in step with a replica, at a cost that follows what has changed. */
export class BodyMeshes {
  readonly group = new Group();
  readonly #batches = new Map<unknown, Map<Finish, Batch>>();
  readonly #byCollider = new Map<number, Drawn>();
  readonly #byBody = new Map<number, Set<Drawn>>();
  readonly #wheels = new Map<number, Wheels>();
  #selected: number | undefined;

  constructor(
    readonly replica: Replica,
    readonly look: Look,
  ) {
    for (const id of replica.colliders.keys()) replica.stale.colliders.add(id);
    for (const id of replica.bodies.keys()) replica.stale.bodies.add(id);
  }

  /** Says whether anything has changed. */
  update(focus: Focus, focusMoved: boolean, selected: number | undefined): boolean {
    const { stale, bodies, edited } = this.replica;
    for (const [edit, field] of edited) forgetTiles(field, edit);
    edited.clear();
    if (focusMoved) for (const id of bodies.keys()) stale.bodies.add(id);
    if (selected !== this.#selected) stale.bodies.add(selected ?? 0).add(this.#selected ?? 0);
    this.#selected = selected;
    for (const id of stale.bodies) this.#checkFinishes(id);
    for (const id of stale.bodies) this.#checkWheels(id);
    for (const id of stale.colliders) this.#replace(id);
    for (const id of stale.bodies) this.#write(id, focus);
    const changed = stale.bodies.size + stale.joints.size + stale.touches.size > 0;
    for (const ids of Object.values(stale)) ids.clear();
    return changed;
  }

  /** The nearest body on a ray. A sensor counts only if no body that can move is behind it. */
  pick(raycaster: Raycaster): { bodyId: number; point: Vector3 } | undefined {
    const hits = this.#allBatches()
      .filter(({ finish }) => finish !== "ghost")
      .flatMap((batch) => {
        const found = batch.pick(raycaster);
        return found ? [{ ...found, opaque: batch.finish === "opaque" }] : [];
      })
      .sort((a, b) => a.hit.distance - b.hit.distance);
    const solid = hits.find(({ opaque }) => opaque);
    const best = solid && !this.replica.bodies.get(solid.bodyId)?.isStatic ? solid : hits.at(0);
    return best && { bodyId: best.bodyId, point: best.hit.point };
  }

  /** The bounds of each collider of a body, about the origin of the focus. */
  *boundsOf(bodyId: number): Generator<Box3> {
    for (const { instances } of this.#byBody.get(bodyId) ?? []) {
      const box = new Box3();
      for (const instance of instances) instance.batch.expand(box, instance);
      if (this.look.planar) box.min.z = box.max.z = 0;
      if (!box.isEmpty()) yield box;
    }
  }

  dispose(): void {
    for (const batch of this.#allBatches()) batch.dispose();
    this.group.removeFromParent();
  }

  #allBatches(): Batch[] {
    return [...this.#batches.values()].flatMap((byFinish) => [...byFinish.values()]);
  }

  #checkFinishes(bodyId: number): void {
    const body = this.replica.bodies.get(bodyId);
    for (const { collider, finish } of this.#byBody.get(bodyId) ?? []) {
      if (body && finishOf(body, collider, this.look.xRay) === finish) continue;
      this.replica.stale.colliders.add(collider.id);
    }
  }

  #checkWheels(bodyId: number): void {
    const { vehicle, disabled } = this.replica.bodies.get(bodyId)?.definition ?? {};
    const old = this.#wheels.get(bodyId);
    const finish = disabled ? "ghost" : "opaque";
    if (old ? old.vehicle === vehicle && old.finish === finish : !vehicle) return;
    this.#wheels.delete(bodyId);
    if (vehicle) {
      const instances = vehicle.wheels.map(() =>
        this.#batchFor(WHEEL, finish).add(bodyId, new Matrix4()),
      );
      this.#wheels.set(bodyId, { vehicle, finish, instances });
    }
    this.#release(old?.instances ?? []);
  }

  // The new instances come first, so that a mesh which both use is not built again.
  #replace(colliderId: number): void {
    const old = this.#byCollider.get(colliderId);
    this.#byCollider.delete(colliderId);
    const collider = this.replica.colliders.get(colliderId);
    const body = collider && this.replica.bodies.get(collider.bodyId);
    if (collider && body) this.#add(collider, body);
    if (old) this.#remove(old);
  }

  #add(collider: Collider, body: ShownBody): void {
    const { planar, lengthUnit, xRay } = this.look;
    const finish = finishOf(body, collider, xRay);
    const toBody = matrixOf(collider);
    const instances = piecesOf(collider, planar, lengthUnit).map(({ solid, matrix, material }) => {
      matrix.premultiply(toBody);
      // An instance cannot be drawn inside out. All but faceted solids are symmetric in x.
      if (solid.surface !== "faceted" && matrix.determinant() < 0) matrix.scale(MIRROR_X);
      return this.#batchFor(solid, finish).add(collider.bodyId, matrix, material);
    });
    const drawn = { collider, finish, instances };
    this.#byCollider.set(collider.id, drawn);
    this.#byBody.set(
      collider.bodyId,
      (this.#byBody.get(collider.bodyId) ?? new Set<Drawn>()).add(drawn),
    );
    this.replica.stale.bodies.add(collider.bodyId);
  }

  #remove(drawn: Drawn): void {
    const siblings = this.#byBody.get(drawn.collider.bodyId);
    siblings?.delete(drawn);
    if (siblings?.size === 0) this.#byBody.delete(drawn.collider.bodyId);
    this.replica.stale.bodies.add(drawn.collider.bodyId);
    this.#release(drawn.instances);
  }

  #release(instances: Instance[]): void {
    for (const instance of instances) {
      const { batch } = instance;
      this.replica.stale.bodies.add(batch.remove(instance).bodyId);
      if (batch.instances.length > 0) continue;
      batch.dispose();
      const byFinish = this.#batches.get(batch.solid.key);
      byFinish?.delete(batch.finish);
      if (byFinish?.size === 0) this.#batches.delete(batch.solid.key);
    }
  }

  #batchFor(solid: Solid, finish: Finish): Batch {
    const byFinish = this.#batches.get(solid.key) ?? new Map<Finish, Batch>();
    const batch =
      byFinish.get(finish) ??
      new Batch(solid, finish, materialFor(solid.surface, finish, this.look.planar), this.group);
    this.#batches.set(solid.key, byFinish.set(finish, batch));
    return batch;
  }

  #write(bodyId: number, focus: Focus): void {
    const body = this.replica.bodies.get(bodyId);
    if (!body) return;
    bodyMatrix.compose(
      vector.subVectors(body.drawnPosition, focus.origin),
      body.drawnRotation,
      ONE,
    );
    for (const { collider, finish, instances } of this.#byBody.get(bodyId) ?? []) {
      for (const instance of instances) {
        colorOf(body, collider, instance.material, bodyId === this.#selected, color);
        placement.multiplyMatrices(bodyMatrix, instance.local);
        if (collider.shape?.plane) spreadPlane(placement, focus.horizon);
        if (this.look.planar) flatten(placement, layerOf(body, collider, finish), focus.horizon);
        instance.batch.write(instance, placement, color);
      }
    }
    const wheels = this.#wheels.get(bodyId);
    wheels?.instances.forEach((instance, index) => {
      poseWheel(wheels.vehicle, index, body.drawnWheels.at(index) ?? WHEEL_AT_REST, instance.local);
      placement.multiplyMatrices(bodyMatrix, instance.local);
      if (this.look.planar) flatten(placement, WHEEL_LAYER, focus.horizon);
      instance.batch.write(instance, placement, WHEEL_COLOR);
    });
  }
}

function matrixOf({ position, rotation, scale }: Collider): Matrix4 {
  const size = new Vector3().copy(scale ?? ONE);
  return new Matrix4().compose(toVector(position), toQuaternion(rotation), size);
}

// A plane has no middle, so it is drawn around its point that is nearest to the focus.
function spreadPlane(matrix: Matrix4, horizon: number): void {
  const normal = new Vector3().setFromMatrixColumn(matrix, 1).normalize();
  const height = normal.dot(vector.setFromMatrixPosition(matrix));
  matrix.extractRotation(matrix).scale(vector.setScalar(horizon));
  matrix.setPosition(normal.multiplyScalar(height));
}

function layerOf(body: ShownBody, collider: Collider, finish: Finish): number {
  if (collider.shape?.plane) return -2;
  if (finish !== "opaque") return 1;
  return body.isStatic ? -1 : 0;
}

// Flattens a solid along z, and puts it at the depth of its layer, in front of the lower layers.
function flatten({ elements }: Matrix4, layer: number, horizon: number): void {
  elements[10] = horizon * 1e-9;
  elements[14] = horizon * 1e-3 * layer;
}
