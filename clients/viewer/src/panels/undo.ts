import { byId, enable, isInField } from "../dom";
import type { Session } from "../model/session";
import { report } from "./notices";

type Way = "undo" | "redo";

/** The Undo and Redo buttons, and their keys. */
export class UndoButtons {
  constructor(private readonly session: Session) {
    const options = { signal: session.stop };
    for (const way of ["undo", "redo"] as const)
      byId(way).addEventListener("click", this.#go.bind(this, way), options);
    window.addEventListener("keydown", this.#onKey.bind(this), options);
  }

  update(): void {
    const { edits, editable } = this.session;
    enable("undo", editable && edits.nextUndo !== undefined);
    enable("redo", editable && edits.nextRedo !== undefined);
    byId("undo").title = `Undo ${edits.nextUndo?.subject ?? "an edit"} (Ctrl+Z)`;
    byId("redo").title = `Redo ${edits.nextRedo?.subject ?? "an edit"} (Ctrl+Shift+Z)`;
  }

  #go(way: Way): void {
    const { edits, editable, history } = this.session;
    if (!editable) return;
    history.goLive();
    void report(edits[way]());
  }

  // In a field these keys undo the typing.
  #onKey(event: KeyboardEvent): void {
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || isInField(event) || !["y", "z"].includes(key)) return;
    event.preventDefault();
    this.#go(key === "y" || event.shiftKey ? "redo" : "undo");
  }
}
