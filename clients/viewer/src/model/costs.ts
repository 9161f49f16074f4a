// Where a world's time goes, from the totals in two readings of its status.
import type { Profile, WorldStatus } from "physd";

export interface CostPart {
  label: string;
  color: string;
  seconds: (profile: Profile) => number;
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

const TIMED_PHASES: CostPart[] = [
  { label: "Broad", color: "#7fd1c7", seconds: (p) => p.broadPhaseSeconds },
  { label: "Mechanics", color: "#d9e36b", seconds: (p) => p.characterSeconds },
  { label: "Narrow", color: "#5aa9f0", seconds: (p) => p.narrowPhaseSeconds },
  { label: "Prepare", color: "#b292f5", seconds: (p) => p.prepareSeconds },
  { label: "Solve", color: "#f08a5d", seconds: (p) => p.solveSeconds },
  { label: "Write back", color: "#ffc15e", seconds: (p) => p.writeBackSeconds },
  { label: "Sweep", color: "#ee6f8f", seconds: (p) => p.sweepSeconds },
  { label: "Events", color: "#62d394", seconds: (p) => p.eventSeconds },
  { label: "Sleep", color: "#8f9aab", seconds: (p) => p.sleepSeconds },
];

/** Together they are a whole step. */
export const STEP_PHASES: CostPart[] = [
  ...TIMED_PHASES,
  {
    label: "Other",
    color: "#566070",
    seconds: (p) => p.stepSeconds - sum(TIMED_PHASES.map(({ seconds }) => seconds(p))),
  },
];

/** With the steps, they are all of a world's time. */
export const OTHER_WORK: CostPart[] = [
  { label: "Edits", color: "#b98a5e", seconds: (p) => p.editSeconds },
  { label: "Queries", color: "#e263e0", seconds: (p) => p.querySeconds },
  { label: "Publishing", color: "#e6e9ef", seconds: (p) => p.publishSeconds },
  { label: "Storing", color: "#4a63e7", seconds: (p) => p.storeSeconds },
];

export const COST_PARTS = [...STEP_PHASES, ...OTHER_WORK];

// The page's own calls cost a paused world less than this share of its time.
const NEGLIGIBLE_LOAD = 0.01;

/**
 * The seconds that each of COST_PARTS took for a tick, between two readings that were `periods`
 * tick periods apart. It is undefined if the world neither ticked nor did other work.
 */
export function costsPerTick(
  earlier: WorldStatus | undefined,
  later: WorldStatus,
  periods: number,
): number[] | undefined {
  const { profile } = later;
  if (!profile) return undefined;
  // The totals start again when the world does.
  const before =
    earlier?.profile && earlier.profile.steps <= profile.steps ? earlier.profile : undefined;
  const spent = COST_PARTS.map(({ seconds }) =>
    Math.max(0, seconds(profile) - (before ? seconds(before) : 0)),
  );
  // A world that is asleep counts its ticks, but takes no steps.
  const counted = before && earlier?.epoch === later.epoch ? later.tick - earlier.tick : 0;
  const ticks = Math.max(counted, profile.steps - (before?.steps ?? 0));
  if (ticks > 0) return spent.map((seconds) => seconds / ticks);
  const load = (sum(spent) / periods) * (later.settings?.tickRateHz ?? 0);
  return before && load > NEGLIGIBLE_LOAD ? spent.map((seconds) => seconds / periods) : undefined;
}
