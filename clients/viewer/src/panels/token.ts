import { byId, inputById, setText } from "../dom";
import type { Connection } from "../model/connection";

const KEY = "physd-token";

export function storedToken(): string | undefined {
  return sessionStorage.getItem(KEY) ?? undefined;
}

/** Asks for a token when the daemon or the user wants one, and starts the page again with it. */
export function offerToken(connection: Connection): void {
  const dialog = byId("token-dialog") as HTMLDialogElement;
  const ask = (note: string): void => {
    setText(byId("token-note"), `${note} A token is kept until this tab is closed.`);
    if (!dialog.open) dialog.showModal();
  };
  let needed = false;
  connection.onChange.push(() => {
    const was = needed;
    needed = connection.state === "needs token";
    byId("change-token").hidden = !connection.hasToken && !needed;
    if (needed && !was)
      ask(connection.hasToken ? "The daemon refused that token." : "This daemon needs one.");
    if (was && connection.state === "connected") dialog.close();
  });
  byId("change-token").addEventListener("click", () => {
    ask(
      connection.readOnly ? "The token in use is read-only." : "Enter the one to use from now on.",
    );
  });
  byId("token-cancel").addEventListener("click", () => {
    dialog.close();
  });
  byId("token-form").addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem(KEY, inputById("token").value.trim());
    location.reload();
  });
}
