import type { Joint, Pose, Vector3 as Point } from "physd";
import * as THREE from "three";
import type { Replica } from "../model/replica";
import { isDragSpring } from "../model/spring-tracker";
import type { PlacedTouch } from "../model/touches";
import { toQuaternion, toVector } from "../vectors";
import type { BodyMeshes } from "./bodies";
import type { Stage } from "./stage";

const MARKER_METRES = 0.25;
// A marker takes no more than this share of the view's radius.
const MARKER_SHARE = 0.06;
// The twelve edges of a box, by its corners. Bits 0, 1 and 2 of a corner pick x, y and z.
const EDGES = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];

// A velocity is drawn as the way that the body would go in this time.
const VELOCITY_SECONDS = 0.1;
const COLORS = {
  contact: "#ff5470",
  estimate: "#ffc2cc",
  velocity: "#4de3ff",
  joint: "#fff07a",
  axis: "#6dffb0",
  attachment: "#d9b8ff",
};

/** What each colour of a mark means. */
export const MARK_KEY: [string, string][] = [
  [COLORS.contact, "A contact and its normal"],
  [COLORS.estimate, "A past contact whose place is estimated"],
  [COLORS.velocity, `Velocity, as the way gone in ${VELOCITY_SECONDS} s`],
  [COLORS.joint, "A joint's anchors"],
  [COLORS.axis, "A joint's axis"],
  [COLORS.attachment, "From an attached body to its parent"],
];

const CIRCLE_SEGMENTS = 32;
const X = new THREE.Vector3(1, 0, 0);
const Y = new THREE.Vector3(0, 1, 0);
const Z = new THREE.Vector3(0, 0, 1);

/** A joint's frame, about the stage's origin. */
interface Anchor {
  point: THREE.Vector3;
  rotation: THREE.Quaternion;
}

export interface Wanted {
  contacts: Iterable<PlacedTouch>;
  velocities: boolean;
  bounds: boolean;
  joints: boolean;
  selected: number | undefined;
  selectedJoint: number | undefined;
}

/** Lines or dots of one colour, which are given anew for each picture. */
class Marks {
  readonly object: THREE.LineSegments | THREE.Points;
  #packed = new Float32Array(0);
  #count = 0;

  constructor(kind: "lines" | "dots", color: string, opacity = 1) {
    const geometry = new THREE.BufferGeometry();
    const style = { color, opacity, transparent: true, depthTest: false };
    this.object =
      kind === "lines"
        ? new THREE.LineSegments(geometry, new THREE.LineBasicMaterial(style))
        : new THREE.Points(
            geometry,
            new THREE.PointsMaterial({ ...style, size: 5, sizeAttenuation: false }),
          );
    this.object.frustumCulled = false;
    this.object.renderOrder = 1;
  }

  add(...points: THREE.Vector3[]): void {
    for (const { x, y, z } of points) this.#push(x, y, z);
  }

  addBox({ min, max }: THREE.Box3): void {
    for (const corner of EDGES) {
      this.#push(
        (corner & 1 ? max : min).x,
        (corner & 2 ? max : min).y,
        (corner & 4 ? max : min).z,
      );
    }
  }

  finish(): void {
    this.object.visible = this.#count > 0;
    this.object.geometry.setDrawRange(0, this.#count);
    if (this.#count > 0) this.object.geometry.getAttribute("position").needsUpdate = true;
    this.#count = 0;
  }

  #push(x: number, y: number, z: number): void {
    const at = 3 * this.#count++;
    if (at === this.#packed.length) this.#grow();
    this.#packed[at] = x;
    this.#packed[at + 1] = y;
    this.#packed[at + 2] = z;
  }

  #grow(): void {
    const larger = new Float32Array(2 * this.#packed.length + 300);
    larger.set(this.#packed);
    this.#packed = larger;
    this.object.geometry.dispose();
    const positions = new THREE.BufferAttribute(larger, 3);
    this.object.geometry = new THREE.BufferGeometry().setAttribute("position", positions);
  }
}

/** Contacts, velocities, bounds, joints and the selection, drawn over the bodies. */
export class Overlays {
  readonly #marks = {
    bounds: new Marks("lines", "#8fe3ff", 0.4),
    selection: new Marks("lines", "#ffffff", 0.7),
    normals: new Marks("lines", COLORS.contact),
    contacts: new Marks("dots", COLORS.contact),
    estimatedNormals: new Marks("lines", COLORS.estimate),
    estimates: new Marks("dots", COLORS.estimate),
    velocities: new Marks("lines", COLORS.velocity),
    links: new Marks("lines", COLORS.joint),
    anchors: new Marks("dots", COLORS.joint),
    axes: new Marks("lines", COLORS.axis),
    ropes: new Marks("lines", "#e8d9b5"),
    attachments: new Marks("lines", COLORS.attachment),
  };

  constructor(private readonly stage: Stage) {
    for (const { object } of Object.values(this.#marks)) stage.scene.add(object);
    this.finish();
  }

  draw(meshes: BodyMeshes, wanted: Wanted): void {
    const size = Math.min(MARKER_METRES * meshes.look.lengthUnit, MARKER_SHARE * this.stage.radius);
    const { bodies, joints } = meshes.replica;
    for (const id of wanted.bounds ? bodies.keys() : []) {
      for (const box of meshes.boundsOf(id)) this.#marks.bounds.addBox(box);
    }
    for (const box of meshes.boundsOf(wanted.selected ?? 0)) this.#marks.selection.addBox(box);
    for (const contact of wanted.contacts) this.#addContact(contact, size);
    for (const joint of joints.values()) {
      if (joint.pulley) this.#addRope(joint, meshes.replica);
      if (isDragSpring(joint)) this.#addSpring(joint, meshes.replica);
      else if (wanted.joints || joint.id === wanted.selectedJoint)
        this.#addJoint(joint, meshes.replica, size);
    }
    if (wanted.velocities) this.#addVelocities(meshes.replica);
    if (wanted.joints) this.#addAttachments(meshes.replica);
    this.finish();
  }

  /** Shows what was added since the last time, and nothing else. */
  finish(): void {
    for (const marks of Object.values(this.#marks)) marks.finish();
  }

  #addContact({ point, normal, exact }: PlacedTouch, size: number): void {
    const { contacts, normals, estimates, estimatedNormals } = this.#marks;
    const start = this.#onStage(point);
    (exact ? contacts : estimates).add(start);
    (exact ? normals : estimatedNormals).add(start, start.clone().addScaledVector(normal, size));
  }

  #addVelocities({ bodies }: Replica): void {
    for (const { definition, drawnPosition, drawnRotation, velocity } of bodies.values()) {
      if (velocity.lengthSq() === 0) continue;
      const arm = toVector(definition.massProperties?.centerOfMass).applyQuaternion(drawnRotation);
      const start = this.#onStage(drawnPosition).add(arm);
      this.#marks.velocities.add(start, start.clone().addScaledVector(velocity, VELOCITY_SECONDS));
    }
  }

  #addSpring({ bodyB, frameA, frameB }: Joint, replica: Replica): void {
    const held = this.#anchorOf(replica, bodyB, frameB);
    this.#marks.ropes.add(this.#onStage(frameA?.position), held.point);
  }

  #addAttachments({ bodies }: Replica): void {
    for (const body of bodies.values()) {
      const parent = bodies.get(body.definition.attachment?.parent ?? 0);
      if (parent)
        this.#marks.attachments.add(
          this.#onStage(body.drawnPosition),
          this.#onStage(parent.drawnPosition),
        );
    }
  }

  #addRope({ bodyA, bodyB, frameA, frameB, pulley }: Joint, replica: Replica): void {
    const [overA, overB] = [this.#onStage(pulley?.anchorA), this.#onStage(pulley?.anchorB)];
    const a = this.#anchorOf(replica, bodyA, frameA);
    const b = this.#anchorOf(replica, bodyB, frameB);
    this.#marks.ropes.add(a.point, overA, overA, overB, overB, b.point);
  }

  #addJoint(joint: Joint, replica: Replica, size: number): void {
    const { revolute, prismatic, wheel, gear, rack, pulley } = joint;
    const a = this.#addAnchor(replica, joint.bodyA, joint.frameA);
    const b = this.#addAnchor(replica, joint.bodyB, joint.frameB);
    if (pulley)
      this.#marks.anchors.add(this.#onStage(pulley.anchorA), this.#onStage(pulley.anchorB));
    else this.#marks.links.add(a.point, b.point);
    if (revolute ?? gear ?? rack) this.#addAxis(a, Z, size);
    if (prismatic) this.#addAxis(a, X, size);
    if (wheel) this.#addAxis(a, Y, size);
    if (wheel ?? gear) this.#addAxis(b, Z, size);
    if (rack) this.#addAxis(b, X, size);
    if (rack) this.#addCircle(a, Math.abs(rack.radius ?? 1));
    if (!gear) return;
    // The pitch circles, which touch and whose radii are in the gears' ratio.
    const ratio = Math.abs(gear.ratio ?? 1);
    const radius = a.point.distanceTo(b.point) / (1 + ratio);
    this.#addCircle(a, radius);
    this.#addCircle(b, radius * ratio);
  }

  #addAxis({ point, rotation }: Anchor, axis: THREE.Vector3, size: number): void {
    const half = axis.clone().multiplyScalar(size).applyQuaternion(rotation);
    this.#marks.axes.add(point.clone().sub(half), point.clone().add(half));
  }

  /** About the anchor's z. */
  #addCircle({ point, rotation }: Anchor, radius: number): void {
    const at = (segment: number): THREE.Vector3 =>
      new THREE.Vector3(radius, 0, 0)
        .applyAxisAngle(Z, (2 * Math.PI * segment) / CIRCLE_SEGMENTS)
        .applyQuaternion(rotation)
        .add(point);
    for (let segment = 0; segment < CIRCLE_SEGMENTS; ++segment)
      this.#marks.axes.add(at(segment), at(segment + 1));
  }

  #addAnchor(replica: Replica, bodyId = 0, frame?: Pose): Anchor {
    const anchor = this.#anchorOf(replica, bodyId, frame);
    const body = replica.bodies.get(bodyId);
    this.#marks.anchors.add(anchor.point);
    if (body && !body.isStatic)
      this.#marks.links.add(this.#onStage(body.drawnPosition), anchor.point);
    return anchor;
  }

  #anchorOf(replica: Replica, bodyId = 0, frame: Pose = {}): Anchor {
    const body = replica.bodies.get(bodyId);
    const point = toVector(frame.position);
    const rotation = toQuaternion(frame.rotation);
    if (body) {
      point.applyQuaternion(body.drawnRotation).add(body.drawnPosition);
      rotation.premultiply(body.drawnRotation);
    }
    return { point: point.sub(this.stage.origin), rotation };
  }

  #onStage(point: Point | undefined): THREE.Vector3 {
    return toVector(point).sub(this.stage.origin);
  }
}
