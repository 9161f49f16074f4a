// Runs a scene in Rapier, with its default tuning. Its solver iterations are substeps.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { checkSupported, rotationOf, shapeOf, vector } from "./scene.mjs";

let rapier;

const floats = (points) => Float32Array.from(points.flatMap(({ x, y, z }) => [x, y, z]));

function describeShape({ box, sphere, capsule, convex_hull: hull, triangle_mesh: mesh }) {
  const { ColliderDesc } = rapier;
  if (box) return ColliderDesc.cuboid(...floats([box.half_extents]));
  if (sphere) return ColliderDesc.ball(sphere.radius);
  if (capsule) return ColliderDesc.capsule(capsule.half_height, capsule.radius);
  if (hull) return ColliderDesc.convexHull(floats(hull.points));
  return ColliderDesc.trimesh(floats(mesh.vertices), Uint32Array.from(mesh.indices));
}

function describeCollider(collider, scene) {
  const { layers = 1, mask = 0xffff } = collider.filter ?? {};
  return describeShape(shapeOf(collider, scene))
    .setTranslation(...floats([vector(collider.position)]))
    .setRotation(rotationOf(collider))
    .setDensity(collider.density)
    .setFriction(collider.friction)
    .setRestitution(collider.restitution)
    .setCollisionGroups((layers << 16) | mask);
}

function addBody(world, body, scene) {
  const kind = {
    BODY_TYPE_STATIC: "fixed",
    BODY_TYPE_KINEMATIC: "kinematicVelocityBased",
    BODY_TYPE_DYNAMIC: "dynamic",
  }[body.type];
  const made = world.createRigidBody(
    rapier.RigidBodyDesc[kind]()
      .setTranslation(...floats([vector(body.position)]))
      .setRotation(rotationOf(body))
      .setLinvel(...floats([vector(body.linear_velocity)]))
      .setAngvel(vector(body.angular_velocity))
      .setCanSleep(!scene.settings.disable_sleeping)
      .setCcdEnabled(Boolean(body.swept_ccd)),
  );
  for (const collider of body.colliders)
    world.createCollider(describeCollider(collider, scene), made);
  return made;
}

function addJoint(world, joint, bodies) {
  const anchors = [joint.frame_a, joint.frame_b].map(({ position }) => vector(position));
  const data = joint.revolute
    ? rapier.JointData.revolute(...anchors, vector({ z: 1 }))
    : rapier.JointData.spherical(...anchors);
  const made = world.createImpulseJoint(data, bodies.get(joint.body_a), bodies.get(joint.body_b));
  made.setContactsEnabled(false);
  const limit = joint.revolute?.limit;
  if (limit) made.setLimits(limit.min, limit.max);
}

function load(scene) {
  checkSupported(scene);
  const world = new rapier.World(vector(scene.settings.gravity));
  world.timestep = 1 / scene.settings.tick_rate_hz;
  world.numSolverIterations = scene.settings.substeps;
  const bodies = new Map(scene.bodies.map((body) => [body.id, addBody(world, body, scene)]));
  for (const joint of scene.joints) addJoint(world, joint, bodies);
  const dynamic = [...bodies.values()].filter((body) => body.isDynamic());
  return {
    step: () => world.step(),
    heights: () => dynamic.map((body) => body.translation().y),
    close: () => world.free(),
  };
}

export async function rapierEngine(folder) {
  rapier = createRequire(import.meta.url)(resolve(folder));
  await rapier.init();
  return { name: "Rapier", load };
}
