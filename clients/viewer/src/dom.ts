/** Makes an element. Strings become text nodes, so no name is ever parsed as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

export const inputById = (id: string): HTMLInputElement => byId(id) as HTMLInputElement;

/** Leaves equal text alone, which keeps a selection in it. */
export function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Leaves equal children in place, or a click that spans a refresh would be lost. */
export function setChildren(parent: Element, children: Element[]): void {
  const same = (child: Element, index: number): boolean => parent.children[index] === child;
  if (parent.childElementCount !== children.length || !children.every(same))
    parent.replaceChildren(...children);
}

export function enable(id: string, enabled: boolean): void {
  byId(id).toggleAttribute("disabled", !enabled);
}

export const isVisible = (node: HTMLElement): boolean => node.offsetParent !== null;

export function isInField({ target }: KeyboardEvent): boolean {
  return (target as Element).matches("select, input:not([type=checkbox])");
}

/** Whether a key is meant for the page, and not for a field or the browser. */
export function isShortcut(event: KeyboardEvent): boolean {
  return !isInField(event) && !event.ctrlKey && !event.metaKey && !event.altKey;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
