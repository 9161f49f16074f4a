// Works out the commands that take an edit back.
import type { Body, CommandInit } from "physd";
import { inWords } from "./names";
import type { Session } from "./session";

type Fields = Record<string, unknown>;

export interface Inverse {
  /** Such as "the mass of crate". */
  subject: string;
  commands: CommandInit[];
}

// An update replaces vectors and lists whole, and other messages field by field.
function isNested(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  return !["x", "y", "z"].some((axis) => axis in value);
}

/** What the fields of `update` were, and the paths of those that had their defaults. */
function formerValues(update: Fields, before: Fields | undefined): [Fields, string[]] {
  const values: Fields = {};
  const unset: string[] = [];
  for (const [key, value] of Object.entries(update)) {
    const old = before?.[key];
    if (isNested(value) && isNested(old)) {
      const [inner, paths] = formerValues(value, old);
      values[key] = inner;
      unset.push(...paths.map((path) => `${key}.${path}`));
    } else if (old === undefined || old === Infinity) {
      unset.push(key);
    } else {
      values[key] = old;
    }
  }
  return [values, unset];
}

function changedField(update: Fields): string {
  const [key, value] = Object.entries(update).find(([name]) => name !== "id") ?? ["", undefined];
  return isNested(value) ? changedField(value) : inWords(key);
}

function undoUpdate(
  kind: keyof CommandInit,
  update: object,
  before: object | undefined,
): CommandInit {
  const [values, paths] = formerValues(update as Fields, before as Fields | undefined);
  return { [kind]: values, restoreDefaults: { paths } };
}

function undoForBody(
  { updateBody, teleport, setVelocity }: CommandInit,
  body: Body,
): CommandInit[] {
  const velocity = { id: body.id, linear: body.linearVelocity, angular: body.angularVelocity };
  if (teleport) return [undoUpdate("teleport", teleport, body)];
  if (setVelocity) return [undoUpdate("setVelocity", setVelocity, velocity)];
  const update = undoUpdate("updateBody", updateBody ?? {}, body);
  // A body that is disabled or made static loses its velocity.
  const stops = updateBody?.disabled === true || updateBody?.type === "BODY_TYPE_STATIC";
  return stops ? [update, { setVelocity: velocity }] : [update];
}

/** Reads from the daemon what a field's command is about to change. */
export async function inverseOf(command: CommandInit, session: Session): Promise<Inverse> {
  const { world, mirror, names } = session;
  const { updateSettings, updateCollider, updateBody, teleport, setVelocity } = command;
  if (updateSettings) {
    const { settings } = await world.status();
    // A change of the substeps drops the schedule of iterations.
    const changed = {
      ...updateSettings,
      ...(updateSettings.substeps && { velocityIterations: [] }),
    };
    const commands = [undoUpdate("updateSettings", changed, settings)];
    return { subject: `the ${changedField(updateSettings)}`, commands };
  }
  const update = updateCollider ?? updateBody ?? teleport ?? setVelocity ?? {};
  const id = Number(update.id);
  const body = await world.body(updateCollider ? (mirror?.colliders.get(id)?.bodyId ?? 0) : id);
  const field = setVelocity ? "velocity" : changedField(update);
  const collider = body.colliders.find((each) => each.id === id);
  return {
    subject: `the ${field === "disabled" ? "state" : field} of ${names.body(body.id)}`,
    commands: updateCollider
      ? [undoUpdate("updateCollider", updateCollider, collider)]
      : undoForBody(command, body),
  };
}
