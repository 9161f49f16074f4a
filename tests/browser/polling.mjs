// Waits for a condition. It has no side effects, so the game's tests use it too.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** Makes a function that tries until its `check` gives something truthy, and returns that. */
export function poller(patienceMs, intervalMs) {
  return async (check, what = check) => {
    const deadline = Date.now() + patienceMs;
    for (;;) {
      const result = await check();
      if (result) return result;
      assert.ok(Date.now() < deadline, `timed out waiting for ${what}`);
      await sleep(intervalMs);
    }
  };
}
