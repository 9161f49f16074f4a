import type { Body, BodyInit, BodyType, Collider, ColliderInit, Vector3 } from "physd";
import { Euler, MathUtils, Quaternion } from "three";
import { byId, element, setText } from "../dom";
import type { ShownBody } from "../model/replica";
import type { Session } from "../model/session";
import { poll } from "../polling";
import { choiceField, numberField, switchField, textField, vectorField } from "./fields";
import type { Axis, Field } from "./fields";

const VELOCITY_INTERVAL_MS = 200;
const MAX_LISTED_COLLIDERS = 500;
const TYPES: [BodyType, string][] = [
  ["BODY_TYPE_DYNAMIC", "dynamic"],
  ["BODY_TYPE_KINEMATIC", "kinematic"],
  ["BODY_TYPE_STATIC", "static"],
];

function toDegrees(rotation: Quaternion): Vector3 {
  const { x, y, z } = new Euler().setFromQuaternion(rotation, "YXZ");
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
  const kind = Object.keys(shape ?? {})
    .join()
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return name ? `${name} (${kind})` : `${kind} ${id}`;
}

/** Shows and edits the selected body. In the past it only shows. */
export class Inspector {
  readonly #form = byId("inspector") as HTMLFieldSetElement;
  #fields: Field[] = [];
  /** What the fields were made for. */
  #subject: string | undefined;
  #colliderId = 0;
  /** The stream leaves velocities out, so they are asked for. */
  #fetched: Body | undefined;

  constructor(private readonly session: Session) {
    poll(VELOCITY_INTERVAL_MS, session.stop, async () => {
      const body = this.#body;
      if (body && !body.isStatic) this.#fetched = await session.world.body(body.definition.id);
    });
  }

  get #body(): ShownBody | undefined {
    return this.session.timeline?.replica.bodies.get(this.session.selected ?? 0);
  }

  update(): void {
    const { timeline, planar } = this.session;
    const body = this.#body;
    const id = body?.definition.id;
    const all = body && timeline ? [...timeline.replica.colliders.values()] : [];
    const colliders = all.filter(({ bodyId }) => bodyId === id).slice(0, MAX_LISTED_COLLIDERS);
    const subject = JSON.stringify([id, body?.definition.type, planar, colliders.map(describe)]);
    if (subject !== this.#subject) this.#makeFields(body, colliders);
    this.#subject = subject;
    this.#form.disabled = !timeline?.live;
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
    const now = (): Body | undefined => this.#body?.definition;
    const moving = (): Body | undefined =>
      session.timeline?.live && this.#fetched?.id === id ? this.#fetched : undefined;
    const change = (fields: BodyInit): Promise<boolean> =>
      session.apply({ updateBody: { id, ...fields } });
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
        () => this.#body?.position,
        (position) => session.apply({ teleport: { id, position } }),
      ),
      vectorField(
        "Rotation (°)",
        angular,
        () => this.#body && toDegrees(this.#body.rotation),
        (angles) => session.apply({ teleport: { id, rotation: fromDegrees(angles) } }),
      ),
    ];
    const ofMovers = [
      vectorField(
        "Velocity",
        linear,
        () => moving()?.linearVelocity,
        (value) => session.apply({ setVelocity: { id, linear: value } }),
      ),
      vectorField(
        "Spin (rad/s)",
        angular,
        () => moving()?.angularVelocity,
        (value) => session.apply({ setVelocity: { id, angular: value } }),
      ),
    ];
    const ofDynamic = [
      numberField(
        "Mass (kg)",
        () => (moving() ?? now())?.massProperties?.mass,
        (mass) => change({ mass }),
      ),
      number("Gravity scale", "gravityScale"),
      number("Damping", "linearDamping"),
      number("Spin damping", "angularDamping"),
    ];
    return [
      ...ofAll,
      ...(type === "BODY_TYPE_STATIC" ? [] : ofMovers),
      ...(type === "BODY_TYPE_DYNAMIC" ? ofDynamic : []),
      switchField(
        "Disabled",
        () => now()?.disabled ?? false,
        (disabled) => change({ disabled }),
      ),
    ];
  }

  #colliderFields(colliders: Collider[]): Field[] {
    const { session } = this;
    if (!colliders.some(({ id }) => id === this.#colliderId)) this.#colliderId = colliders[0].id;
    const now = (): Collider | undefined =>
      session.timeline?.replica.colliders.get(this.#colliderId);
    const change = (fields: ColliderInit): Promise<boolean> =>
      session.apply({ updateCollider: { id: this.#colliderId, ...fields } });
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
        () => String(this.#colliderId),
        (id) => (this.#colliderId = Number(id)),
      ),
      number("Friction", "friction"),
      number("Restitution", "restitution"),
      number("Density", "density"),
      switchField(
        "Sensor",
        () => now()?.sensor ?? false,
        (sensor) => change({ sensor }),
      ),
    ];
  }
}
