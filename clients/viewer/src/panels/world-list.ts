import type { WorldStatus } from "physd";
import { byId, counted, element, inputById, setChildren, setText } from "../dom";
import type { Connection } from "../model/connection";
import { percentDecoded } from "../uri";

const MAX_ROWS = 200;
const ROWS_BEFORE_FILTER = 10;

/** The world that the address names, after its `#`. */
export function chosenWorld(): string {
  return percentDecoded(location.hash.slice(1));
}

/** Lists the daemon's worlds. */
export class WorldList {
  /**
   * A page whose address names no world opens the first one, but only until a world has been
   * shown. After Delete, another world's Delete button would land under the pointer.
   */
  #opensFirst = !chosenWorld();
  #rows = new Map<string, HTMLLIElement>();

  constructor(private readonly connection: Connection) {
    const show = this.#show.bind(this);
    inputById("filter").addEventListener("input", show);
    window.addEventListener("hashchange", () => {
      this.#opensFirst = false;
      show();
    });
    connection.onChange.push(() => {
      const first = connection.worlds.at(0);
      if (first && this.#opensFirst && !chosenWorld()) location.replace(`#${first.name}`);
      show();
    });
  }

  #show(): void {
    const filter = inputById("filter");
    filter.hidden = this.connection.worlds.length <= ROWS_BEFORE_FILTER && !filter.value;
    const wanted = filter.value.trim().toLowerCase();
    const matches = this.connection.worlds.filter(({ name }) =>
      name.toLowerCase().includes(wanted),
    );
    const rows = new Map(matches.slice(0, MAX_ROWS).map((world) => [world.name, this.#row(world)]));
    setChildren(byId("worlds"), [...rows.values()]);
    this.#rows = rows;
    const more = matches.length > rows.size ? `And ${matches.length - rows.size} more.` : "";
    // Only a daemon that answers can say that it has none.
    const none = this.connection.state === "connected" ? "No worlds." : "";
    setText(byId("worlds-note"), matches.length === 0 ? none : more);
  }

  #row({ name, paused, overrunning, stopReason, bodyCount }: WorldStatus): HTMLLIElement {
    const row = this.#rows.get(name) ?? makeRow(name);
    const anchor = row.children[0] as HTMLAnchorElement;
    anchor.dataset.state = overrunning || stopReason ? "troubled" : paused ? "paused" : "";
    anchor.title = `${name}: ${stopReason || (paused ? "paused" : overrunning ? "overrunning" : "running")}`;
    anchor.ariaCurrent = String(name === chosenWorld());
    setText(anchor.children[1], counted(bodyCount, "body", "bodies"));
    return row;
  }
}

function makeRow(name: string): HTMLLIElement {
  const parts = [
    element("span", { className: "name" }, name),
    element("span", { className: "hint" }),
  ];
  return element("li", {}, element("a", { className: "row", href: `#${name}` }, ...parts));
}
