// The inspector's rows for a collider that is water or a field.
import type { Collider, ColliderInit, Vector3 } from "physd";
import { numberField, shownIf, vectorField, type Axis, type Field } from "./fields";

/** Changes the collider, given the collider as the daemon now has it. */
export type Amend = (make: (present: Collider | undefined) => ColliderInit) => unknown;

const ZERO = { x: 0, y: 0, z: 0 };

/** Each row is hidden unless the collider has its part. */
export function mediumFields(axes: Axis[], now: () => Collider | undefined, amend: Amend): Field[] {
  const number = (
    label: string,
    read: (collider?: Collider) => number | undefined,
    make: (value: number) => ColliderInit,
  ): Field =>
    numberField(
      label,
      () => read(now()),
      (value) => amend(() => make(value)),
    );
  const vector = (
    label: string,
    read: (collider?: Collider) => Vector3 | undefined,
    make: (value: Vector3) => ColliderInit,
  ): Field =>
    vectorField(
      label,
      axes,
      () => read(now()) ?? ZERO,
      (typed) => amend((present) => make({ ...ZERO, ...read(present), ...typed })),
    );
  const ofWater = [
    number(
      "Water density",
      (c) => c?.water?.density,
      (density) => ({ water: { density } }),
    ),
    vector(
      "Current",
      (c) => c?.water?.current,
      (current) => ({ water: { current } }),
    ),
  ];
  const ofField = [
    vector(
      "Acceleration",
      (c) => c?.field?.acceleration,
      (acceleration) => ({ field: { acceleration } }),
    ),
    number(
      "Inwards",
      (c) => c?.field?.radialAcceleration,
      (radialAcceleration) => ({ field: { radialAcceleration } }),
    ),
  ];
  const wind = vector(
    "Wind",
    (c) => c?.field?.air?.wind,
    (wind) => ({ field: { air: { wind } } }),
  );
  return [
    ...ofWater.map((field) => shownIf(() => now()?.water, field)),
    ...ofField.map((field) => shownIf(() => now()?.field, field)),
    shownIf(() => now()?.field?.air, wind),
  ];
}
