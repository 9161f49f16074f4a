// What calls, mirrors and sessions share in trying again.

/** The daemon remembers a request id for 30 seconds, so a batch is safe to repeat for this long. */
export const RESEND_WINDOW_MS = 25_000;
/** A stream has a heartbeat at least every ten seconds, so after this long it is dead. */
export const SILENCE_LIMIT_MS = 25_000;

const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 500;

/** The wait after so many failures in a row. There is none after the first. */
export function backoffMs(failures: number): number {
  if (failures <= 1) return 0;
  const delay = Math.min(FIRST_DELAY_MS * 2 ** (failures - 2), LONGEST_DELAY_MS);
  return delay * (0.5 + Math.random() / 2);
}

export function backOff(failures: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, backoffMs(failures)));
}

/** Makes ids from a prefix of 52 random bits and a counter. */
export function requestIds(): () => string {
  const prefix = Math.floor(Math.random() * 2 ** 52).toString(36);
  let count = 0;
  return () => `${prefix}.${(++count).toString(36)}`;
}
