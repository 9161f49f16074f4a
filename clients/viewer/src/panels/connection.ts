import { byId, setText } from "../dom";
import type { Link, LinkState } from "../model/link";
import { dismissAll } from "./notices";

const STATES: Record<LinkState, string> = {
  connecting: "Connecting",
  connected: "Connected",
  silent: "Not answering",
  down: "Reconnecting",
  "needs token": "Needs a token",
};

/** Shows whether the daemon answers, and whether it lets this page make worlds. */
export function showConnection(link: Link): void {
  let wasConnected = false;
  link.onChange.push(() => {
    const connected = link.state === "connected";
    setText(byId("connection"), connected && link.readOnly ? "Read-only" : STATES[link.state]);
    byId("connection").classList.toggle("connected", connected && !link.readOnly);
    document.body.classList.toggle("offline", !connected);
    document.body.classList.toggle("read-only", link.readOnly);
    for (const id of ["open", "examples"]) byId(id).toggleAttribute("disabled", link.readOnly);
    if (connected && !wasConnected) dismissAll("connection");
    wasConnected = connected;
  });
}
