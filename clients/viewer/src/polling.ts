export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export async function whileHidden(): Promise<void> {
  while (document.hidden) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { once: true });
    });
  }
}

/** Repeats a task, one at a time, while the tab is visible. */
export function poll(milliseconds: number, stop: AbortSignal, task: () => Promise<void>): void {
  void (async (): Promise<void> => {
    while (!stop.aborted) {
      // The next round tries again, and the list of worlds reports a daemon that is down.
      await task().catch(() => undefined);
      await sleep(milliseconds);
      await whileHidden();
    }
  })();
}
