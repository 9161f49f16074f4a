// Measures what the football game sends each player. Scripted players predict as pages do, steer
// as the bots do, and send an input for every tick.
//
//   node --experimental-wasm-relaxed-simd tests/bench/football.mjs [SECONDS]
//
// Run it from the checkout's root, after scripts/game or tests/game/run has built the game.
// The flag is for Node.js 20. It allows the faster build of the engine, which six predictors need.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Bot, THINKING_TICKS } from "../../clients/examples/football/dist/server/bot.js";
import { commandsFor, Stamina } from "../../clients/examples/football/dist/shared/controls.js";
import { WATCH, writeInput } from "../../clients/examples/football/dist/shared/messages.js";
import { TICK_RATE } from "../../clients/examples/football/dist/shared/scene.js";
import { Predictor } from "../../clients/typescript/dist/embedded/index.js";
import { dial, host } from "../game/hosting.mjs";

const SECONDS = Number(process.argv[2] ?? 30);
const WARM_UP_SECONDS = 3;

class ScriptedPlayer {
  #stamina = new Stamina();
  #plans = [];
  #wanted = { throttle: 0, steer: 0, boost: false, jump: false };
  #thoughtAt = 0;
  #inputs = 0;

  async join(game, roundTripMs) {
    this.roundTripMs = roundTripMs;
    this.socket = dial(game);
    const [[response], [status]] = await Promise.all(
      ["upgrade", "message"].map((event) => once(this.socket, event)),
    );
    this.tcp = response.socket;
    this.car = JSON.parse(status).car;
    this.bot = new Bot(this.car);
    this.predictor = await Predictor.create({ player: this.car });
    this.socket.on("message", (data, isUpdate) => {
      if (!isUpdate) return;
      this.startBytes ??= data.length;
      setTimeout(() => this.predictor.receive(data), this.roundTripMs / 2);
    });
    this.#send(WATCH);
    return this;
  }

  advance() {
    const controls = this.#stamina.allow(this.#wanted);
    this.result = this.predictor.predict(commandsFor(this.car, controls));
    const { inputTick: tick, needsRestart, restartReason } = this.result;
    if (needsRestart) throw new Error(restartReason);
    if (!tick) return;
    ++this.#inputs;
    this.#stamina.spend(controls, tick);
    this.#send(writeInput({ tick, controls }));
    while (this.#plans[0]?.tick <= tick + 1) this.#wanted = this.#plans.shift().controls;
    if (tick < this.#thoughtAt + THINKING_TICKS) return;
    this.#thoughtAt = tick;
    this.#plans.push(this.bot.think(tick, this.predictor.poses, () => true));
  }

  /** The bytes are all that TCP has delivered, so they include the WebSocket's framing. */
  get totals() {
    const {
      confirmedTick: ticks,
      correctionCount: corrections,
      lateInputCount: late,
    } = this.result;
    return { ticks, bytes: this.tcp.bytesRead, inputs: this.#inputs, late, corrections };
  }

  #send(text) {
    setTimeout(() => this.socket.send(text), this.roundTripMs / 2);
  }
}

async function play(players, seconds) {
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; await sleep(4))
    for (const player of players) player.advance();
  return players.map((player) => player.totals);
}

// Rates are per second of the world's time, so a daemon that falls behind does not flatter them.
async function measure(count, roundTripMs) {
  const { game, stop } = await host();
  const players = [];
  while (players.length < count) players.push(await new ScriptedPlayer().join(game, roundTripMs));
  const [before, after] = [await play(players, WARM_UP_SECONDS), await play(players, SECONDS)];
  await stop();
  const rates = (name) =>
    after.map(
      (end, index) =>
        (TICK_RATE * (end[name] - before[index][name])) / (end.ticks - before[index].ticks),
    );
  const most = (name) => Number(Math.max(...rates(name)).toFixed(1));
  return {
    ...{
      players: count,
      bots: 6 - count,
      "round trip, ms": roundTripMs,
      "first update, bytes": players.at(-1).startBytes,
    },
    ...Object.fromEntries(
      ["bytes", "inputs", "late", "corrections"].map((name) => [`${name}/s`, most(name)]),
    ),
  };
}

// Six predictors share this thread. With a long lead to replay, they would skip ticks.
console.table([await measure(6, 30), await measure(1, 150)]);
