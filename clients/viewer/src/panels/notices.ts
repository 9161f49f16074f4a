import { ConnectError } from "physd";
import { byId, element } from "../dom";

const MAX_NOTICES = 4;
const MAX_LINES = 50;

/** Shows a message until it is dismissed, or replaced by another of the same title. */
export function notify(
  kind: "warning" | "error",
  title: string,
  lines: string[],
  action?: HTMLButtonElement,
): void {
  const dismiss = element("button", { type: "button" }, "Dismiss");
  const shown = lines.slice(0, MAX_LINES);
  if (lines.length > MAX_LINES) shown.push(`And ${lines.length - MAX_LINES} more.`);
  const notice = element(
    "div",
    { className: `notice ${kind}`, role: "alert" },
    element("div", { className: "heading" }, element("h2", {}, title), dismiss),
    ...shown.map((line) => element("p", {}, line)),
    action ?? "",
  );
  const remove = notice.remove.bind(notice);
  dismiss.addEventListener("click", remove);
  action?.addEventListener("click", remove);
  const list = byId("notices");
  const others = [...list.children].filter(
    (other) => other.querySelector("h2")?.textContent !== title,
  );
  list.replaceChildren(...others.slice(1 - MAX_NOTICES), notice);
}

export function reportError(error: unknown): void {
  notify("error", "That did not work", [ConnectError.from(error).rawMessage]);
}
