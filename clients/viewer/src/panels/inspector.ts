import type { Body, BodyInit, BodyType, Collider, ColliderInit, CommandInit, Vector3 } from "physd";
import { Euler, MathUtils, Quaternion } from "three";
import { byId, element, setText } from "../dom";
import { kindOfShape } from "../model/names";
import type { ShownBody } from "../model/replica";
import type { Session } from "../model/session";
import { toQuaternion } from "../vectors";
import { choiceField, hasEdit, limitField, numberField, shownIf } from "./fields";
import { switchField, textField, vectorField, type Axis, type Field } from "./fields";
import { mediumFields, type Amend } from "./medium-fields";
import { bodyReadouts, colliderReadouts } from "./readouts";

const MAX_LISTED_COLLIDERS = 500;
const TYPES: [BodyType, string][] = [
  ["BODY_TYPE_DYNAMIC", "dynamic"],
  ["BODY_TYPE_KINEMATIC", "kinematic"],
  ["BODY_TYPE_STATIC", "static"],
];

function toDegrees(rotation: Body["rotation"]): Vector3 {
  const turn = toQuaternion(rotation);
  const { x, y, z } = new Euler().setFromQuaternion(turn, "YXZ");
  return { x: MathUtils.radToDeg(x), y: MathUtils.radToDeg(y), z: MathUtils.radToDeg(z) };
}

function fromDegrees(angles: Vector3): BodyInit["rotation"] {
  const radians = [angles.x, angles.y, angles.z].map((angle) => MathUtils.degToRad(angle));
  const { x, y, z, w } = new Quaternion().setFromEuler(
    new Euler(radians[0], radians[1], radians[2], "YXZ"),
  );
  return { x, y, z, w };
}

function describe({ id, name, shape }: Collider): string {
  const kind = kindOfShape({ shape });
  return name?.trim() ? `${name} (${kind})` : `${kind} ${id}`;
}

/**
 * Shows and edits the selected body. In the past it only shows. A field reads and writes the body
 * that it was made for, whatever is selected by the time that its edit is applied.
 */
export class Inspector {
  readonly #form = byId("inspector") as HTMLFieldSetElement;
  #fields: Field[] = [];
  /** What the fields were made for. */
  #subject: { id?: number; layout?: string } = {};
  /** The collider that was last chosen from a list. */
  #colliderId = 0;

  constructor(private readonly session: Session) {
    const toggleFollowing = (): void => {
      session.followed = session.followed === undefined ? session.selected : undefined;
    };
    byId("follow").addEventListener("click", toggleFollowing, { signal: session.stop });
    session.stop.addEventListener("abort", () => {
      this.#form.replaceChildren();
    });
  }

  get #body(): ShownBody | undefined {
    return this.session.timeline?.replica.bodies.get(this.session.selected ?? 0);
  }

  update(): void {
    const { timeline, planar, editable, followed } = this.session;
    const body = this.#body;
    const id = body?.definition.id;
    const all = body && timeline ? [...timeline.replica.colliders.values()] : [];
    const colliders = all.filter(({ bodyId }) => bodyId === id).slice(0, MAX_LISTED_COLLIDERS);
    const listed = colliders.map((collider) => [collider.id, describe(collider)]);
    const layout = JSON.stringify([body?.definition.type, planar, listed]);
    // Another client's change to this body does not take a field away while it is typed in.
    if (id !== this.#subject.id || (layout !== this.#subject.layout && !hasEdit(this.#form))) {
      this.#makeFields(body, colliders);
      this.#subject = { id, layout };
    }
    this.#form.disabled = !editable || !timeline?.live;
    byId("follow").hidden = !body;
    byId("follow").ariaPressed = String(followed !== undefined);
    byId("no-body").hidden = body !== undefined;
    setText(
      byId("body-state"),
      body ? `id ${body.definition.id}${body.sleeping ? " · asleep" : ""}` : "",
    );
    for (const field of this.#fields) field.refresh();
  }

  #makeFields(body: ShownBody | undefined, colliders: Collider[]): void {
    const ofBody = body ? this.#bodyFields(body.definition) : [];
    const ofCollider = colliders.length > 0 ? this.#colliderFields(colliders) : [];
    this.#fields = [...ofBody, ...ofCollider];
    this.#form.replaceChildren(...ofBody.map(({ row }) => row));
    if (ofCollider.length === 0) return;
    this.#form.append(element("div", { id: "colliders" }, ...ofCollider.map(({ row }) => row)));
  }

  #bodyFields({ id, type }: Body): Field[] {
    const { session } = this;
    const shown = (): ShownBody | undefined => session.timeline?.replica.bodies.get(id);
    const now = (): Body | undefined => shown()?.definition;
    const change = (fields: BodyInit): Promise<void> =>
      session.edits.edit(() => ({ updateBody: { id, ...fields } }));
    const amend = (make: (present: Body) => CommandInit): Promise<void> =>
      session.edits.edit(async (world) => make(await world.body(id)));
    const linear: Axis[] = session.planar ? ["x", "y"] : ["x", "y", "z"];
    const angular: Axis[] = session.planar ? ["z"] : linear;
    const number = (
      label: string,
      key: "gravityScale" | "linearDamping" | "angularDamping",
    ): Field =>
      numberField(
        label,
        () => now()?.[key],
        (value) => change({ [key]: value }),
      );
    const limit = (label: string, key: "maxLinearSpeed" | "maxAngularSpeed"): Field =>
      limitField(
        label,
        () => now()?.[key],
        (value) =>
          session.edits.edit(() => ({ updateBody: { id, [key]: value }, restoreDefaults: key })),
      );
    const characterMass = numberField(
      "Mass (kg)",
      () => now()?.character?.mass,
      (mass) => change({ character: { mass } }),
    );
    const ofAll = [
      textField(
        "Name",
        () => now()?.name ?? "",
        (name) => change({ name }),
      ),
      choiceField(
        "Type",
        TYPES,
        () => now()?.type ?? "",
        (value) => change({ type: value as BodyType }),
      ),
      vectorField(
        "Position",
        linear,
        () => shown()?.position,
        (typed) =>
          amend(({ position }) => ({ teleport: { id, position: { ...position, ...typed } } })),
      ),
      vectorField(
        "Rotation (°)",
        angular,
        () => toDegrees(shown()?.rotation),
        (typed) =>
          amend(({ rotation }) => ({
            teleport: { id, rotation: fromDegrees({ ...toDegrees(rotation), ...typed }) },
          })),
      ),
    ];
    const ofMovers = [
      vectorField(
        "Velocity",
        linear,
        () => shown()?.velocity,
        (typed) =>
          amend(({ linearVelocity }) => ({
            setVelocity: { id, linear: { ...linearVelocity, ...typed } },
          })),
      ),
      vectorField(
        "Spin (rad/s)",
        angular,
        () => shown()?.spin,
        (typed) =>
          amend(({ angularVelocity }) => ({
            setVelocity: { id, angular: { ...angularVelocity, ...typed } },
          })),
      ),
    ];
    const ofDynamic = [
      numberField(
        "Mass (kg)",
        () => now()?.massProperties?.mass,
        (mass) => change({ mass }),
      ),
      number("Gravity scale", "gravityScale"),
      number("Damping", "linearDamping"),
      number("Spin damping", "angularDamping"),
      limit("Speed limit", "maxLinearSpeed"),
      limit("Spin limit", "maxAngularSpeed"),
    ];
    return [
      ...bodyReadouts(session, id),
      ...ofAll,
      ...(type === "BODY_TYPE_STATIC" ? [] : ofMovers),
      ...(type === "BODY_TYPE_DYNAMIC" ? ofDynamic : []),
      ...(type === "BODY_TYPE_KINEMATIC" ? [shownIf(() => now()?.character, characterMass)] : []),
      numberField(
        "Group",
        () => now()?.group ?? 0,
        (group) => change({ group }),
      ),
      switchField(
        "Disabled",
        () => now()?.disabled ?? false,
        (disabled) => change({ disabled }),
      ),
    ];
  }

  #colliderFields(colliders: Collider[]): Field[] {
    const { session } = this;
    let chosen = (colliders.find(({ id }) => id === this.#colliderId) ?? colliders[0]).id;
    const now = (): Collider | undefined => session.timeline?.replica.colliders.get(chosen);
    const change = (fields: ColliderInit): Promise<void> => {
      const updateCollider = { id: chosen, ...fields };
      return session.edits.edit(() => ({ updateCollider }));
    };
    const amend: Amend = (make) => {
      const id = chosen;
      return session.edits.edit(async (world) => {
        const body = await world.body(colliders[0].bodyId);
        return { updateCollider: { id, ...make(body.colliders.find((each) => each.id === id)) } };
      });
    };
    const number = (label: string, key: "friction" | "restitution" | "density"): Field =>
      numberField(
        label,
        () => now()?.[key],
        (value) => change({ [key]: value }),
      );
    const choices = colliders.map((collider): [string, string] => [
      String(collider.id),
      describe(collider),
    ]);
    return [
      choiceField(
        "Collider",
        choices,
        () => String(chosen),
        (id) => (chosen = this.#colliderId = Number(id)),
      ),
      number("Friction", "friction"),
      number("Restitution", "restitution"),
      number("Density", "density"),
      switchField(
        "Sensor",
        () => now()?.sensor ?? false,
        (sensor) => change({ sensor }),
      ),
      ...mediumFields(session.planar ? ["x", "y"] : ["x", "y", "z"], now, amend),
      ...colliderReadouts(now),
    ];
  }
}
