import { byId, enable, inputById, isShortcut, setText } from "../dom";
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
      () => {
        session.history.goLive();
        void session.attempt((world) => world.reset());
      },
      options,
    );
    byId("live").addEventListener("click", session.history.goLive.bind(session.history), options);
    this.#slider.addEventListener(
      "input",
      () => {
        const { value, max } = this.#slider;
        session.history.seek(value === max ? Infinity : Number(value));
      },
      options,
    );
    window.addEventListener("keydown", this.#onKey.bind(this), options);
  }

  update(): void {
    const { timeline, mirror, status, editable, outage, presentTick } = this.session;
    const { live } = this.session.history;
    setText(byId("pause"), mirror?.paused ? "Resume" : "Pause");
    enable("pause", editable);
    enable("step", editable || !live);
    enable("reset", editable);
    enable("live", !live);
    this.#slider.max = String(Math.max(1, timeline?.length ?? 0));
    this.#slider.value = live ? this.#slider.max : String(timeline?.position);
    const idle = live && !outage && !mirror?.paused && status?.awakeBodyCount === 0;
    setText(byId("tick"), timeline ? `tick ${idle ? presentTick : timeline.tick}` : "");
  }

  // Pausing keeps a moment that is held, and whoever resumes wants to see the world move.
  #togglePause(): void {
    const { mirror, history, editable } = this.session;
    if (!editable) return;
    if (mirror?.paused) history.goLive();
    void this.session.attempt((world) => (mirror?.paused ? world.resume() : world.pause()));
  }

  #step(): void {
    const { timeline, history, editable } = this.session;
    if (timeline && !timeline.live) {
      history.seek(timeline.position + 1);
    } else if (editable) {
      void this.session.attempt(async (world) => {
        if (!this.session.mirror?.paused) await world.pause();
        await world.step();
      });
    }
  }

  #onKey(event: KeyboardEvent): void {
    // While a body can be driven, Space is its key.
    if (!isShortcut(event) || event.defaultPrevented) return;
    const { timeline } = this.session;
    // Space belongs to a button or a switch that has the focus.
    const onControl = (event.target as Element).matches("button, input");
    if (event.key === " " && !onControl) this.#togglePause();
    else if (event.key === ".") this.#step();
    else if (event.key === ",") timeline?.hold(timeline.position - 1);
    else if (event.key === "Escape") this.session.selected = undefined;
    else return;
    event.preventDefault();
  }
}
