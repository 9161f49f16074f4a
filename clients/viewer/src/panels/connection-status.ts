import { byId, setText } from "../dom";
import type { Connection, ConnectionState } from "../model/connection";
import { dismissAll } from "./notices";

const STATES: Record<ConnectionState, string> = {
  connecting: "Connecting",
  connected: "Connected",
  silent: "Not answering",
  down: "Reconnecting",
  "needs token": "Needs a token",
};

/** Shows whether the daemon answers, and whether it lets this page make worlds. */
export function showConnection(connection: Connection): void {
  let wasConnected = false;
  connection.onChange.push(() => {
    const connected = connection.state === "connected";
    setText(
      byId("connection"),
      connected && connection.readOnly ? "Read-only" : STATES[connection.state],
    );
    byId("connection").classList.toggle("connected", connected && !connection.readOnly);
    document.body.classList.toggle("offline", !connected);
    document.body.classList.toggle("read-only", connection.readOnly);
    for (const id of ["open", "examples"])
      byId(id).toggleAttribute("disabled", connection.readOnly);
    if (connected && !wasConnected) dismissAll("connection");
    wasConnected = connected;
  });
}
