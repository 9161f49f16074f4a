import { byId, element, inputById, isVisible, setChildren, setText } from "../dom";

const MAX_ROWS = 200;
// A search goes through the whole world, so it is repeated only this often.
const SEARCH_INTERVAL_MS = 400;

/** Gives a list its items, and says how to search, show and select them. */
export interface Source<Item> {
  items: () => Iterable<[number, Item]>;
  /** All that a search may find an item by, apart from its id. */
  words: (item: Item) => string;
  cells: (item: Item) => { name: string; detail: string; color?: string };
  selected: () => number | undefined;
  select: (id: number) => void;
}

/** A list with a search field, whose rows select what they name. It works only while visible. */
export class SearchList<Item> {
  readonly #list: HTMLElement;
  #found = new Map<number, Item>();
  #rows = new Map<number, HTMLElement>();
  #searched = { text: "", atMs: -Infinity };

  /** The page has the elements `#NAME`, `#NAME-filter` and `#NAME-note`. */
  constructor(
    private readonly name: string,
    private readonly source: Source<Item>,
  ) {
    this.#list = byId(name);
    this.#list.replaceChildren();
  }

  /** The ids of the rows that are scrolled into view. */
  get inView(): number[] {
    if (!isVisible(this.#list)) return [];
    const { top, bottom } = this.#list.getBoundingClientRect();
    return [...this.#rows].flatMap(([id, row]) => {
      const box = row.getBoundingClientRect();
      return box.bottom > top && box.top < bottom ? id : [];
    });
  }

  update(): void {
    if (!isVisible(this.#list)) return;
    const text = inputById(`${this.name}-filter`).value.trim().toLowerCase();
    const due = performance.now() - this.#searched.atMs > SEARCH_INTERVAL_MS;
    if (due || text !== this.#searched.text) this.#search(text);
    for (const [id, item] of this.#found) {
      const button = this.#rows.get(id)?.firstElementChild as HTMLElement;
      const [swatch, name, detail] = [...button.children] as HTMLElement[];
      const cells = this.source.cells(item);
      swatch.hidden = !cells.color;
      swatch.style.background = cells.color ?? "";
      setText(name, cells.name);
      setText(detail, cells.detail);
      button.ariaCurrent = String(id === this.source.selected());
    }
  }

  /** Each word must be the item's id, or a part of its words. */
  #search(text: string): void {
    this.#searched = { text, atMs: performance.now() };
    const wanted = text.split(/\s+/).filter(Boolean);
    const found: [number, Item][] = [];
    for (const [id, item] of this.source.items()) {
      const words = wanted.length > 0 ? this.source.words(item).toLowerCase() : "";
      if (!wanted.every((word) => word === String(id) || words.includes(word))) continue;
      if (found.push([id, item]) > MAX_ROWS) break;
    }
    const none = text ? "Nothing matches." : "There are none.";
    const more =
      found.length > MAX_ROWS ? `These are the first ${MAX_ROWS}. Search for others.` : "";
    setText(byId(`${this.name}-note`), found.length === 0 ? none : more);
    this.#found = new Map(found.slice(0, MAX_ROWS).sort(([a], [b]) => a - b));
    const ids = [...this.#found.keys()];
    this.#rows = new Map(ids.map((id) => [id, this.#rows.get(id) ?? this.#row(id)]));
    setChildren(this.#list, [...this.#rows.values()]);
  }

  #row(id: number): HTMLElement {
    const button = element(
      "button",
      { type: "button", className: "row", onclick: this.source.select.bind(undefined, id) },
      element("i", { className: "swatch" }),
      element("span", { className: "name" }),
      element("span", { className: "hint" }),
    );
    return element("li", {}, button);
  }
}
