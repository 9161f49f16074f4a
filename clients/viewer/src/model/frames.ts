import type { Frame } from "physd";

/** Whether a frame holds the whole world, and so replaces all that the earlier ones said. */
export const isWhole = ({ whole }: Frame): boolean => whole !== "WHOLE_REASON_UNSPECIFIED";
