// Failures in the words of the page, and not those of the API.
import { Code, ConnectError, PhysdError } from "physd";
import { inWords } from "./names";

// Such as "commands[0].teleport.position.x: must be ...", without its axis and any index.
const IN_A_COMMAND = /^commands\[\d+\]\.(?:\w+\.)*?(\w+)(?:\.[xyzw]|\[\d+\])?: (.*)$/s;
const FIELD_NAMES: Partial<Record<string, string>> = {
  tick_rate_hz: "rate",
  substeps: "number of substeps",
  linear: "velocity",
  angular: "spin",
  linear_damping: "damping",
  angular_damping: "spin damping",
  max_linear_speed: "speed limit",
  max_angular_speed: "spin limit",
};

export const READ_ONLY = "This token is read-only, so the page can watch but not change anything.";

export function ownedBy(owner: string): string {
  return `This world is owned by "${owner}". Only its owner can edit, pause or reset it.`;
}

export function isUnreachable(error: unknown): boolean {
  return error instanceof ConnectError && error.code === Code.Unavailable;
}

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

function aboutField(field: string, problem: string): string {
  const name = FIELD_NAMES[field] ?? inWords(field);
  // Bounds that are only those of a number's type say nothing to someone who typed 2.5 or -1.
  const text = problem
    .replace(" from -2147483648 to 2147483647", "")
    .replace(/from 0 to 1e\+18(?=, but is -)/, "at least 0");
  if (field === "id") return sentence(text);
  return sentence(
    /^(must|is|can|may|needs|has)/.test(text) ? `the ${name} ${text}` : `${name}: ${text}`,
  );
}

export function explain(error: unknown): string {
  const { code, rawMessage } = ConnectError.from(error);
  const { reason = "", info = {} } = error instanceof PhysdError ? error : {};
  if (reason === "FENCED") return ownedBy(info.owner);
  if (reason === "WORLD_NOT_FOUND") return "This world no longer exists.";
  if (reason === "WRONG_EPOCH") return "The world has started again since then.";
  // The daemon's own refusals name a reason, such as DRAINING.
  if (reason === "UNAVAILABLE")
    return "The daemon cannot be reached. Check that physd serve is still running.";
  if (code === Code.Unauthenticated)
    return "The daemon needs a token that it accepts. Press Token.";
  if (code === Code.PermissionDenied && rawMessage.includes("read-only")) return READ_ONLY;
  if (code === Code.PermissionDenied) return sentence(rawMessage.replace(/^\w+: /, ""));
  const [, field, problem] = IN_A_COMMAND.exec(rawMessage) ?? [];
  // A path into a scene stays, since it is the path in the user's file.
  return field ? aboutField(field, problem) : rawMessage.replace(/^scene\./, "");
}
