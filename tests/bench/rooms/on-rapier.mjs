// Runs the rooms in this process, with the Rapier package whose folder is the argument.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import {
  BALL,
  Bots,
  CAR,
  CARS,
  GOALS,
  kickOff,
  ROOMS,
  startOf,
  takeTurns,
  TICK_RATE,
  WALLS,
} from "./game.mjs";

const rapier = createRequire(import.meta.url)(resolve(process.argv[2]));
await rapier.init();
const { ColliderDesc, RigidBodyDesc } = rapier;

// These are about what physd's defaults give this car: newtons for each wheel, and springs of 1.5 Hz.
const ENGINE_FORCE = 2500;
const SUSPENSION = { restLength: 0.3, stiffness: 22, damping: 2.4, maxForce: 40_000 };
const FRICTION_SLIP = 1.2;
const ZERO = { x: 0, y: 0, z: 0 };

const cuboid = ({ x, y, z }) => ColliderDesc.cuboid(x, y, z);
const placed = (description, { x, y, z }) => description.setTranslation(x, y, z);

function addCar(world, { position, rotation }) {
  const body = world.createRigidBody(
    placed(RigidBodyDesc.dynamic(), position).setRotation(rotation),
  );
  world.createCollider(cuboid(CAR.halfExtents).setMass(CAR.mass), body);
  const vehicle = world.createVehicleController(body);
  vehicle.setIndexForwardAxis = 2;
  const [down, axle] = [
    { ...ZERO, y: -1 },
    { ...ZERO, x: -1 },
  ];
  CAR.wheels.forEach(({ x, y, z }, wheel) => {
    const mount = { x, y: y + SUSPENSION.restLength, z };
    vehicle.addWheel(mount, down, axle, SUSPENSION.restLength, CAR.wheelRadius);
    vehicle.setWheelSuspensionStiffness(wheel, SUSPENSION.stiffness);
    vehicle.setWheelSuspensionCompression(wheel, SUSPENSION.damping);
    vehicle.setWheelSuspensionRelaxation(wheel, SUSPENSION.damping);
    vehicle.setWheelMaxSuspensionForce(wheel, SUSPENSION.maxForce);
    vehicle.setWheelFrictionSlip(wheel, FRICTION_SLIP);
  });
  return vehicle;
}

function respawn(body, { position, rotation }) {
  body.setTranslation(position, true);
  if (rotation) body.setRotation(rotation, true);
  body.setLinvel(ZERO, true);
  body.setAngvel(ZERO, true);
}

class Room {
  bots = new Bots();
  goals = 0;
  rounds = 0;
  roundTicks = 0;
  #world = new rapier.World({ ...ZERO, y: -9.81 });
  #events = new rapier.EventQueue(true);
  // The cars, and then the ball.
  #positions = new Float64Array(3 * (CARS + 1));
  #rotations = new Float64Array(4 * (CARS + 1));
  #scratch = { ...ZERO, w: 1 };

  constructor(index) {
    const world = this.#world;
    const fixed = ({ position, halfExtents }) => placed(cuboid(halfExtents), position);
    for (const wall of WALLS) world.createCollider(fixed(wall));
    for (const goal of GOALS)
      world.createCollider(
        fixed(goal).setSensor(true).setActiveEvents(rapier.ActiveEvents.COLLISION_EVENTS),
      );
    this.index = index;
    this.ball = world.createRigidBody(placed(RigidBodyDesc.dynamic(), BALL.position));
    const sphere = ColliderDesc.ball(BALL.radius)
      .setMass(BALL.mass)
      .setRestitution(BALL.restitution);
    this.ballHandle = world.createCollider(sphere, this.ball).handle;
    this.vehicles = Array.from({ length: CARS }, (_, car) => addCar(world, startOf(index, car)));
    this.bodies = [...this.vehicles.map((vehicle) => vehicle.chassis()), this.ball];
  }

  tick() {
    for (let row = 0; row <= CARS; ++row) this.#readPose(row);
    for (let car = 0; car < CARS; ++car) this.#drive(car);
    this.#world.step(this.#events);
    let scored = false;
    this.#events.drainCollisionEvents((a, b, started) => {
      scored ||= started && (a === this.ballHandle || b === this.ballHandle);
    });
    const place = kickOff(this, scored);
    if (place) respawn(this.ball, place);
  }

  #readPose(row) {
    const position = this.bodies[row].translation(this.#scratch);
    this.#positions[3 * row] = position.x;
    this.#positions[3 * row + 1] = position.y;
    this.#positions[3 * row + 2] = position.z;
    const rotation = this.bodies[row].rotation(this.#scratch);
    this.#rotations[4 * row] = rotation.x;
    this.#rotations[4 * row + 1] = rotation.y;
    this.#rotations[4 * row + 2] = rotation.z;
    this.#rotations[4 * row + 3] = rotation.w;
  }

  #drive(car) {
    const { bots } = this;
    const vehicle = this.vehicles[car];
    if (!bots.drive(car, this.#positions, this.#rotations, car, CARS))
      respawn(this.bodies[car], startOf(this.index, car));
    for (let wheel = 0; wheel < CAR.wheels.length; ++wheel) {
      vehicle.setWheelEngineForce(wheel, ENGINE_FORCE * bots.throttles[car]);
      if (wheel < 2) vehicle.setWheelSteering(wheel, -CAR.maxSteerAngle * bots.steers[car]);
    }
    vehicle.updateVehicle(1 / TICK_RATE, rapier.QueryFilterFlags.EXCLUDE_SENSORS);
  }
}

const rooms = Array.from({ length: ROOMS }, (_, index) => new Room(index));

takeTurns(rooms, async (ticks) => {
  const start = performance.now();
  for (let tick = 1; tick <= ticks; ++tick) {
    for (const room of rooms) room.tick();
    const wait = start + (1000 * tick) / TICK_RATE - performance.now();
    await new Promise((resolve) => setTimeout(resolve, Math.max(1, Math.round(wait))));
  }
  return ticks * ROOMS;
});
