// Joins a room, and draws a picture whenever the browser wants one.
import { Goals } from "./goals.js";
import { Hud, TEAM_NAMES } from "./hud.js";
import { Keyboard } from "./keyboard.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { View } from "./view/view.js";

const link = new Link(`${location.origin.replace("http", "ws")}/play${location.search}`);
const hud = new Hud(link);
const keyboard = new Keyboard();
let ended = false;

function end(reason: string): void {
  ended = true;
  link.close();
  hud.say(reason);
}

link.onClose = (reason): void => {
  end(reason || "No connection. Reload to join.");
};
addEventListener("error", ({ message }) => {
  end(message);
});

/** A script that imports this module can look at what is drawn. */
export const view = new View(document.getElementById("view") as HTMLCanvasElement);

const goals = new Goals(
  (team) => {
    view.celebrate(team);
    hud.announce(`${TEAM_NAMES[team]} scores!`);
  },
  () => {
    view.stopCelebrating();
    hud.announce("No goal");
  },
);

function draw(player: Player, started: boolean): void {
  if (ended) return;
  const result = player.advance(keyboard.controls);
  if (result.inputTick) keyboard.forgetTaps();
  if (result.started) {
    if (!started) hud.say("");
    view.draw(player.predictor, player.car, keyboard.watchesBall);
    goals.follow(result.events);
    hud.showPrediction(result, player.stamina.fuel);
  }
  requestAnimationFrame(draw.bind(undefined, player, result.started));
}

const car = await new Promise<number>((seated) => {
  link.onStatus = (status): void => {
    hud.showStatus(status);
    seated(status.car);
  };
});
draw(await Player.join(link, car), false);
