import { STEER_STEPS, type Controls } from "../shared/controls.js";

// By place on the keyboard, whatever its layout.
const ACTIONS: Partial<Record<string, string>> = {
  ...{ KeyW: "forward", KeyS: "back", KeyA: "left", KeyD: "right", Space: "jump" },
  ...{ ArrowUp: "forward", ArrowDown: "back", ArrowLeft: "left", ArrowRight: "right" },
  ...{ ShiftLeft: "boost", ShiftRight: "boost" },
};

export class Keyboard {
  watchesBall = false;
  readonly #held = new Set<string>();
  // A tap counts even if it is over before the next input is sent.
  readonly #tapped = new Set<string>();

  constructor() {
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.code === "KeyC" && !event.repeat) this.watchesBall = !this.watchesBall;
      // The slider keeps the arrows while it has the focus.
      if (event.target instanceof HTMLInputElement && event.code.startsWith("Arrow")) return;
      if (!ACTIONS[event.code]) return;
      event.preventDefault();
      this.#held.add(event.code);
      this.#tapped.add(event.code);
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => {
      this.#held.clear();
    });
  }

  get controls(): Controls {
    const actions = [...this.#held, ...this.#tapped].map((code) => ACTIONS[code]);
    const on = (action: string): number => Number(actions.includes(action));
    return {
      throttle: on("forward") - on("back"),
      steer: (on("right") - on("left")) * STEER_STEPS,
      boost: on("boost") > 0,
      jump: on("jump") > 0,
    };
  }

  forgetTaps(): void {
    this.#tapped.clear();
  }
}
