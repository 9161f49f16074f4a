import {
  Box3,
  DynamicDrawUsage,
  InstancedBufferAttribute,
  InstancedMesh,
  Matrix4,
  Vector3,
} from "three";
import type { BufferGeometry, Color, Group, Intersection, Material, Raycaster } from "three";
import type { Finish } from "./materials";
import type { Solid } from "./pieces";

// Past this many instances, shadows cost more than they show.
const MAX_SHADOW_CASTERS = 4000;
// Bounds are found from the vertices of a mesh up to this size, and else from its own box.
const MAX_BOUNDING_VERTICES = 600;

export interface Instance {
  batch: Batch;
  slot: number;
  bodyId: number;
  /** From the solid to the body's frame. */
  local: Matrix4;
  /** As Piece.material. */
  material: number | undefined;
}

const matrix = new Matrix4();
const point = new Vector3();
const scratch = new Box3();

/** All instances of one solid with one finish, which take one draw call. */
export class Batch {
  readonly instances: Instance[] = [];
  readonly #geometry: BufferGeometry;
  #mesh: InstancedMesh;

  constructor(
    readonly solid: Solid,
    readonly finish: Finish,
    private readonly material: Material,
    private readonly group: Group,
  ) {
    this.#geometry = solid.build();
    this.#geometry.computeBoundingBox();
    this.#mesh = this.#makeMesh(1);
  }

  add(bodyId: number, local: Matrix4, material?: number): Instance {
    const instance = { batch: this, slot: this.instances.length, bodyId, local, material };
    if (instance.slot === this.#mesh.instanceMatrix.count) this.#grow();
    this.instances.push(instance);
    this.#recount();
    return instance;
  }

  /** Moves the last instance into the gap, and returns it: it must be written again. */
  remove({ slot }: Instance): Instance {
    const last = this.instances[this.instances.length - 1];
    this.instances[slot] = last;
    last.slot = slot;
    this.instances.pop();
    this.#recount();
    return last;
  }

  write({ slot }: Instance, placement: Matrix4, color: Color): void {
    const mesh = this.#mesh;
    mesh.setMatrixAt(slot, placement);
    mesh.setColorAt(slot, color);
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
  }

  /** The nearest hit, and the body that it is on. */
  pick(raycaster: Raycaster): { hit: Intersection; bodyId: number } | undefined {
    this.#mesh.computeBoundingSphere();
    const hit = raycaster.intersectObject(this.#mesh).at(0);
    return hit && { hit, bodyId: this.instances[hit.instanceId ?? 0].bodyId };
  }

  /** Grows a box along the world's axes to hold an instance. A plane adds nothing. */
  expand(box: Box3, { slot }: Instance): void {
    const { surface } = this.solid;
    if (surface === "ground") return;
    this.#mesh.getMatrixAt(slot, matrix);
    const vertices = this.#geometry.getAttribute("position");
    if (surface === "ball" || surface === "cylinder") {
      const reach = (axis: number): number => {
        const { [axis]: x, [axis + 4]: y, [axis + 8]: z } = matrix.elements;
        return surface === "ball" ? Math.hypot(x, y, z) : Math.hypot(x, z) + Math.abs(y);
      };
      point.setFromMatrixPosition(matrix);
      box.union(scratch.set(point, point).expandByVector(point.set(reach(0), reach(1), reach(2))));
    } else if (surface === "box" || vertices.count > MAX_BOUNDING_VERTICES) {
      box.union(scratch.copy(this.#geometry.boundingBox ?? scratch).applyMatrix4(matrix));
    } else {
      for (let index = 0; index < vertices.count; ++index) {
        box.expandByPoint(point.fromBufferAttribute(vertices, index).applyMatrix4(matrix));
      }
    }
  }

  dispose(): void {
    this.#mesh.removeFromParent().dispose();
    this.#geometry.dispose();
  }

  #makeMesh(capacity: number): InstancedMesh {
    const mesh = new InstancedMesh(this.#geometry, this.material, capacity);
    mesh.instanceColor = new InstancedBufferAttribute(new Float32Array(3 * capacity), 3);
    mesh.instanceColor.setUsage(DynamicDrawUsage);
    mesh.instanceMatrix.setUsage(DynamicDrawUsage);
    mesh.frustumCulled = false;
    mesh.receiveShadow = this.finish === "opaque";
    mesh.renderOrder = this.solid.surface === "ground" ? -1 : 0;
    this.group.add(mesh);
    return mesh;
  }

  #grow(): void {
    const old = this.#mesh;
    this.#mesh = this.#makeMesh(2 * old.instanceMatrix.count);
    this.#mesh.instanceMatrix.set(old.instanceMatrix.array);
    this.#mesh.instanceColor?.set(old.instanceColor?.array ?? []);
    old.removeFromParent().dispose();
  }

  #recount(): void {
    const count = (this.#mesh.count = this.instances.length);
    const casts = this.finish === "opaque" && this.solid.surface !== "ground";
    this.#mesh.castShadow = casts && count <= MAX_SHADOW_CASTERS;
  }
}
