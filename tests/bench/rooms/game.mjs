// The game that both engines run: six bots in cars chase a ball round a walled arena with two goals.

export const ROOMS = 4;
export const CARS = 6;
export const TICK_RATE = 60;

const vector = (x, y, z) => ({ x, y, z });
const box = (position, halfExtents) => ({ position, halfExtents });

export const WALLS = [
  box(vector(0, -1, 0), vector(22, 1, 32)),
  ...[-1, 1].map((side) => box(vector(21 * side, 10, 0), vector(1, 10, 32))),
  ...[-1, 1].map((side) => box(vector(0, 10, 31 * side), vector(22, 10, 1))),
];
export const GOALS = [-1, 1].map((side) => box(vector(0, 3, 29 * side), vector(14, 3, 1)));
export const BALL = { position: vector(0, 3, 0), radius: 1, mass: 30, restitution: 0.6 };
export const CAR = {
  halfExtents: vector(0.8, 0.25, 2),
  mass: 1300,
  wheelRadius: 0.3,
  // The first two steer.
  wheels: [1.3, -1.3].flatMap((z) => [0.85, -0.85].map((x) => vector(x, -0.3, z))),
  maxSteerAngle: 0.6,
};

/** The teams face each other, and no two rooms start quite alike. */
export function startOf(room, car) {
  const side = car % 2 === 0 ? -1 : 1;
  return {
    position: vector(8 * Math.floor(car / 2) - 8 + 0.3 * room, 0.9, (15 + car) * side),
    rotation: { x: 0, y: side > 0 ? 1 : 0, z: 0, w: side > 0 ? 0 : 1 },
  };
}

const TOP_SPEED = 15;
const STUCK_SPEED = 1;
const STUCK_TICKS = 60;
const ROUND_TICKS = 5 * TICK_RATE;

/** The bots of one room. */
export class Bots {
  throttles = new Float32Array(CARS);
  /** From -1, full left, to 1. */
  steers = new Float32Array(CARS);
  distance = 0;
  #last = new Float64Array(2 * CARS);
  // Counts up while a car is stuck, and up from below zero while it backs away.
  #stuck = new Int32Array(CARS);

  /** Sets a car's input from its row of packed poses and the ball's. False if it has overturned. */
  drive(car, positions, rotations, row, ballRow) {
    const x = positions[3 * row];
    const z = positions[3 * row + 2];
    const qx = rotations[4 * row];
    const qy = rotations[4 * row + 1];
    const qz = rotations[4 * row + 2];
    const qw = rotations[4 * row + 3];
    const forwardX = 2 * (qx * qz + qw * qy);
    const forwardZ = 1 - 2 * (qx * qx + qy * qy);
    const toX = positions[3 * ballRow] - x;
    const toZ = positions[3 * ballRow + 2] - z;
    const angle = Math.atan2(forwardX * toZ - forwardZ * toX, forwardX * toX + forwardZ * toZ);
    const speed = this.#speed(car, x, z);
    if (this.#stuck[car] < 0 || speed < STUCK_SPEED) ++this.#stuck[car];
    else this.#stuck[car] = 0;
    if (this.#stuck[car] > STUCK_TICKS) this.#stuck[car] = -STUCK_TICKS;
    const direction = this.#stuck[car] < 0 ? -1 : 1;
    this.throttles[car] = speed < TOP_SPEED ? direction : 0;
    this.steers[car] = direction * Math.max(-1, Math.min(1, 2 * angle));
    return 1 - 2 * (qx * qx + qz * qz) > 0;
  }

  #speed(car, x, z) {
    const dx = x - this.#last[2 * car];
    const dz = z - this.#last[2 * car + 1];
    this.#last[2 * car] = x;
    this.#last[2 * car + 1] = z;
    const moved = Math.sqrt(dx * dx + dz * dz);
    // More than a metre in a tick is a respawn.
    if (moved < 1) this.distance += moved;
    return moved * TICK_RATE;
  }
}

/** Where the ball starts again in this tick, if it does. Bots left alone pin it in a corner. */
export function kickOff(room, scored) {
  if (scored) ++room.goals;
  if (!scored && ++room.roundTicks < ROUND_TICKS) return undefined;
  room.roundTicks = 0;
  // The golden angle spreads the places evenly round a circle.
  const angle = 2.4 * ++room.rounds + room.index;
  return { position: vector(10 * Math.cos(angle), 2, 18 * Math.sin(angle)) };
}

/** Plays for as many ticks as the parent process asks, and tells it what they cost. */
export function takeTurns(rooms, play) {
  const total = (count) => rooms.reduce((sum, room) => sum + count(room), 0);
  process.on("message", async (ticks) => {
    const start = process.cpuUsage();
    const roomTicks = await play(ticks);
    const { user, system } = process.cpuUsage(start);
    const [goals, distance] = [total((room) => room.goals), total((room) => room.bots.distance)];
    process.send({ microseconds: user + system, roomTicks, goals, distance });
    for (const room of rooms) room.goals = room.bots.distance = 0;
  });
  process.on("disconnect", () => process.exit());
  process.send("ready");
}
