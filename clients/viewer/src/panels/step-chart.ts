import type { Profile, WorldStatus } from "physd";
import { byId, element, setText } from "../dom";
import type { Session } from "../model/session";

const SAMPLES = 70;
const METER_HEIGHT = 8;
const PLOT_TOP = 26;
const PHASES: [keyof Profile, string, string][] = [
  ["broadPhaseSeconds", "Broad", "#7fd1c7"],
  ["narrowPhaseSeconds", "Narrow", "#5aa9f0"],
  ["prepareSeconds", "Prepare", "#b292f5"],
  ["solveSeconds", "Solve", "#f08a5d"],
  ["writeBackSeconds", "Write back", "#ffc15e"],
  ["sweepSeconds", "Sweep", "#ee6f8f"],
  ["eventSeconds", "Events", "#62d394"],
  ["sleepSeconds", "Sleep", "#8f9aab"],
];

function duration(seconds: number): string {
  const [value, unit] = seconds < 1e-3 ? [seconds * 1e6, "µs"] : [seconds * 1e3, "ms"];
  return `${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** The mean step between readings, by phase: the latest against the budget, and a history. */
export class StepChart {
  readonly #canvas = byId("chart") as HTMLCanvasElement;
  readonly #values = PHASES.map(() => element("span", { className: "hint" }));
  #samples: number[][] = [];
  #previous: Profile | undefined;

  constructor(private readonly session: Session) {
    const legend = PHASES.map(([, label, color], index) => {
      const swatch = element("i");
      swatch.style.background = color;
      return element("li", {}, swatch, label, this.#values[index]);
    });
    byId("phases").replaceChildren(...legend);
    session.onStatus.push(this.#take.bind(this));
    this.#draw();
  }

  #take({ profile }: WorldStatus): void {
    if (!profile) return;
    // The totals start again when the world does.
    const before =
      this.#previous && this.#previous.steps <= profile.steps ? this.#previous : undefined;
    const steps = profile.steps - (before?.steps ?? 0);
    this.#previous = profile;
    if (steps > 0) {
      const sample = PHASES.map(
        ([key]) => Math.max(0, profile[key] - (before?.[key] ?? 0)) / steps,
      );
      this.#samples = [...this.#samples.slice(1 - SAMPLES), sample];
    }
    this.#draw();
  }

  #draw(): void {
    const budget = 1 / this.session.tickRate;
    const latest = this.#samples.at(-1);
    setText(
      byId("step-time"),
      latest ? `${duration(sum(latest))} of ${duration(budget)}` : "no steps yet",
    );
    this.#values.forEach((value, index) => {
      setText(value, latest ? duration(latest[index]) : "");
    });
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    Object.assign(this.#canvas, {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    const context = this.#canvas.getContext("2d");
    if (!context) return;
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

  // The scale follows the steps, and takes in the budget once they come near it.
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
  sample.forEach((seconds, phase) => {
    context.fillStyle = PHASES[phase][2];
    context.fillRect(...rectangle(start, seconds * scale));
    start += seconds * scale;
  });
}
