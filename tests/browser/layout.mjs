import assert from "node:assert/strict";
import { viewerTest } from "./harness.mjs";
import { loneCrate } from "./scenes.mjs";

// Runs in the page. It gives the box of each control that must be usable.
function measureControls() {
  const controls = document.querySelectorAll("footer > *, #tools > *, #tabs > *, #world button");
  const visible = [...controls].filter((control) => control.offsetParent);
  return visible.map((control) => ({
    name: control.id || control.textContent.trim(),
    ...control.getBoundingClientRect().toJSON(),
  }));
}

viewerTest("every control has room, from a phone's width up", async (viewer) => {
  const { page } = viewer;
  const world = await viewer.show("a-world-whose-name-is-rather-long", loneCrate());
  await world.step(100_000);
  await viewer.sees("#tick", "tick 100000");
  for (const width of [320, 360, 699, 700, 960, 1099, 1100, 1400]) {
    await page.setViewportSize({ width, height: 540 });
    const boxes = await page.evaluate(measureControls);
    assert.ok(boxes.find(({ name }) => name === "timeline").width >= 200, `at ${width}`);
    for (const [index, a] of boxes.entries()) {
      assert.ok(a.left >= 0 && a.right <= width, `${a.name} is cut off at ${width}`);
      for (const b of boxes.slice(0, index)) {
        const apart =
          a.left >= b.right || b.left >= a.right || a.top >= b.bottom || b.top >= a.bottom;
        assert.ok(apart, `${a.name} overlaps ${b.name} at ${width}`);
      }
    }
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
  // A phone on its side.
  await page.setViewportSize({ width: 780, height: 360 });
  assert.ok((await page.locator("#events-panel").boundingBox()).height > 200);
  await page.locator("#color-key").scrollIntoViewIfNeeded();
  assert.equal((await page.locator("#view").boundingBox()).y, 0);

  await page.setViewportSize({ width: 360, height: 640 });
  await viewer.tab("Worlds");
  await viewer.sees("#worlds", "rather-long");
  await viewer.select("Bodies", "crate");
  await viewer.enter("Mass (kg)", 3);
  await viewer.sees("#undo:enabled", "Undo");
});
