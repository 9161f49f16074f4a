import type { Event, Frame, WholeReason } from "physd";
import {
  bodiesIn,
  describeEvent,
  isCollision,
  textOf,
  wasCancelled,
  type Phrase,
} from "./event-text";
import type { Session } from "./session";

// This many collisions are kept, and as many other events, so collisions cannot push out the rest.
const MAX_KEPT = 20_000;
// This many rows of each of the two kinds are listed at first, and `listMore` adds as many again.
const PAGE = 100;
const GAPS: Partial<Record<WholeReason, string>> = {
  WHOLE_REASON_LAGGED: "The page fell behind, and missed events",
  WHOLE_REASON_EXPIRED: "Rejoined; events may have been missed",
};

export interface Entry {
  /** Rises with each entry. */
  order: number;
  epoch: number;
  tick: number;
  /** A mark stands for a restart or a gap, and passes every filter. */
  kind: "collision" | "other" | "mark";
  phrase: Phrase;
}

export interface Filter {
  /** In lower case. */
  text: string;
  body: number | undefined;
  collisions: boolean;
}

function passes({ kind, phrase }: Entry, { text, body, collisions }: Filter): boolean {
  if (kind === "mark") return true;
  if (kind === "collision" && !collisions) return false;
  if (body !== undefined && !bodiesIn(phrase).includes(body)) return false;
  return text === "" || textOf(phrase).toLowerCase().includes(text);
}

/** The latest entries, and apart from them the latest that pass the filter, however old. */
class EventBuffer {
  all: Entry[] = [];
  passed: Entry[] = [];

  add(entry: Entry, passing: boolean): void {
    this.all = withEntry(this.all, entry);
    if (passing) this.passed = withEntry(this.passed, entry);
  }
}

// The oldest go a quarter at a time, so that adding costs the same however many are kept.
function withEntry(entries: Entry[], entry: Entry): Entry[] {
  return entries.push(entry) > 1.25 * MAX_KEPT ? entries.slice(-MAX_KEPT) : entries;
}

/** A world's events. It keeps far more than it lists, and filters them before it cuts the list. */
export class EventStore {
  /** How many entries have passed a filter as they came. */
  arrived = 0;
  readonly #collisions = new EventBuffer();
  readonly #others = new EventBuffer();
  #filter: Filter = { text: "", body: undefined, collisions: true };
  #limit = PAGE;
  #count = 0;
  #epoch: number | undefined;

  constructor(private readonly session: Session) {
    session.onFrame.push(this.#take.bind(this));
  }

  /** Newest first. */
  get listed(): Entry[] {
    return [this.#collisions, this.#others]
      .flatMap(({ passed }) => passed.slice(-this.#limit))
      .sort((a, b) => b.order - a.order);
  }

  get hasOlder(): boolean {
    return [this.#collisions, this.#others].some(({ passed }) => passed.length > this.#limit);
  }

  listMore(): void {
    this.#limit += PAGE;
  }

  /** Says whether it differs from the one before. */
  setFilter(filter: Filter): boolean {
    if (JSON.stringify(filter) === JSON.stringify(this.#filter)) return false;
    this.#filter = filter;
    this.#limit = PAGE;
    for (const buffer of [this.#collisions, this.#others]) {
      const oldest = buffer.all.at(0)?.order ?? 0;
      const known = [...buffer.passed.filter(({ order }) => order < oldest), ...buffer.all];
      buffer.passed = known.filter((entry) => passes(entry, filter));
    }
    return true;
  }

  #take(frame: Frame): void {
    if (frame.deleted) return;
    const restarted = frame.epoch !== (this.#epoch ?? frame.epoch);
    const mark = restarted ? "The world started again" : GAPS[frame.whole];
    this.#epoch = frame.epoch;
    if (mark) this.#add(frame.epoch, frame.tick, "mark", [mark]);
    const { names, lengthUnit } = this.session;
    for (const event of frame.events) {
      if (event.synthetic || this.#isOfDrag(event)) continue;
      const kind = isCollision(event) ? "collision" : "other";
      this.#add(frame.epoch, event.tick, kind, describeEvent(event, names, lengthUnit));
    }
  }

  // A drag keeps replacing the batch that would end it, and an event does not say whose a batch is.
  #isOfDrag({ batchFinished: batch }: Event): boolean {
    if (!batch || !this.session.springs.recent) return false;
    return wasCancelled(batch) || (batch.code === 0 && batch.warnings.length === 0);
  }

  #add(epoch: number, tick: number, kind: Entry["kind"], phrase: Phrase): void {
    const entry = { order: this.#count++, epoch, tick, kind, phrase };
    const passing = passes(entry, this.#filter);
    (kind === "collision" ? this.#collisions : this.#others).add(entry, passing);
    if (passing) ++this.arrived;
  }
}
