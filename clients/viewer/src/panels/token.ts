import { byId, inputById } from "../dom";

const KEY = "physd-token";

export function storedToken(): string | undefined {
  return sessionStorage.getItem(KEY) ?? undefined;
}

/** Asks for a token, and starts the page again with it. */
export function askForToken(): void {
  const dialog = byId("token-dialog") as HTMLDialogElement;
  if (dialog.open) return;
  if (storedToken()) byId("token-note").textContent = "The daemon refused that token.";
  byId("token-form").onsubmit = (event): void => {
    event.preventDefault();
    sessionStorage.setItem(KEY, inputById("token").value.trim());
    location.reload();
  };
  dialog.showModal();
}
