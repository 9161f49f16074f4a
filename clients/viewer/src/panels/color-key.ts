import { byId, element } from "../dom";
import { BODY_KEY } from "../render/materials";
import { MARK_KEY } from "../render/overlays";

/** Fills in the key to the colours, from those that are drawn with. */
export function makeColorKey(): void {
  const rows = [...BODY_KEY, ...MARK_KEY].map(([background, meaning]) => {
    const swatch = element("i", { className: "swatch" });
    swatch.style.background = background;
    return element("li", {}, swatch, meaning);
  });
  byId("color-key").replaceChildren(...rows);
}
