// Rows of inputs that follow a live value, except while the user is in them.
import type { Vector3 } from "physd";
import { element, setText } from "../dom";
import { report } from "./notices";
import { formatNumber, parseNumber } from "./numbers";

export interface Field {
  row: HTMLElement;
  refresh: () => void;
}

export type Axis = keyof Vector3;

/** An input, and the function that shows the live value in it. */
type Bound = [HTMLElement, () => void];

const EDITED = "edited";

/** Whether a field in `container` holds typed text that is not yet applied. */
export function hasEdit(container: Element): boolean {
  return container.querySelector(`.${EDITED}`) !== null;
}

/** Runs a field's `write`, which may throw or reject. A refusal shows until one works. */
function submit(label: string, write: () => unknown): Promise<boolean> {
  return report(Promise.resolve().then(write), `${label} was not changed`);
}

function follow(control: HTMLInputElement | HTMLSelectElement, read: () => string): () => void {
  return () => {
    if (document.activeElement !== control && control.value !== read()) control.value = read();
  };
}

/**
 * Shows `read()`, and hands typed text to `write`, which may throw to refuse it. Enter or a move
 * to another part of the page applies an edit, and Esc drops it.
 */
function textInput(label: string, read: () => string, write: (text: string) => unknown): Bound {
  const input = element("input", { ariaLabel: label, spellcheck: false, autocomplete: "off" });
  const refresh = follow(input, read);
  const apply = (): void => {
    // Two things blur a field without the user leaving it: the page removes it, or the whole
    // window loses the focus. Neither finishes what was being typed.
    if (!input.isConnected || document.activeElement === input) return;
    if (!input.classList.contains(EDITED)) return;
    input.classList.remove(EDITED);
    const { value } = input;
    void submit(label, () => write(value));
  };
  input.addEventListener("input", () => {
    input.classList.add(EDITED);
  });
  // A field that is being removed is still connected while its listeners run.
  input.addEventListener("blur", () => {
    queueMicrotask(apply);
  });
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (isComposing || (key !== "Enter" && key !== "Escape")) return;
    if (key === "Escape") input.classList.remove(EDITED);
    input.blur();
  });
  return [input, refresh];
}

function numberInput(
  label: string,
  decimals: number,
  read: () => number | undefined,
  write: (value: number) => unknown,
): Bound {
  // The browser's own number input drops what it does not expect, so that "0,3" becomes 3.
  const [input, refresh] = textInput(
    label,
    () => formatNumber(read(), decimals),
    (text) => write(parseNumber(text)),
  );
  input.classList.add("number");
  return [input, refresh];
}

function field(label: string, ...inputs: Bound[]): Field {
  const controls = inputs.map(([control]) => control);
  const row = element("div", { className: "field" }, element("span", {}, label), ...controls);
  const refresh = (): void => {
    for (const [, refreshInput] of inputs) refreshInput();
  };
  return { row, refresh };
}

/** A row that only shows, and is hidden while `read` gives no text. */
export function readout(label: string, read: () => string): Field {
  const text = element("div", { className: "readout", ariaLabel: label });
  const { row } = field(label, [text, (): void => undefined]);
  const refresh = (): void => {
    setText(text, read());
    row.hidden = !text.hasChildNodes();
  };
  return { row, refresh };
}

export function shownIf(present: () => unknown, { row, refresh }: Field): Field {
  return {
    row,
    refresh: (): void => {
      row.hidden = !present();
      refresh();
    },
  };
}

/** A number that may be left empty, for no limit. */
export function limitField(
  label: string,
  read: () => number | undefined,
  write: (value: number | undefined) => unknown,
): Field {
  const [input, refresh] = textInput(
    label,
    () => (Number.isFinite(read()) ? formatNumber(read(), 6) : ""),
    (text) => write(text.trim() === "" ? undefined : parseNumber(text)),
  );
  input.classList.add("number");
  input.setAttribute("placeholder", "none");
  return field(label, [input, refresh]);
}

export function numberField(
  label: string,
  read: () => number | undefined,
  write: (value: number) => unknown,
): Field {
  return field(label, numberInput(label, 6, read, write));
}

/**
 * `write` gets only the axis that was typed. It should take the others from the daemon, since
 * what the page shows is rounded and may not yet hold the edit before.
 */
export function vectorField(
  label: string,
  axes: Axis[],
  read: () => Vector3 | undefined,
  write: (typed: Partial<Vector3>) => unknown,
): Field {
  const inputs = axes.map((axis) =>
    numberInput(
      `${label} ${axis}`,
      3,
      () => read()?.[axis],
      (value) => write({ [axis]: value }),
    ),
  );
  return field(label, ...inputs);
}

export function textField(
  label: string,
  read: () => string,
  write: (value: string) => unknown,
): Field {
  return field(label, textInput(label, read, write));
}

/** `choices` maps each value to its text. */
export function choiceField(
  label: string,
  choices: [string, string][],
  read: () => string,
  write: (value: string) => unknown,
): Field {
  const options = choices.map(([value, text]) => element("option", { value }, text));
  const select = element("select", { ariaLabel: label }, ...options);
  select.addEventListener("change", () => {
    const { value } = select;
    void submit(label, () => write(value));
    select.blur();
  });
  return field(label, [select, follow(select, read)]);
}

export function switchField(
  label: string,
  read: () => boolean,
  write: (value: boolean) => Promise<unknown>,
): Field {
  const input = element("input", { type: "checkbox", ariaLabel: label });
  let writing = false;
  input.addEventListener("change", () => {
    writing = true;
    const { checked } = input;
    void submit(label, () => write(checked)).finally(() => (writing = false));
  });
  const refresh = (): void => {
    if (!writing) input.checked = read();
  };
  return field(label, [input, refresh]);
}
