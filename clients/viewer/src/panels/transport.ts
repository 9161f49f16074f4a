import { byId, inputById, isShortcut, setText } from "../dom";
import type { Session } from "../model/session";

/** Pause, step, reset and the timeline. */
export class Transport {
  readonly #slider = inputById("timeline");

  constructor(private readonly session: Session) {
    const options = { signal: session.stop };
    byId("pause").addEventListener("click", this.#togglePause.bind(this), options);
    byId("step").addEventListener("click", this.#step.bind(this), options);
    byId("reset").addEventListener(
      "click",
      () => void session.attempt((world) => world.restore({ start: true })),
      options,
    );
    byId("live").addEventListener("click", () => session.timeline?.seek(Infinity), options);
    this.#slider.addEventListener(
      "input",
      () => {
        const { value, max } = this.#slider;
        session.timeline?.seek(value === max ? Infinity : Number(value));
      },
      options,
    );
    window.addEventListener("keydown", this.#onKey.bind(this), options);
  }

  update(): void {
    const { timeline, mirror, status } = this.session;
    const live = timeline?.live ?? true;
    setText(byId("pause"), mirror?.paused ? "Resume" : "Pause");
    (byId("live") as HTMLButtonElement).disabled = live;
    this.#slider.max = String(Math.max(1, timeline?.length ?? 0));
    this.#slider.value = live ? this.#slider.max : String(timeline?.position);
    // A world with nothing awake sends no frames, but its ticks go on.
    const idle =
      live && !mirror?.paused && status?.awakeBodyCount === 0 && status.epoch === mirror?.epoch;
    const tick = Math.max(timeline?.tick ?? 0, idle ? status.tick : 0);
    setText(byId("tick"), timeline ? `tick ${tick}` : "");
  }

  #togglePause(): void {
    const { mirror, timeline } = this.session;
    timeline?.seek(Infinity);
    void this.session.attempt((world) => (mirror?.paused ? world.resume() : world.pause()));
  }

  #step(): void {
    const { timeline } = this.session;
    if (timeline && !timeline.live) {
      timeline.seek(timeline.position + 1);
      return;
    }
    void this.session.attempt(async (world) => {
      if (!this.session.mirror?.paused) await world.pause();
      await world.step();
    });
  }

  #onKey(event: KeyboardEvent): void {
    // While a body can be driven, Space is its key.
    if (!isShortcut(event) || event.defaultPrevented) return;
    const { timeline } = this.session;
    // Space belongs to a button or a switch that has the focus.
    const onControl = (event.target as Element).matches("button, input");
    if (event.key === " " && !onControl) this.#togglePause();
    else if (event.key === ".") this.#step();
    else if (event.key === ",") timeline?.seek(timeline.position - 1);
    else if (event.key === "Escape") this.session.selected = undefined;
    else return;
    event.preventDefault();
  }
}
