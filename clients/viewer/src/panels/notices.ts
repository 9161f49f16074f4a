// Messages over the view. Each goes when it is dismissed, or when its cause has gone.
import { byId, element } from "../dom";
import { explain, isUnreachable } from "../model/explain";

const MAX_LINES = 50;

/** What a notice is about, so that all those of one cause can be taken down together. */
export type Topic = "world" | "file" | "progress" | "connection";

export interface Notice {
  kind: "progress" | "warning" | "error";
  topic: Topic;
  /** A notice replaces any other of the same title. */
  title: string;
  content: (string | Node)[];
  /** A button besides the one that closes it. */
  action?: [text: string, act: () => void];
  /** Makes the button that closes it read "Cancel". */
  cancel?: () => void;
}

const shown = (): HTMLElement[] => [...byId("notices").children] as HTMLElement[];

export function notify({ kind, topic, title, content, action, cancel }: Notice): void {
  const button = (text: string, act?: () => void): HTMLElement => {
    const onclick = (): void => {
      notice.remove();
      act?.();
    };
    return element("button", { type: "button", onclick }, text);
  };
  const lines = content.slice(0, MAX_LINES);
  if (content.length > MAX_LINES) lines.push(`And ${content.length - MAX_LINES} more.`);
  const close = button(cancel ? "Cancel" : "Dismiss", cancel);
  const notice = element(
    "div",
    { className: `notice ${kind}`, role: kind === "progress" ? "status" : "alert" },
    element("div", { className: "heading" }, element("h2", {}, title), close),
    ...lines.map((line) => element("p", {}, line)),
    action ? button(...action) : "",
  );
  Object.assign(notice.dataset, { topic, title });
  dismiss(title);
  byId("notices").append(notice);
  byId("notices").scrollTop = notice.offsetTop;
}

export function dismiss(title: string): void {
  for (const notice of shown()) if (notice.dataset.title === title) notice.remove();
}

export function dismissAll(topic: Topic): void {
  for (const notice of shown()) if (notice.dataset.topic === topic) notice.remove();
}

/** Shows a call's failure under a title, until a call of that title works. Says whether it did. */
export async function report(
  call: Promise<unknown>,
  title = "That did not work",
): Promise<boolean> {
  try {
    await call;
    dismiss(title);
    return true;
  } catch (error) {
    const topic = isUnreachable(error) ? "connection" : "world";
    notify({ kind: "error", topic, title, content: [explain(error)] });
    return false;
  }
}
