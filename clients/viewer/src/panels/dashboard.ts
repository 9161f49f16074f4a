import type { Body, Frame } from "physd";
import { byId, element, setText } from "../dom";
import { isDrivable } from "../input/driver";
import { isWhole } from "../model/frames";
import type { Session } from "../model/session";
import { gearName } from "../model/states";

const MAX_OFFERS = 4;
const KILOMETRES_PER_HOUR = 3.6;

/** What each group of keys does. */
function keysFor({ vehicle }: Body, planar: boolean): [string[], string][] {
  const moves = planar ? ["A", "D"] : ["W", "A", "S", "D"];
  const orArrows = byId("pinball").hidden ? "or arrows: " : "";
  if (vehicle) {
    return [
      [moves, `${orArrows}drive`],
      [["Space"], "handbrake"],
      [["Esc"], "leave"],
    ];
  }
  return [
    [moves, `${orArrows}walk`],
    [["Space"], "jump"],
    [planar ? ["W", "S"] : ["E", "Q"], "swim up, down"],
    [["Esc"], "leave"],
  ];
}

/** Offers the world's vehicles and characters, and shows the keys and speed of the selected one. */
export class Dashboard {
  readonly #drivable = new Set<number>();
  /** What the keys or offers were made for. */
  #layout = "";

  constructor(private readonly session: Session) {
    session.onFrame.push(this.#take.bind(this));
    session.stop.addEventListener("abort", () => (byId("dashboard").hidden = true));
  }

  update(): void {
    const { mirror, selected, planar, editable } = this.session;
    const body = this.#drivable.has(selected ?? 0) ? mirror?.bodies.get(selected ?? 0) : undefined;
    const offered = body ? [] : this.#offered();
    byId("dashboard").hidden = !editable || (!body && offered.length === 0);
    setText(byId("gauges"), body ? this.#gauges(body) : "");
    const keys = body ? keysFor(body, planar) : [];
    const layout = JSON.stringify([keys, offered.map((each) => [each.id, this.#offerText(each)])]);
    if (layout === this.#layout) return;
    this.#layout = layout;
    const hints = keys.map(([names, text]) =>
      element("span", {}, ...names.map((name) => element("kbd", {}, name)), ` ${text}`),
    );
    byId("keys").replaceChildren(...hints, ...offered.map((each) => this.#offer(each)));
  }

  #take(frame: Frame): void {
    if (isWhole(frame)) this.#drivable.clear();
    for (const id of frame.removedBodies) this.#drivable.delete(id);
    for (const body of frame.bodies) {
      if (isDrivable(body)) this.#drivable.add(body.id);
      else this.#drivable.delete(body.id);
    }
  }

  #offered(): Body[] {
    const first = [...this.#drivable].slice(0, MAX_OFFERS);
    return first.flatMap((id) => this.session.mirror?.bodies.get(id) ?? []);
  }

  #offerText({ id, name, vehicle }: Body): string {
    return `${vehicle ? "Drive" : "Walk as"} ${this.session.names.body(id, name)}`;
  }

  #offer(body: Body): HTMLElement {
    const button = element("button", { type: "button" }, this.#offerText(body));
    button.addEventListener("click", () => {
      this.session.selected = body.id;
      this.session.followed = body.id;
      byId("view").focus({ preventScroll: true });
    });
    return button;
  }

  #gauges({ id, vehicleState, characterState }: Body): string {
    const { session } = this;
    const speed = session.speedOf(id) / session.lengthUnit;
    if (characterState)
      return `${speed.toFixed(1)} m/s${characterState.swimming ? " · swimming" : ""}`;
    const gear = gearName(vehicleState?.gear ?? 0);
    return `${Math.round(KILOMETRES_PER_HOUR * speed)} km/h · gear ${gear}`;
  }
}
