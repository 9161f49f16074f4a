// Runs the rooms in the daemon whose address is the argument, over one session.
import { connect } from "../../../clients/typescript/dist/node.js";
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
  WALLS,
} from "./game.mjs";

const CAR_IDS = Uint32Array.from({ length: CARS }, (_, car) => car + 1);
const BALL_ID = CARS + 1;
const GOAL_LAYER = 2;

function sceneOf(room) {
  const fixed = ({ position, halfExtents }, more) => ({
    type: "BODY_TYPE_STATIC",
    position,
    colliders: [{ shape: { box: { halfExtents } }, ...more }],
  });
  const wheels = CAR.wheels.map((position) => ({ position, radius: CAR.wheelRadius }));
  const cars = [...CAR_IDS].map((id, car) => ({
    ...{ id, mass: CAR.mass, ...startOf(room, car) },
    vehicle: { wheels, maxSteerAngle: CAR.maxSteerAngle },
    colliders: [{ shape: { box: { halfExtents: CAR.halfExtents } } }],
  }));
  const { position, mass, radius, restitution } = BALL;
  const colliders = [{ shape: { sphere: { radius } }, restitution }];
  const walls = WALLS.map((wall) => fixed(wall));
  const goals = GOALS.map((goal) => fixed(goal, { sensor: true, filter: { layers: GOAL_LAYER } }));
  return { bodies: [...cars, { id: BALL_ID, position, mass, colliders }, ...walls, ...goals] };
}

function respawn(id, pose) {
  return [{ teleport: { id, ...pose } }, { setVelocity: { id, linear: {}, angular: {} } }];
}

const client = connect(process.argv[2]);
const session = client.session({
  onError(error) {
    throw error;
  },
});

class Room {
  bots = new Bots();
  goals = 0;
  rounds = 0;
  roundTicks = 0;
  /** Whether a frame has come since its last input. */
  fresh = false;
  #scored = false;

  async open(index) {
    this.index = index;
    this.world = await client.createWorld(`room${index}`, sceneOf(index), { paused: true });
    const subscription = await session.watch(this.world, {
      omitStates: true,
      idleTicks: true,
      events: { kinds: ["EVENT_KIND_COLLISION"] },
      interest: { eventLayers: GOAL_LAYER },
      onFrame: this.#read.bind(this),
    });
    this.mirror = subscription.mirror;
    return this;
  }

  #read(frame) {
    for (const { collisionStarted, synthetic } of frame.events)
      this.#scored ||= collisionStarted?.bodyA === BALL_ID && !synthetic;
    if (frame.paused) return;
    this.fresh = true;
    if (rooms.every((room) => room.fresh)) onTick();
  }

  sendInput() {
    const { poses } = this.mirror;
    const { throttles, steers } = this.bots;
    const commands = [{ driveVehicles: { ids: CAR_IDS, throttles, steers } }];
    const ball = poses.indexOf(BALL_ID);
    for (let car = 0; car < CARS; ++car) {
      const row = poses.indexOf(CAR_IDS[car]);
      if (!this.bots.drive(car, poses.positions, poses.rotations, row, ball))
        commands.push(...respawn(CAR_IDS[car], startOf(this.index, car)));
    }
    const place = kickOff(this, this.#scored);
    if (place) commands.push(...respawn(BALL_ID, place));
    session.apply(this.world, commands);
    this.fresh = this.#scored = false;
  }
}

let onTick;
const rooms = [];
for (let index = 0; index < ROOMS; ++index) rooms.push(await new Room().open(index));

// It counts the ticks that had input, so a tick that was missed makes the others cost more.
takeTurns(rooms, async (ticks) => {
  let played = 0;
  await new Promise((done) => {
    onTick = () => {
      for (const room of rooms) room.sendInput();
      if (++played === ticks) done();
    };
    for (const { world } of rooms) session.resume(world);
  });
  await Promise.all(rooms.map(({ world }) => session.pause(world)));
  return played * ROOMS;
});
