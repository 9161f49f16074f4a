"""Does what the scenarios ask, with the Python client. README.md has the protocol.

With --asyncio it uses `physd.aio`. The two clients have the same names, so the actions are shared.
"""

import asyncio
import base64
import concurrent.futures
import inspect
import json
import math
import sys

import physd
from google.protobuf.json_format import MessageToDict

LIBRARY = physd.aio if "--asyncio" in sys.argv else physd


async def outcome(value):
    """Waits for what either client returns."""
    if isinstance(value, concurrent.futures.Future):
        return value.result()
    return await value if inspect.isawaitable(value) else value


def named(numbers):
    return dict(zip("xyzw", numbers.tolist()))


def flat(array):
    return [None if math.isnan(number) else number for number in array.ravel().tolist()]


class Calls:
    async def connect(self, **options):
        self.client = LIBRARY.Client(**options)
        self.handles = {}

    async def handle(self, name):
        if name not in self.handles:
            self.handles[name] = await outcome(self.client.world(name))
        return self.handles[name]

    async def call(self, method, world, /, *arguments, **options):
        return await outcome(getattr(await self.handle(world), method)(*arguments, **options))

    async def create(self, name, scene=None, paused=True, **options):
        world = await outcome(self.client.create_world(name, scene, paused=paused, **options))
        self.handles[world.name] = world
        return {"name": world.name, "ids": world.body_ids}

    async def load(self, path, **options):
        return (await outcome(self.client.import_scene(path, **options))).scene

    async def apply(self, world, commands, **options):
        return await self.call("apply", world, *commands, **options)

    async def query(self, world, queries, **options):
        return await self.call("query", world, *queries, **options)

    async def step(self, name, **options):
        return (await self.call("step", name, **options)).tick

    async def restore(self, world, **options):
        await self.call("restore", world, **options)

    async def fork(self, world, **options):
        copy = await self.call("fork", world, paused=True, **options)
        self.handles[copy.name] = copy
        return copy.name

    async def delete(self, name, **options):
        await self.call("delete", name, **options)

    async def claim(self, world, **options):
        await self.call("claim", world, **options)

    async def label(self, world, **options):
        await self.call("label", world, **options)

    async def status(self, world, **options):
        return await self.call("status", world, include_game_state=True, **options)

    async def list(self, **options):
        listing = await outcome(self.client.list_worlds(**options))
        names = [world.name for world in listing.worlds]
        return {"names": names, "unreachable": listing.unreachable_shards}

    async def step_worlds(self, worlds, actions=(), bodies=(), joints=(), partial=False, **options):
        handles = [await self.handle(name) for name in worlds]
        stepper = self.client.stepper(handles, actions=actions, bodies=bodies, joints=joints)
        try:
            await outcome(stepper.step(**options))
        except physd.Error:
            if not partial or stepper.states is None:
                raise
        states, arrays = stepper.states, ("poses", "velocities", "joint_states", "ticks")
        failures = [[index, error.code.value[0]] for index, error in states.failures.items()]
        return {name: flat(getattr(states, name)) for name in arrays} | {"failures": failures}


class Driver(Calls):
    def __init__(self):
        self.open_session = None
        self.tickets = []
        self.mirrors = {}

    def session(self):
        self.open_session = self.open_session or self.client.session()
        return self.open_session

    async def close_session(self):
        self.session().close()
        self.open_session = None

    def start(self, kind, world, commands=(), queries=(), resume=False, **options):
        method = getattr(self.session(), "resume" if resume else kind)
        return method(self.handles.get(world, world), *commands, *queries, **options)

    async def send(self, inputs, **options):
        first = len(self.tickets)
        with self.session().together():
            for [(kind, fields)] in map(dict.items, inputs):
                self.tickets.append(self.start(kind, **fields, **options))
        return [*range(first, len(self.tickets))]

    async def wait(self, ticket):
        if self.tickets[ticket].cancelled():
            raise physd.CancelledError("its future was cancelled")
        return await outcome(self.tickets[ticket])

    async def cancel(self, ticket):
        self.tickets[ticket].cancel()

    async def keep(self, mirror):
        await outcome(mirror.ready)
        self.mirrors[mirror.id] = mirror
        return mirror.id

    async def subscribe(self, worlds, **options):
        return await self.keep(self.session().watch(worlds[0], **options))

    async def take_over(self, cursor):
        return await self.keep(self.session().take_over(base64.b64decode(cursor)))

    async def update(self, subscription, options):
        await outcome(self.mirrors[subscription].update(**options))

    async def unsubscribe(self, subscription):
        self.mirrors[subscription].close()

    async def save_cursor(self, subscription):
        return base64.b64encode(self.mirrors[subscription].save_cursor()).decode()

    async def watch(self, worlds, **options):
        self.mirrors[None] = await self.call("mirror", worlds[0], **options)
        return await self.next()

    async def next(self, subscription=None, timeout=None):
        try:
            frame = await outcome(self.mirrors[subscription].next(timeout))
        except TimeoutError:
            raise physd.DeadlineExceededError("no frame came") from None
        return frame and {**MessageToDict(frame), "bodies": []}

    async def state(self, subscription=None):
        mirror = self.mirrors[subscription]
        assert mirror.poses().ids.tolist() == sorted(mirror.bodies)
        header = ("tick", "epoch", "paused", "overrunning", "stop_reason")
        state = {n: getattr(mirror, n) for n in (*header, "settings", "shapes", "contacts")}
        return state | {
            n: [*getattr(mirror, n).values()] for n in ("bodies", "colliders", "joints")
        }

    async def pose(self, id, tick, subscription=None):
        poses = self.mirrors[subscription].poses(tick)
        row = poses.index(id)
        return {"position": named(poses.positions[row]), "rotation": named(poses.rotations[row])}

    async def packed_poses(self, subscription=None):
        poses = self.mirrors[subscription].poses()
        return {name: flat(getattr(poses, name)) for name in ("ids", "positions", "rotations")}


async def serve():
    driver = Driver()
    while line := await asyncio.to_thread(sys.stdin.readline):
        action, arguments = json.loads(line)
        try:
            answer = {"result": await getattr(driver, action)(**arguments)}
        except physd.Error as error:
            details = ("message", "reason", "field", "metadata")
            answer = {"code": error.code.value[0]} | {n: getattr(error, n) for n in details}
        print(json.dumps(answer, default=MessageToDict), flush=True)


asyncio.run(serve())
