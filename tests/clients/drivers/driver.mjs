// Does what the conformance tests ask, with the TypeScript client. README.md has the protocol.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Code, connect, PhysdError } from "physd";

// For the browser build. Told to refuse redirects, as Connect tells it, the fetch of Node.js 20
// ignores an abort that follows a garbage collection.
const { fetch } = globalThis;
globalThis.fetch = (url, options) => fetch(url, { ...options, redirect: "follow" });

let client, session, watched;
const handles = new Map();
const views = new Map();
const tickets = [];

function handle(name) {
  if (!handles.has(name)) handles.set(name, client.world(name));
  return handles.get(name);
}

function keep(world) {
  handles.set(world.name, world);
  return world;
}

/** The library takes messages in either case, but its own options only in camel case. */
function toOptions({ timeout, ...fields }) {
  const camelCase = (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const entries = Object.entries(fields).map(([key, value]) => [camelCase(key), value]);
  return { ...Object.fromEntries(entries), ...(timeout && { timeoutMs: 1000 * timeout }) };
}

function toResponse(result) {
  return Array.isArray(result) ? { tick: result.tick, results: result.results } : result;
}

const calls = {
  connect({ server, token, ca, cert, key }) {
    const read = (path) => path && readFileSync(path);
    const tls = ca && { ca: read(ca), cert: read(cert), key: read(key) };
    sessions.close_session();
    handles.clear();
    client = connect(server, { token, tls });
  },
  async create({ name, scene, snapshot, ...options }) {
    const source = snapshot ? Buffer.from(snapshot, "base64") : scene;
    const world = keep(await client.createWorld(name, source, { paused: true, ...options }));
    return { name: world.name, ids: world.bodyIds };
  },
  load: async ({ path, ...options }) =>
    (await client.importScene(path, readFileSync(path), options)).scene,
  apply: ({ world, commands, ...options }) => handle(world).apply(commands, options),
  query: ({ world, queries, ...options }) => handle(world).query(queries, options).then(toResponse),
  step: async ({ name, ticks, ...options }) => (await handle(name).step(ticks, options)).world.tick,
  restore: async ({ world, save, ...options }) =>
    void (await handle(world).restore({ save }, options)),
  fork: async ({ world, name, ...options }) =>
    keep(await handle(world).fork(name, { paused: true, ...options })).name,
  delete: ({ name, ...options }) => handle(name).delete(options),
  async list(options) {
    const { worlds, unreachable } = await client.listWorlds(options);
    return { names: worlds.map(({ name }) => name), unreachable };
  },
  claim: async ({ world, owner, ...options }) => void (await handle(world).claim(owner, options)),
  label: async ({ world, labels, ...options }) => void (await handle(world).label(labels, options)),
  status: ({ world, ...options }) => handle(world).status({ includeGameState: true, ...options }),
  async step_worlds({ worlds, partial, ...options }) {
    const outcome = await client.stepWorlds(worlds.map(handle), options).then(
      (states) => ({ states, failures: [] }),
      (error) => (partial && error.states ? error : Promise.reject(error)),
    );
    const { jointStates, ...states } = outcome.states;
    const failures = outcome.failures.map(({ index, code }) => [index, code]);
    return { ...states, joint_states: jointStates, failures };
  },
};

const senders = {
  apply: (world, { commands, ...options }) => session.apply(world, commands, options),
  query: (world, { queries, ...options }) => session.query(world, queries, options),
  step: (world, { ticks, ...options }) => session.step(world, ticks, options),
  save: (world, { save, ...options }) => session.save(world, save, options),
  restore: (world, { save, ...options }) => session.restore(world, save, options),
  pause: (world, { resume, ...options }) => session[resume ? "resume" : "pause"](world, options),
};

function viewOf(mirror, subscription) {
  return { mirror, subscription, frames: mirror[Symbol.asyncIterator]() };
}

async function subscribed(answer) {
  const subscription = await answer;
  views.set(subscription.id, viewOf(subscription.mirror, subscription));
  return subscription.id;
}

const sessions = {
  send({ inputs, timeoutMs }) {
    session ??= client.session();
    return inputs.map((input) => {
      const [[kind, { world, ...fields }]] = Object.entries(input);
      const control = new AbortController();
      const options = { ...toOptions(fields), timeoutMs, signal: control.signal };
      return tickets.push({ control, outcome: senders[kind](handle(world), options) });
    });
  },
  wait: ({ ticket }) => tickets[ticket - 1].outcome.then(toResponse),
  cancel: ({ ticket }) => tickets[ticket - 1].control.abort(),
  subscribe: ({ worlds, ...options }) =>
    subscribed((session ??= client.session()).watch(worlds[0], options)),
  update: ({ subscription, options }) =>
    views.get(subscription).subscription.update(toOptions(options)),
  unsubscribe: ({ subscription }) => views.get(subscription).subscription.close(),
  save_cursor: ({ subscription }) => views.get(subscription).subscription.saveCursor(),
  take_over: ({ cursor }) =>
    subscribed((session ??= client.session()).takeOver(Buffer.from(cursor, "base64"))),
  close_session() {
    session?.close();
    session = undefined;
  },
};

const view = ({ subscription }) => (subscription ? views.get(subscription) : watched);

/** A loop that has begun to wait cannot be called off, so a subscription is asked again and again. */
async function nextWithin(chosen, timeoutMs) {
  const { subscription, frames } = chosen;
  if (!subscription) chosen.pending ??= frames.next();
  for (const end = performance.now() + timeoutMs; performance.now() < end;) {
    const value = subscription?.take();
    if (value || subscription?.mirror.deleted) return { value };
    const next = await Promise.race([chosen.pending ?? sleep(1), sleep(1)]);
    if (next) return next;
  }
  throw new PhysdError("no frame came", Code.DeadlineExceeded);
}

const mirrors = {
  async watch({ worlds, ...options }) {
    watched?.mirror.close();
    watched = viewOf(await handle(worlds[0]).mirror(options));
    return mirrors.next({});
  },
  async next(fields) {
    const chosen = view(fields);
    const { value } = await (fields.timeoutMs
      ? nextWithin(chosen, fields.timeoutMs)
      : (chosen.pending ?? chosen.frames.next()));
    chosen.pending = undefined;
    return value && { ...value, bodies: [] };
  },
  state(fields) {
    const { mirror } = view(fields);
    const { tick, epoch, paused, overrunning, settings, contacts } = mirror;
    return {
      ...{ tick, epoch, paused, overrunning, settings, contacts },
      stop_reason: mirror.stopReason,
      shapes: Object.fromEntries(mirror.shapes),
      bodies: [...mirror.bodies.values()],
      colliders: [...mirror.colliders.values()],
      joints: [...mirror.joints.values()],
    };
  },
  pose: (fields) => view(fields).mirror.pose(fields.id, fields.tick),
  packed_poses(fields) {
    const { ids, positions, rotations } = view(fields).mirror.poses;
    return { ids, positions, rotations };
  },
};

const actions = { ...calls, ...sessions, ...mirrors };

function withArraysAsJson(key, value) {
  if (this[key] instanceof Uint8Array) return Buffer.from(this[key]).toString("base64");
  return value instanceof Float64Array ? [...value] : value;
}

async function answer([action, fields]) {
  try {
    return { result: (await actions[action](toOptions(fields))) ?? null };
  } catch (error) {
    if (!(error instanceof PhysdError)) throw error;
    const { code, rawMessage, reason, field, info } = error;
    return { code, message: rawMessage, reason, field, metadata: info };
  }
}

for await (const line of createInterface({ input: stdin })) {
  stdout.write(JSON.stringify(await answer(JSON.parse(line)), withArraysAsJson) + "\n");
}
client?.close();
