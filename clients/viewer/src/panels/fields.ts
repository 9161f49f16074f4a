// Rows of inputs that follow a live value, except while the user is typing in them.
import type { Vector3 } from "physd";
import { element } from "../dom";

export interface Field {
  row: HTMLElement;
  refresh: () => void;
}

export type Axis = keyof Vector3;

type Control = HTMLInputElement | HTMLSelectElement;

/** Shows `read()` in a control, and hands what the user enters to `write`. */
function bind(control: Control, read: () => string, write: (text: string) => unknown): () => void {
  const typing = (): boolean => document.activeElement === control;
  const refresh = (): void => {
    if (!typing() && control.value !== read()) control.value = read();
  };
  control.addEventListener("change", () => {
    write(control.value);
    if (typing()) control.blur();
  });
  return refresh;
}

function field(label: string, controls: Control[], refreshes: (() => void)[]): Field {
  const row = element("div", { className: "field" }, element("span", {}, label), ...controls);
  const refresh = (): void => {
    for (const each of refreshes) each();
  };
  return { row, refresh };
}

function format(value: number | undefined, decimals: number): string {
  if (value === undefined) return "";
  return String(Number(value.toFixed(Math.abs(value) < 10 ? decimals : decimals - 1)));
}

function numberInput(
  ariaLabel: string,
  decimals: number,
  read: () => number | undefined,
  write: (value: number) => unknown,
): [Control, () => void] {
  const input = element("input", { type: "number", step: "any", ariaLabel });
  // What is not a number reads as empty, and gives way to the live value again.
  return [
    input,
    bind(
      input,
      () => format(read(), decimals),
      (text) => text && write(Number(text)),
    ),
  ];
}

export function numberField(
  label: string,
  read: () => number | undefined,
  write: (value: number) => unknown,
): Field {
  const [input, refresh] = numberInput(label, 6, read, write);
  return field(label, [input], [refresh]);
}

/** An edit of one axis keeps the others exactly, and not as they are rounded for show. */
export function vectorField(
  label: string,
  axes: Axis[],
  read: () => Vector3 | undefined,
  write: (value: Vector3) => unknown,
): Field {
  const inputs = axes.map((axis) =>
    numberInput(
      `${label} ${axis}`,
      3,
      () => read()?.[axis],
      (value) => {
        const { x = 0, y = 0, z = 0 } = read() ?? {};
        write({ x, y, z, [axis]: value });
      },
    ),
  );
  return field(
    label,
    inputs.map(([input]) => input),
    inputs.map(([, refresh]) => refresh),
  );
}

export function textField(
  label: string,
  read: () => string,
  write: (value: string) => unknown,
): Field {
  const input = element("input", { ariaLabel: label, spellcheck: false });
  return field(label, [input], [bind(input, read, write)]);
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
  return field(label, [select], [bind(select, read, write)]);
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
    void write(input.checked).finally(() => (writing = false));
  });
  const refresh = (): void => {
    if (!writing) input.checked = read();
  };
  return field(label, [input], [refresh]);
}
