import type { WorldSettingsInit } from "physd";
import { byId, counted, setText } from "../dom";
import type { Session } from "../model/session";
import { numberField, vectorField, type Field } from "./fields";

/** The world's name, counts, troubles and settings. */
export class WorldPanel {
  #fields: Field[] = [];
  #planar: boolean | undefined;

  constructor(private readonly session: Session) {
    const { name } = session.world;
    setText(byId("world-name"), name);
    const remove = async (): Promise<void> => {
      if (!confirm(`Delete the world "${name}"?`)) return;
      const deleted = await session.attempt((world) => world.delete());
      if (deleted && !session.stop.aborted) location.replace("#");
    };
    byId("delete").addEventListener("click", () => void remove(), { signal: session.stop });
    session.stop.addEventListener("abort", () => {
      setText(byId("banner"), "");
      byId("settings").replaceChildren();
    });
  }

  update(): void {
    if (this.#planar !== this.session.planar) this.#makeFields();
    for (const field of this.#fields) field.refresh();
    setText(byId("counts"), this.#counts());
    setText(byId("banner"), this.#trouble());
  }

  #counts(): string {
    const { status } = this.session;
    if (!status) return "";
    const counts = [
      counted(status.bodyCount, "body", "bodies"),
      counted(status.awakeBodyCount, "awake", "awake"),
    ];
    if (status.jointCount > 0) counts.push(counted(status.jointCount, "joint"));
    counts.push(`${(100 * status.load).toFixed(1)}%\u00a0load`);
    if (status.droppedTicks > 0) counts.push(counted(status.droppedTicks, "dropped tick"));
    return counts.join(" · ");
  }

  #trouble(): string {
    const { problem, mirror } = this.session;
    if (problem) return problem;
    if (mirror?.stopReason) return `The daemon paused this world: ${mirror.stopReason}`;
    const late = mirror?.overrunning && !mirror.paused;
    return late
      ? "Overrunning: its work takes longer than a tick, so the world is falling behind."
      : "";
  }

  #makeFields(): void {
    const { session } = this;
    this.#planar = session.planar;
    const change = (updateSettings: WorldSettingsInit): unknown =>
      session.edit(() => ({ updateSettings }));
    this.#fields = [
      vectorField(
        "Gravity",
        session.planar ? ["x", "y"] : ["x", "y", "z"],
        () => session.mirror?.settings.gravity,
        (typed) =>
          session.edit(async (world) => {
            const { settings } = await world.status();
            return { updateSettings: { gravity: { ...settings?.gravity, ...typed } } };
          }),
      ),
      numberField(
        "Rate (Hz)",
        () => session.mirror?.settings.tickRateHz,
        (tickRateHz) => change({ tickRateHz }),
      ),
      numberField(
        "Substeps",
        () => session.mirror?.settings.substeps,
        (substeps) => change({ substeps }),
      ),
    ];
    byId("settings").replaceChildren(...this.#fields.map(({ row }) => row));
  }
}
