import { byId, element } from "../dom";
import { ownedBy, READ_ONLY } from "../model/explain";
import type { Session } from "../model/session";
import { dismissAll } from "./notices";

// `physctl preview` sets this label while its file is broken.
const PREVIEW_ERROR = "preview-error";

type Line = [kind: "error" | "warning" | "note", text: string | false | undefined];

function linesFor({ outage, mirror, status, readOnly, history }: Session): Line[] {
  if (outage) return [["error", outage]];
  const fault = status?.labels[PREVIEW_ERROR];
  const late = mirror?.overrunning && !mirror.paused;
  return [
    ["error", fault && `The latest save could not be loaded, so this is the one before. ${fault}`],
    ["warning", mirror?.stopReason && `The daemon paused this world: ${mirror.stopReason}`],
    ["warning", late && "Overrunning: its work takes longer than a tick, so it is falling behind."],
    ["note", readOnly ? READ_ONLY : status?.owner && ownedBy(status.owner)],
    ["note", history.endsEarly && "The world has gone on past this timeline. Live returns to it."],
  ];
}

/** Says over the view what is wrong with the world, or why it cannot be edited, while that lasts. */
export class Banner {
  #shown = "";
  #wasEditable = true;
  #epoch: number | undefined;

  constructor(private readonly session: Session) {
    session.stop.addEventListener("abort", () => {
      byId("banner").replaceChildren();
      document.body.classList.remove("outage");
      dismissAll("world");
    });
  }

  update(): void {
    const { outage, editable, mirror } = this.session;
    document.body.classList.toggle("outage", outage !== "");
    // A refusal is out of date once the world can be edited again, or has started again.
    if ((editable && !this.#wasEditable) || mirror?.epoch !== this.#epoch) dismissAll("world");
    this.#epoch = mirror?.epoch;
    this.#wasEditable = editable;
    const lines = linesFor(this.session).filter(([, text]) => text);
    if (lines.join() === this.#shown) return;
    this.#shown = lines.join();
    byId("banner").replaceChildren(
      ...lines.map(([className, text]) => element("p", { className }, String(text))),
    );
  }
}
