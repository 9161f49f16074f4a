// A joint's pose, limits and load in words.
import type { Joint, Limit, Vector3 } from "physd";
import { MathUtils } from "three";
import { formatNumber } from "./numbers";

/** One of the ways in which a joint can move. */
interface Freedom {
  name: string;
  angular: boolean;
  value: number | undefined;
  limit?: Limit;
}

function freedomsOf(joint: Joint): Freedom[] {
  const { revolute, prismatic, distance, spherical, wheel, sixAxis, state } = joint;
  const turn = (name: string, value?: number, limit?: Limit): Freedom => ({
    name,
    angular: true,
    value,
    limit,
  });
  const slide = (name: string, value?: number, limit?: Limit): Freedom => ({
    ...turn(name, value, limit),
    angular: false,
  });
  const { angles, position } = state ?? {};
  if (revolute) return [turn("angle", angles?.z, revolute.limit)];
  if (prismatic) return [slide("travel", position?.x, prismatic.limit)];
  if (distance) return [slide("length", state?.distance, distance.limit)];
  if (spherical) {
    const { swing, twist } = spherical;
    return [turn("swing", state?.swing, swing?.limit), turn("twist", angles?.x, twist?.limit)];
  }
  if (wheel) {
    return [
      slide("travel", position?.y, wheel.suspension?.limit),
      turn("steering", angles?.y, wheel.steering?.limit),
      turn("roll", angles?.z, wheel.spin?.limit),
    ];
  }
  if (!sixAxis) return [];
  return (["X", "Y", "Z"] as const).flatMap((letter) => {
    const axis = letter.toLowerCase() as keyof Vector3;
    const [linear, angular] = [`linear${letter}`, `angular${letter}`] as const;
    const { lockedAxes: locked } = sixAxis;
    return [
      locked?.[angular] ? [] : turn(`about ${axis}`, angles?.[axis], sixAxis[angular]?.limit),
      locked?.[linear] ? [] : slide(`along ${axis}`, position?.[axis], sixAxis[linear]?.limit),
    ].flat();
  });
}

function amount({ angular }: Freedom, value: number | undefined): string {
  if (value === undefined || !Number.isFinite(value)) return "";
  return angular ? `${formatNumber(MathUtils.radToDeg(value), 1)}°` : formatNumber(value, 3);
}

/** Of its first freedom, such as a hinge's angle. */
export function mainValue(joint: Joint): string {
  const first = freedomsOf(joint).at(0);
  return first ? amount(first, first.value) : "";
}

/** A line for each freedom, such as "angle 12°, from 0° to 90°". */
export function describeFreedoms(joint: Joint): string {
  const lines = freedomsOf(joint).map((freedom) => {
    const { name, value, limit } = freedom;
    const [now, min, max] = [value, limit?.min, limit?.max].map((each) => amount(freedom, each));
    const range = [min && `from ${min}`, max && `${min ? "to" : "up to"} ${max}`].join(" ").trim();
    return [`${name} ${now}`.trim(), range].filter(Boolean).join(", ");
  });
  return lines.join("\n");
}

/** The size of a force or a torque in newtons or newton metres, given the units per metre. */
export function describeLoad(
  kind: "force" | "torque",
  load: Vector3 | number | undefined,
  lengthUnit: number,
): string {
  if (load === undefined || load === Infinity) return "";
  const size = typeof load === "number" ? load : Math.hypot(load.x, load.y, load.z);
  const value = size / (kind === "force" ? lengthUnit : lengthUnit ** 2);
  const text = value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${value < 0.001 ? 0 : text}\u00a0${kind === "force" ? "N" : "N·m"}`;
}
