// Wires the page together: one stage, and a session with its panels for the chosen world.
import { connect } from "physd";
import { byId } from "./dom";
import { chosenAlone, onFilesChosen } from "./files/choose";
import { offerExamples } from "./files/examples";
import { openAll } from "./files/open";
import { Driver } from "./input/driver";
import { Pinball } from "./input/pinball";
import { Pointer } from "./input/pointer";
import { Connection } from "./model/connection";
import { Session } from "./model/session";
import { Banner } from "./panels/banner";
import { bodyList } from "./panels/body-list";
import { makeColorKey } from "./panels/color-key";
import { showConnection } from "./panels/connection-status";
import { CostChart } from "./panels/cost-chart";
import { Dashboard } from "./panels/dashboard";
import { EventLog } from "./panels/event-log";
import { Inspector } from "./panels/inspector";
import { JointPanels } from "./panels/joint-panels";
import { notify, report } from "./panels/notices";
import { setUpTabs } from "./panels/tabs";
import { offerToken, storedToken } from "./panels/token";
import { Transport } from "./panels/transport";
import { UndoButtons } from "./panels/undo";
import { chosenWorld, WorldList } from "./panels/world-list";
import { WorldPanel } from "./panels/world-panel";
import { sleep } from "./polling";
import { Overlays } from "./render/overlays";
import { Stage } from "./render/stage";
import { WorldView } from "./render/world-view";

const PANEL_INTERVAL_MS = 100;
// A new world waits this long at most to be drawn before it starts.
const FIRST_PICTURE_MS = 3000;

interface Opened {
  session: Session;
  view: WorldView;
  driver: Driver;
  close: () => void;
}

function makeStage(): Stage {
  try {
    return new Stage(byId("view") as HTMLCanvasElement);
  } catch (error) {
    const content = ["This browser does not offer it, or has it switched off."];
    notify({ kind: "error", topic: "world", title: "The viewer needs WebGL 2", content });
    throw error;
  }
}

const client = connect(new URL(".", location.href).href, { token: storedToken() });
const stage = makeStage();
const overlays = new Overlays(stage);
const connection = new Connection(client, storedToken() !== undefined);
let opened: Opened | undefined;

function open(name: string): Opened {
  const stop = new AbortController();
  const session = new Session(connection, name, stop.signal, report);
  const view = new WorldView(session, stage, overlays);
  new Pointer(session, stage, view);
  // A key goes to the first that takes it: the pinball table, the driver, and then the transport.
  new Pinball(session);
  const driver = new Driver(session, stage);
  new CostChart(session);
  const panels = [
    new Banner(session),
    new WorldPanel(session),
    new UndoButtons(session),
    new Transport(session),
    new Inspector(session),
    new EventLog(session),
    bodyList(session),
    new JointPanels(session),
    new Dashboard(session),
  ];
  const updatePanels = (): void => {
    for (const panel of panels) panel.update();
  };
  updatePanels();
  const timer = setInterval(updatePanels, PANEL_INTERVAL_MS);
  const close = (): void => {
    clearInterval(timer);
    stop.abort();
  };
  return { session, view, driver, close };
}

function openChosen(): void {
  const name = chosenWorld();
  if (name === opened?.session.world.name) return;
  opened?.close();
  document.body.classList.toggle("has-world", name !== "");
  document.title = name ? `${name} · physd` : "physd";
  opened = name ? open(name) : undefined;
}

async function showNewWorld(name: string): Promise<void> {
  location.hash = name;
  openChosen();
  await connection.refresh();
  const deadline = performance.now() + FIRST_PICTURE_MS;
  while (!opened?.view.meshes && performance.now() < deadline) await sleep(20);
}

function draw(): void {
  requestAnimationFrame(draw);
  opened?.session.advance();
  opened?.driver.update();
  opened?.view.update();
  stage.render();
}

// A control that kept the focus after a click would take Space and the arrows for itself.
window.addEventListener("click", ({ detail }) => {
  const clickable = "button:focus, [type=checkbox]:focus, [type=range]:focus";
  if (detail > 0) setTimeout(() => document.querySelector<HTMLElement>(clickable)?.blur());
});
window.addEventListener("hashchange", openChosen);
new WorldList(connection);
showConnection(connection);
offerToken(connection);
setUpTabs();
makeColorKey();
onFilesChosen((chosen) => void openAll(client, showNewWorld, chosen));
offerExamples((file) => void openAll(client, showNewWorld, Promise.resolve([chosenAlone(file)])));
openChosen();
draw();
