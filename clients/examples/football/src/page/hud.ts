// The text over the picture.
import type { PredictResponse } from "physd/embedded";
import type { Status } from "../shared/messages.js";
import { CARS, teamOf, TICK_RATE } from "../shared/scene.js";
import type { Link } from "./link.js";

export const TEAM_NAMES = ["Blue", "Orange"];
const BANNER_MS = 2200;

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

function write(id: string, text: string | number): void {
  if (element(id).textContent !== String(text)) element(id).textContent = String(text);
}

export class Hud {
  #status: Status | undefined;
  #bannerTimer: ReturnType<typeof setTimeout> | undefined;
  #over = false;
  // What the readout's current second began with, and its largest correction.
  #second = { time: performance.now(), bytes: 0, corrections: 0, largest: 0 };

  constructor(private readonly link: Link) {
    const slider = element("latency") as HTMLInputElement;
    slider.oninput = (): void => {
      link.addedLatencyMs = slider.valueAsNumber;
      write("latency-value", `${slider.value} ms`);
    };
    slider.onpointerup = (): void => {
      slider.blur();
    };
  }

  /** The text stays until it is replaced. */
  say(text: string): void {
    clearTimeout(this.#bannerTimer);
    element("banner").textContent = text;
  }

  announce(text: string): void {
    this.say(text);
    this.#bannerTimer = setTimeout(this.say.bind(this, ""), BANNER_MS);
  }

  showStatus(status: Status): void {
    if (!this.#status) this.#listRooms(status);
    this.#status = status;
    const { car, people, score } = status;
    write("blue", score[0]);
    write("orange", score[1]);
    const bots = CARS.length - people.length;
    write("seat", `You play for ${TEAM_NAMES[teamOf(car)]}. Bots: ${bots} of ${CARS.length}`);
  }

  showPrediction(result: PredictResponse, fuel: number): void {
    write("fuel", Math.round(100 * fuel));
    element("boost").style.setProperty("--fuel", fuel.toFixed(2));
    write("tick", result.confirmedTick);
    write("hash", result.confirmedHash);
    write("late", result.lateInputCount);
    this.#showRates(result);
    if (this.#status) this.#showClock(this.#status, result);
  }

  #showRates({ tick, confirmedTick, correction, correctionCount }: PredictResponse): void {
    const second = this.#second;
    second.largest = Math.max(second.largest, correction);
    const [time, bytes] = [performance.now(), this.link.receivedBytes];
    const seconds = (time - second.time) / 1000;
    if (seconds < 1) return;
    const rate = Math.round((correctionCount - second.corrections) / seconds);
    write("corrections", rate ? `${rate}/s, up to ${Math.ceil(100 * second.largest)} cm` : "none");
    write("lead", `${Math.round((1000 * (tick - confirmedTick)) / TICK_RATE)} ms`);
    write("bytes", `${((bytes - second.bytes) / seconds / 1000).toFixed(1)} KB/s`);
    this.#second = { time, bytes, corrections: correctionCount, largest: 0 };
  }

  // The result waits for confirmation, since a goal in the last moment may change it.
  #showClock({ endTick, score }: Status, { tick, confirmedTick }: PredictResponse): void {
    const seconds = Math.max(Math.floor((endTick - tick) / TICK_RATE), 0);
    write("clock", `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
    const [wasOver, over] = [this.#over, confirmedTick > endTick + TICK_RATE / 2];
    this.#over = over;
    if (over === wasOver) return;
    const winner = TEAM_NAMES[Number(score[1] > score[0])];
    this.say(!over ? "" : score[0] === score[1] ? "A draw" : `${winner} wins`);
  }

  #listRooms({ room, rooms }: Status): void {
    for (let number = 1; number <= rooms; ++number) {
      const link = element("rooms").appendChild(document.createElement("a"));
      Object.assign(link, { href: `?room=${number}`, textContent: `Room ${number}` });
      if (number === room) link.ariaCurrent = "page";
    }
  }
}
