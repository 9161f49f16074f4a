// One world, with a referee, and a page or a bot in each seat.
import type { Frame, PackedPoses, Session, Subscription, World } from "physd";
import { readInput, WATCH, type Status } from "../shared/messages.js";
import { CARS, TICK_RATE } from "../shared/scene.js";
import { Bot, THINKING_TICKS } from "./bot.js";
import { Close, type Connection } from "./connection.js";
import { Referee } from "./referee.js";
import { Seat } from "./seat.js";

// An input further than this from the present is dropped. Otherwise a page could fill the daemon's
// queue, or save up ticks and spend them on jumps all at once.
const MOST_TICKS_EARLY = TICK_RATE;
const MOST_TICKS_LATE = 2 * TICK_RATE;
// A new start needs a snapshot, so it counts as this many messages.
const COST_OF_WATCH = 50;

export class Room {
  readonly referee: Referee;
  readonly #drivers = new Map<Seat, Bot | Connection>();
  #subscription: Subscription | undefined;
  #tick = 0;
  #epoch = 0;

  constructor(
    private readonly session: Session,
    readonly world: World,
    private readonly place: Pick<Status, "room" | "rooms">,
  ) {
    this.referee = new Referee(session, world, this.#sendStatus.bind(this));
    for (const car of CARS) this.#drivers.set(new Seat(session, world, car), new Bot(car));
  }

  async open(): Promise<void> {
    this.#subscription = await this.session.watch(this.world, {
      ...{ every: THINKING_TICKS, idleTicks: true, includeVelocities: true, omitStates: true },
      onFrame: (frame, { mirror }) => {
        this.#follow(frame, mirror.poses);
      },
    });
  }

  async close(): Promise<void> {
    await this.#subscription?.close();
    await this.world.delete();
  }

  /** Gives a bot's seat to a page, until it leaves. False if there is no bot. */
  join(page: Connection): boolean {
    const seat = [...this.#drivers].find(([, driver]) => driver instanceof Bot)?.[0];
    if (!seat) return false;
    this.#changeDriver(seat, page);
    page.onMessage = this.#read.bind(this, seat, page);
    page.onClose = (): void => {
      this.#changeDriver(seat, new Bot(seat.car));
    };
    return true;
  }

  #changeDriver(seat: Seat, driver: Bot | Connection): void {
    seat.changeDriver();
    this.#drivers.set(seat, driver);
    this.#sendStatus();
  }

  #read(seat: Seat, page: Connection, text: string): void {
    const input = readInput(text);
    if (input) {
      const early = input.tick - this.#tick;
      if (early <= MOST_TICKS_EARLY && -early <= MOST_TICKS_LATE) seat.drive(input);
    } else if (text !== WATCH) {
      page.close(Close.refused, "The message is not an input.");
    } else if (page.charge(COST_OF_WATCH)) {
      seat.relay(page.send.bind(page), (error) => {
        console.error(`${this.world.name}: ${String(error)}`);
        page.close(Close.failed, "The room cannot be watched.");
      });
    }
  }

  #follow(frame: Frame, poses: PackedPoses): void {
    if (frame.deleted) {
      for (const [, page] of this.#pages()) page.close(Close.failed, "The room has closed.");
      return;
    }
    if (frame.epoch !== this.#epoch) this.#restart(frame);
    // An edit of a paused world makes a frame too.
    else if (frame.tick === this.#tick) return;
    this.#tick = frame.tick;
    this.referee.follow(frame);
    const inPlay = this.referee.inPlay.bind(this.referee);
    for (const [seat, driver] of this.#drivers)
      if (driver instanceof Bot) seat.drive(driver.think(frame.tick, poses, inPlay));
  }

  // The world is new, or has been restored.
  #restart({ epoch, tick }: Frame): void {
    this.#epoch = epoch;
    void this.session.apply(this.world, [], { cancelAllBatches: true });
    for (const [seat, driver] of this.#drivers) {
      seat.forgetTicks();
      if (driver instanceof Bot) this.#drivers.set(seat, new Bot(seat.car));
    }
    this.referee.startMatch(tick);
  }

  #pages(): [number, Connection][] {
    return [...this.#drivers].flatMap<[number, Connection]>(([seat, driver]) =>
      driver instanceof Bot ? [] : [[seat.car, driver]],
    );
  }

  #sendStatus(): void {
    const { score, endTick } = this.referee;
    const people = this.#pages().map(([car]) => car);
    for (const [car, page] of this.#pages())
      page.send(JSON.stringify({ ...this.place, car, people, score, endTick } satisfies Status));
  }
}
