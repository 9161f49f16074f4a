import type { WorldStatus } from "physd";
import { byId, element, setText } from "../dom";
import { COST_PARTS, costsPerTick, STEP_PHASES, sum } from "../model/costs";
import type { Session } from "../model/session";

const SAMPLES = 70;
const METER_HEIGHT = 8;
const PLOT_TOP = 26;

function duration(seconds: number): string {
  const [value, unit] = seconds < 1e-3 ? [seconds * 1e6, "µs"] : [seconds * 1e3, "ms"];
  return `${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
}

/** The mean cost of a tick between readings, by part: the latest against the budget, and a history. */
export class CostChart {
  readonly #canvas = byId("chart") as HTMLCanvasElement;
  readonly #values = COST_PARTS.map(() => element("span", { className: "hint" }));
  #samples: number[][] = [];
  #previous: WorldStatus | undefined;
  #previousMs = 0;

  constructor(private readonly session: Session) {
    const legend = COST_PARTS.map(({ label, color }, index) => {
      const swatch = element("i", { className: "swatch" });
      swatch.style.background = color;
      return element("li", {}, swatch, label, this.#values[index]);
    });
    byId("phases").replaceChildren(...legend.slice(0, STEP_PHASES.length));
    byId("other-work").replaceChildren(...legend.slice(STEP_PHASES.length));
    session.onStatus.push(this.#take.bind(this));
    this.#draw();
  }

  #take(status: WorldStatus): void {
    const now = performance.now();
    const periods = ((now - this.#previousMs) / 1000) * this.session.tickRate;
    const sample = costsPerTick(this.#previous, status, periods);
    [this.#previous, this.#previousMs] = [status, now];
    if (sample) this.#samples = [...this.#samples.slice(1 - SAMPLES), sample];
    this.#draw();
  }

  #showNumbers(latest: number[] | undefined, budget: number): void {
    const total = (parts: number[] | undefined): string => (parts ? duration(sum(parts)) : "");
    setText(byId("tick-time"), latest ? `${total(latest)} of ${duration(budget)}` : "no ticks yet");
    setText(byId("step-time"), total(latest?.slice(0, STEP_PHASES.length)));
    setText(byId("other-time"), total(latest?.slice(STEP_PHASES.length)));
    this.#values.forEach((value, index) => {
      setText(value, latest ? duration(latest[index]) : "");
    });
  }

  #draw(): void {
    const budget = 1 / this.session.tickRate;
    const latest = this.#samples.at(-1);
    this.#showNumbers(latest, budget);
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    Object.assign(this.#canvas, {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    const context = this.#canvas.getContext("2d");
    if (!context || width === 0) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = "#20252e";
    context.fillRect(0, 0, width, METER_HEIGHT);
    context.fillRect(0, PLOT_TOP, width, height);
    if (!latest) return;
    stack(context, latest, width / Math.max(budget, sum(latest)), (start, size) => [
      start,
      0,
      size,
      METER_HEIGHT,
    ]);
    this.#drawHistory(context, width, height, budget);
    context.font = "11px system-ui, sans-serif";
    context.fillStyle = sum(latest) > budget ? "#ff7b7b" : "#8f9aab";
    context.fillText(
      `${((100 * sum(latest)) / budget).toFixed(1)}% of the tick's budget`,
      0,
      PLOT_TOP - 5,
    );
  }

  // The scale follows the ticks, and takes in the budget once they come near it.
  #drawHistory(
    context: CanvasRenderingContext2D,
    width: number,
    height: number,
    budget: number,
  ): void {
    const peak = Math.max(...this.#samples.map(sum));
    const top = 1.1 * (peak > budget / 4 ? Math.max(peak, budget) : peak);
    const scale = (height - PLOT_TOP) / top;
    const barWidth = width / SAMPLES;
    this.#samples.forEach((sample, index) => {
      const left = width - (this.#samples.length - index) * barWidth;
      stack(context, sample, scale, (start, size) => [
        left,
        height - start - size,
        barWidth - 1,
        size,
      ]);
    });
    context.fillStyle = "#ff7b7b";
    if (budget < top) context.fillRect(0, height - budget * scale, width, 1);
  }
}

function stack(
  context: CanvasRenderingContext2D,
  sample: number[],
  scale: number,
  rectangle: (start: number, size: number) => [number, number, number, number],
): void {
  let start = 0;
  sample.forEach((seconds, part) => {
    context.fillStyle = COST_PARTS[part].color;
    context.fillRect(...rectangle(start, seconds * scale));
    start += seconds * scale;
  });
}
