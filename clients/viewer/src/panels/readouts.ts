// The inspector's rows that only show: the states of a body's components, and lists.
import type { ApplyForce, CharacterState, Collider, Vector3, WheelState } from "physd";
import { counted } from "../dom";
import type { ShownBody } from "../model/replica";
import type { Session } from "../model/session";
import { gearName } from "../model/states";
import { readout, type Field } from "./fields";
import { formatNumber } from "./numbers";

const MAX_LINES = 16;

const short = (value: number | undefined): string => formatNumber(value, 2);
const isZero = (vector: Vector3 | undefined): boolean => !vector?.x && !vector?.y && !vector?.z;
const triple = ({ x, y, z }: Vector3 = { x: 0, y: 0, z: 0 }): string =>
  `(${[x, y, z].map(short).join(", ")})`;
const words = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(", ");

function lines<Item>(items: Item[] = [], describe: (item: Item, index: number) => string): string {
  const more = items.length > MAX_LINES ? [`and ${items.length - MAX_LINES} more`] : [];
  return [...items.slice(0, MAX_LINES).map(describe), ...more].join("\n");
}

/** The name of the material that it stands on, or else of the body. */
function groundOf(session: Session, state: WheelState | CharacterState): string {
  const { groundBody, groundCollider, groundMaterial } = state;
  if (groundMaterial === undefined) return session.nameOf(groundBody);
  const collider = session.timeline?.replica.colliders.get(groundCollider);
  const name = collider?.materials.at(groundMaterial)?.name ?? "";
  return name === "" ? `material ${groundMaterial}` : name;
}

function describeWheel(session: Session, wheel: WheelState, index: number): string {
  const spin = `${formatNumber(wheel.spin, 1)} rad/s`;
  if (wheel.groundBody === 0) return `${index}: in the air, ${spin}`;
  const slip = `slip ${Math.round(100 * wheel.slipRatio)}%`;
  const load = `load ${Math.round(wheel.load)}`;
  return `${index}: ${words(groundOf(session, wheel), spin, slip, load, `up ${short(wheel.compression)}`)}`;
}

function describeCharacter(session: Session, state: CharacterState): string {
  return words(
    state.grounded && `on ${groundOf(session, state)}`,
    state.swimming ? "swimming" : !state.grounded && "in the air",
    state.crouching && "crouching",
    !isZero(state.knockback) && `knocked back at ${triple(state.knockback)}`,
    state.crushingBody !== 0 && `crushed by ${session.nameOf(state.crushingBody)}`,
  );
}

function describeForce({ slot, force, torque, point, local, ticks }: ApplyForce): string {
  return `${slot}: ${words(
    !isZero(force) && triple(force) + (point ? ` at ${triple(point)}` : ""),
    !isZero(torque) && `torque ${triple(torque)}`,
    local && "local",
    ticks ? `for ${counted(ticks, "tick")}` : "lasting",
  )}`;
}

/** The other bodies that it touches at the moment that is shown. */
function touchedBy({ timeline }: Session, { definition: { id }, states }: ShownBody): number[] {
  const others = new Set(states.characterState?.contacts.map(({ body }) => body));
  for (const { start } of timeline?.replica.touches.values() ?? []) {
    if (start.bodyA === id) others.add(start.bodyB);
    else if (start.bodyB === id) others.add(start.bodyA);
  }
  return [...others];
}

/** Each row is hidden while the body has nothing to show in it. */
export function bodyReadouts(session: Session, id: number): Field[] {
  const row = (label: string, read: (body: ShownBody) => string | false | undefined): Field =>
    readout(label, () => {
      const body = session.timeline?.replica.bodies.get(id);
      return words(body && read(body));
    });
  const name = (other: number): string => session.nameOf(other);
  // It is always one line, or each bounce would move the fields under the pointer.
  const touching = row(
    "Touching",
    (body) => lines(touchedBy(session, body), name).replaceAll("\n", ", ") || "nothing",
  );
  touching.row.classList.add("one-line");
  return [
    row("Speed", ({ definition, velocity }) => definition.vehicle && short(velocity.length())),
    row(
      "Gear",
      ({ states: { vehicleState: state } }) =>
        state && `${gearName(state.gear)}, at ${Math.round(state.engineRpm)} rpm`,
    ),
    row("Wheels", ({ states }) =>
      lines(states.vehicleState?.wheels, (wheel, index) => describeWheel(session, wheel, index)),
    ),
    row(
      "Character",
      ({ states: { characterState: state } }) => state && describeCharacter(session, state),
    ),
    touching,
    row(
      "Attached to",
      ({ definition: { attachment }, states }) =>
        attachment &&
        `${name(attachment.parent ?? 0)}, at ${triple(states.attachmentState?.offset?.position)}`,
    ),
    row(
      "Under water",
      ({ states: { submersion } }) =>
        submersion && `${Math.round(100 * submersion.share)}%, down to ${short(submersion.depth)}`,
    ),
    row("Forces", ({ states }) => lines(states.forcesState?.slots, describeForce)),
    row("Ignores", ({ definition }) => lines(definition.ignoredBodies, name)),
  ];
}

export function colliderReadouts(now: () => Collider | undefined): Field[] {
  const rounding = (): string => {
    const { radius } = now()?.shape?.box ?? now()?.shape?.convexHull ?? {};
    return radius ? formatNumber(radius, 6) : "";
  };
  const materials = (): string =>
    lines(now()?.materials, ({ name, friction, restitution }, index) => {
      const collider = now();
      return `${index}: ${words(
        name,
        `friction ${short(friction ?? collider?.friction)}`,
        restitution !== undefined && `restitution ${short(restitution)}`,
      )}`;
    });
  return [readout("Rounded by", rounding), readout("Materials", materials)];
}
