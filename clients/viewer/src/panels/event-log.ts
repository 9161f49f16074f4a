import { byId, counted, element, inputById, isVisible, setChildren, setText } from "../dom";
import { EventStore, type Entry } from "../model/event-store";
import { bodiesIn, type Phrase } from "../model/event-text";
import type { Session } from "../model/session";
import { dismiss, notify } from "./notices";

const TOO_OLD = "That tick is no longer on the timeline";

/** Lists events, newest first. A row leads to its tick and to its bodies. */
export class EventLog {
  readonly #list = byId("events");
  readonly #store: EventStore;
  #rows = new Map<Entry, HTMLElement>();
  /** The store's count of arrivals when the rows were last made. */
  #listedAt = -1;
  /** A finger cannot hover, so a touch holds the rows until the next one lands somewhere else. */
  #touched = false;

  constructor(private readonly session: Session) {
    this.#store = new EventStore(session);
    const options = { signal: session.stop };
    const showNewer = (): void => {
      this.#show();
      this.#list.scrollTop = 0;
    };
    const showOlder = (): void => {
      this.#store.listMore();
      this.#show();
    };
    const notePress = ({ pointerType, target }: PointerEvent): void => {
      this.#touched = pointerType !== "mouse" && this.#list.contains(target as Node);
    };
    window.addEventListener("pointerdown", notePress, options);
    byId("newer").addEventListener("click", showNewer, options);
    byId("older").addEventListener("click", showOlder, options);
    this.#show();
  }

  update(): void {
    if (!isVisible(this.#list)) return;
    const onlySelected = inputById("log-selected").checked;
    const refiltered = this.#store.setFilter({
      text: inputById("log-filter").value.trim().toLowerCase(),
      body: onlySelected ? this.session.selected : undefined,
      collisions: inputById("log-collisions").checked,
    });
    if (refiltered) this.#list.scrollTop = 0;
    if (refiltered || (this.#waiting > 0 && !this.#isBeingRead())) this.#show();
    byId("newer").hidden = this.#waiting === 0;
    setText(byId("newer"), counted(this.#waiting, "newer", "newer"));
  }

  get #waiting(): number {
    return this.#store.arrived - this.#listedAt;
  }

  #isBeingRead(): boolean {
    const pointedAt = matchMedia("(hover: hover)").matches && this.#list.matches(":hover");
    const focused = this.#list.matches(":focus-within");
    const inUse = pointedAt || this.#touched || focused || this.#list.scrollTop > 0;
    return this.#rows.size > 0 && (inUse || !this.session.history.live);
  }

  #show(): void {
    const { listed, arrived, hasOlder } = this.#store;
    this.#listedAt = arrived;
    this.#rows = new Map(listed.map((entry) => [entry, this.#rows.get(entry) ?? this.#row(entry)]));
    for (const [{ epoch }, row] of this.#rows)
      row.classList.toggle("earlier", epoch !== this.session.mirror?.epoch);
    setChildren(this.#list, [...this.#rows.values()]);
    byId("older").hidden = !hasOlder;
  }

  #row(entry: Entry): HTMLElement {
    const onclick = this.#visit.bind(this, entry);
    const tick = element(
      "button",
      { type: "button", className: "link", title: "Look back at this tick", onclick },
      String(entry.tick),
    );
    const text = element("span", {}, ...entry.phrase.map((part) => this.#part(part)));
    return element("li", { className: entry.kind }, tick, text);
  }

  #part(part: Phrase[number]): HTMLElement | string {
    if (typeof part === "string") return part;
    const { name, body } = part;
    if (!body) return element("span", { className: "given-name", title: name }, name);
    const onclick = (): unknown => (this.session.selected = body);
    const title = `Select ${name}`;
    return element(
      "button",
      { type: "button", className: "link given-name", title, onclick },
      name,
    );
  }

  /** Holds the entry's tick, with one of its bodies selected. */
  #visit({ epoch, tick, phrase }: Entry): void {
    const { session } = this;
    if (session.history.visit(epoch, tick)) {
      dismiss(TOO_OLD);
    } else {
      const content = ["It holds about the last 30 seconds of movement since the world started."];
      notify({ kind: "warning", topic: "world", title: TOO_OLD, content });
    }
    const ids = bodiesIn(phrase);
    if (ids.length === 0 || ids.includes(session.selected ?? -1)) return;
    const bodies = session.timeline?.replica.bodies;
    session.selected = ids.findLast((id) => bodies?.get(id)?.isStatic === false) ?? ids[0];
  }
}
