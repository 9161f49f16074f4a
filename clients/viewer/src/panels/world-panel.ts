import type { WorldSettingsInit } from "physd";
import { byId, counted, enable, setText } from "../dom";
import type { Session } from "../model/session";
import { numberField, vectorField, type Field } from "./fields";

/** The world's name, counts and settings. */
export class WorldPanel {
  #fields: Field[] = [];
  #planar: boolean | undefined;

  constructor(private readonly session: Session) {
    const { name } = session.world;
    setText(byId("world-name"), name);
    byId("world-name").title = name;
    const remove = async (): Promise<void> => {
      const owner = session.status?.owner;
      if (!confirm(`Delete the world "${name}"${owner ? `, which "${owner}" owns` : ""}?`)) return;
      const deleted = await session.attempt((world) => world.delete());
      if (deleted && !session.stop.aborted) location.replace("#");
    };
    byId("delete").addEventListener("click", () => void remove(), { signal: session.stop });
    session.stop.addEventListener("abort", () => {
      byId("settings").replaceChildren();
    });
  }

  update(): void {
    if (this.#planar !== this.session.planar) this.#makeFields();
    for (const field of this.#fields) field.refresh();
    setText(byId("counts"), this.#counts());
    const { editable, outage, readOnly } = this.session;
    enable("settings", editable);
    enable("delete", !outage && !readOnly);
  }

  #counts(): string {
    const { status, outage, springs } = this.session;
    if (!status || outage) return "";
    const counts = [
      counted(status.bodyCount, "body", "bodies"),
      counted(status.awakeBodyCount, "awake", "awake"),
    ];
    const joints = (this.session.mirror?.joints.size ?? 0) - springs.count;
    if (joints > 0) counts.push(counted(joints, "joint"));
    counts.push(`${(100 * status.load).toFixed(1)}%\u00a0load`);
    if (status.droppedTicks > 0) counts.push(counted(status.droppedTicks, "dropped tick"));
    return counts.join(" · ");
  }

  #makeFields(): void {
    const { session } = this;
    this.#planar = session.planar;
    const change = (updateSettings: WorldSettingsInit): unknown =>
      session.edits.edit(() => ({ updateSettings }));
    this.#fields = [
      vectorField(
        "Gravity",
        session.planar ? ["x", "y"] : ["x", "y", "z"],
        () => session.mirror?.settings.gravity,
        (typed) =>
          session.edits.edit(async (world) => {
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
