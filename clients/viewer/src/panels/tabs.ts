import { byId } from "../dom";

// As in viewer.css. A wide page always shows the list of worlds, so there that is no tab.
const WIDE = matchMedia("(min-width: 1100px)");

/** Switches between the lists. The style sheet shows the one that `data-tab` names. */
export function setUpTabs(): void {
  const tabs = [...byId("tabs").querySelectorAll("button")];
  const choose = (name: string): void => {
    byId("lists").dataset.tab = name;
    for (const tab of tabs) tab.ariaSelected = String(tab.value === name);
  };
  for (const tab of tabs) {
    tab.addEventListener("click", () => {
      choose(tab.value);
    });
  }
  WIDE.addEventListener("change", () => {
    if (WIDE.matches && byId("lists").dataset.tab === "worlds") choose("events");
  });
  choose(WIDE.matches ? "events" : "worlds");
}
