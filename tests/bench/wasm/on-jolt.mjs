// Runs a scene in Jolt, with its default tuning. It has no substeps, so it takes one collision step
// for each four that the scene asks for.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { checkSupported, isDynamic, rotationOf, shapeOf, vector } from "./scene.mjs";

const [STATIC, MOVING, HITS_ONLY_STATIC, LAYERS] = [0, 1, 2, 3];
// Jolt sweeps only the bodies that ask for it, so each that starts faster than this does.
const FAST = 8;
// The npm build has 10 MiB of scratch space, which holds no more. It drops any further contacts.
const MOST_CONTACTS = 18_000;

class JoltWorld {
  #jolt;
  #scene;
  #interface;
  #system;
  #filter;
  #shapes = new Map();
  #bodies = new Map();

  constructor(jolt, scene) {
    checkSupported(scene);
    [this.#jolt, this.#scene] = [jolt, scene];
    this.#interface = new jolt.JoltInterface(this.#settings());
    this.#system = this.#interface.GetPhysicsSystem();
    this.#system.SetGravity(this.#vec(scene.settings.gravity));
    if (scene.joints.length > 0) this.#filter = new jolt.GroupFilterTable(scene.bodies.length + 1);
    for (const body of scene.bodies) this.#addBody(body);
    for (const joint of scene.joints) this.#addJoint(joint);
    this.#system.OptimizeBroadPhase();
  }

  step() {
    const { tick_rate_hz: rate, substeps } = this.#scene.settings;
    this.#interface.Step(1 / rate, Math.ceil(substeps / 4));
  }

  heights() {
    const dynamic = this.#scene.bodies.filter(isDynamic);
    return dynamic.map(({ id }) => this.#bodies.get(id).GetPosition().GetY());
  }

  close() {
    this.#jolt.destroy(this.#interface);
  }

  #vec(given, Type = this.#jolt.Vec3) {
    const { x, y, z } = vector(given);
    return new Type(x, y, z);
  }

  #quat(owner) {
    const { x, y, z, w } = rotationOf(owner);
    return new this.#jolt.Quat(x, y, z, w);
  }

  #settings() {
    const jolt = this.#jolt;
    const pairs = new jolt.ObjectLayerPairFilterTable(LAYERS);
    const trees = new jolt.BroadPhaseLayerInterfaceTable(LAYERS, 2);
    for (let layer = 0; layer < LAYERS; ++layer) {
      trees.MapObjectToBroadPhaseLayer(layer, new jolt.BroadPhaseLayer(Number(layer !== STATIC)));
      if (layer !== STATIC) pairs.EnableCollision(STATIC, layer);
    }
    pairs.EnableCollision(MOVING, MOVING);
    const treeFilter = new jolt.ObjectVsBroadPhaseLayerFilterTable(trees, 2, pairs, LAYERS);
    const contacts = Math.min(32 * this.#scene.bodies.length, MOST_CONTACTS);
    return Object.assign(new jolt.JoltSettings(), {
      mMaxBodies: this.#scene.bodies.length + 1,
      mMaxBodyPairs: 4 * contacts,
      mMaxContactConstraints: contacts,
      mMaxWorkerThreads: 0,
      mObjectLayerPairFilter: pairs,
      mBroadPhaseLayerInterface: trees,
      mObjectVsBroadPhaseLayerFilter: treeFilter,
    });
  }

  #mesh({ vertices, indices }) {
    const jolt = this.#jolt;
    const [points, triangles] = [new jolt.VertexList(), new jolt.IndexedTriangleList()];
    for (const vertex of vertices) points.push_back(this.#vec(vertex, jolt.Float3));
    for (let at = 0; at < indices.length; at += 3)
      triangles.push_back(new jolt.IndexedTriangle(...indices.slice(at, at + 3), 0));
    return new jolt.MeshShapeSettings(points, triangles, new jolt.PhysicsMaterialList());
  }

  #convex({ box, sphere, capsule, convex_hull: hull }) {
    const jolt = this.#jolt;
    if (sphere) return new jolt.SphereShapeSettings(sphere.radius);
    if (capsule) return new jolt.CapsuleShapeSettings(capsule.half_height, capsule.radius);
    if (box) {
      const radius = Math.min(0.05, 0.1 * Math.min(...Object.values(box.half_extents)));
      return new jolt.BoxShapeSettings(this.#vec(box.half_extents), radius);
    }
    const settings = new jolt.ConvexHullShapeSettings();
    for (const point of hull.points) settings.mPoints.push_back(this.#vec(point));
    return settings;
  }

  #shape(collider) {
    const shape = shapeOf(collider, this.#scene);
    if (!this.#shapes.has(shape)) {
      const settings = shape.triangle_mesh
        ? this.#mesh(shape.triangle_mesh)
        : Object.assign(this.#convex(shape), { mDensity: collider.density });
      this.#shapes.set(shape, settings.Create().Get());
    }
    return this.#shapes.get(shape);
  }

  #bodyShape({ colliders }) {
    const [first] = colliders;
    if (colliders.length === 1 && !first.position && !first.rotation) return this.#shape(first);
    const parts = new this.#jolt.StaticCompoundShapeSettings();
    for (const each of colliders)
      parts.AddShapeShape(this.#vec(each.position), this.#quat(each), this.#shape(each), 0);
    return parts.Create().Get();
  }

  #addBody(body) {
    const jolt = this.#jolt;
    const [{ filter, friction, restitution }] = body.colliders;
    const isStatic = body.type === "BODY_TYPE_STATIC";
    const motion = isStatic ? "Static" : isDynamic(body) ? "Dynamic" : "Kinematic";
    const settings = new jolt.BodyCreationSettings(
      this.#bodyShape(body),
      this.#vec(body.position, jolt.RVec3),
      this.#quat(body),
      jolt[`EMotionType_${motion}`],
      isStatic ? STATIC : filter ? HITS_ONLY_STATIC : MOVING,
    );
    Object.assign(settings, {
      mLinearVelocity: this.#vec(body.linear_velocity),
      mAngularVelocity: this.#vec(body.angular_velocity),
      mLinearDamping: 0,
      mAngularDamping: 0,
      mMaxAngularVelocity: 1000,
      mFriction: friction,
      mRestitution: restitution,
      mAllowSleeping: !this.#scene.settings.disable_sleeping,
    });
    if (body.swept_ccd || settings.mLinearVelocity.Length() >= FAST)
      settings.mMotionQuality = jolt.EMotionQuality_LinearCast;
    if (this.#filter) settings.mCollisionGroup = new jolt.CollisionGroup(this.#filter, 0, body.id);
    const made = this.#system.GetBodyInterface().CreateBody(settings);
    jolt.destroy(settings);
    this.#system.GetBodyInterface().AddBody(made.GetID(), jolt.EActivation_Activate);
    this.#bodies.set(body.id, made);
  }

  #addJoint(joint) {
    const jolt = this.#jolt;
    const { revolute } = joint;
    const settings = new jolt[revolute ? "HingeConstraintSettings" : "PointConstraintSettings"]();
    const bodies = [joint.body_a, joint.body_b].map((id) => this.#bodies.get(id));
    for (const [index, frame] of [joint.frame_a, joint.frame_b].entries()) {
      const transform = bodies[index].GetWorldTransform();
      settings[`mPoint${index + 1}`] = transform.MulVec3(this.#vec(frame.position));
      if (!revolute) continue;
      settings[`mHingeAxis${index + 1}`] = transform.GetAxisZ();
      settings[`mNormalAxis${index + 1}`] = transform.GetAxisX();
    }
    const limit = revolute?.limit;
    if (limit) Object.assign(settings, { mLimitsMin: limit.min, mLimitsMax: limit.max });
    this.#filter.DisableCollision(joint.body_a, joint.body_b);
    this.#system.AddConstraint(settings.Create(...bodies));
  }
}

/** Only its build for threads has SIMD, and here that gets no workers. */
export async function joltEngine(folder) {
  const stem = resolve(folder, "dist/jolt-physics.multithread.wasm");
  const { default: start } = await import(pathToFileURL(`${stem}.js`));
  return {
    name: "Jolt",
    // While this lives, V8 does not compile the same bytes again.
    module: await WebAssembly.compile(readFileSync(`${stem}.wasm`)),
    // Each scene gets a new instance, so nothing that was made for it has to be freed.
    load: async (scene) => new JoltWorld(await start(), scene),
  };
}
