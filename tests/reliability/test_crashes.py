"""Kills a daemon under load, and compares it with one that has never stopped."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

import physd
from daemons import SPHERE, state
from folders import edited
from random_commands import STAGE, Dice

RATES_HZ = [60, 60, 240, 1000]
# Queued batches are often refused for it, when their time comes.
LIMIT = "--max-bodies=10"
REFUSALS = (
    physd.AlreadyExistsError,
    physd.FailedPreconditionError,
    physd.InvalidArgumentError,
    physd.ResourceExhaustedError,
)
# Bodies are often put where it removes them.
TRAP = {
    "id": 100,
    "type": "BODY_TYPE_STATIC",
    "position": (1, 1, 0),
    "colliders": [
        {"shape": SPHERE, "sensor": True, "reaction": {"other": "REACTION_EFFECT_REMOVE"}}
    ],
}


def structure(world):
    """All that another engine must agree on, though its bodies move a little differently."""
    bodies = [
        (body.id, body.name, body.type, body.disabled, [collider.id for collider in body.colliders])
        for body in world.bodies()
    ]
    return bodies, [(joint.id, joint.body_a, joint.body_b) for joint in world.joints()]


class Match:
    def __init__(self, index, client, steady):
        self.name, self.rate, self.dice = f"match-{index}", RATES_HZ[index], Dice(index)
        settings = STAGE["settings"] | {"tick_rate_hz": self.rate}
        scene = {"settings": settings, "bodies": [*STAGE["bodies"], TRAP]}
        self.world = client.create_world(
            self.name, scene, paused=True, durable=True, recover_paused=True
        )
        self.reference = steady.create_world(self.name, scene, paused=True)
        self.sent, self.unanswered, self.last_frame_tick = 0, None, 0
        # Of ((the ticks before it, whether it was queued), its commands), in the order sent.
        self.acknowledged = []
        self.counts = {"batches": 0, "queued": 0, "reactions": 0}

    def send(self):
        commands, options = self.unanswered
        with contextlib.suppress(*REFUSALS):
            response = self.world.apply(*commands, skip_missing=True, **options)
            self.acknowledged.append(((response.tick - 1, response.batch_id > 0), commands))
            self.counts["batches"] += 1
            self.counts["queued"] += response.batch_id > 0
        self.unanswered = None

    def play(self):
        with contextlib.suppress(physd.UnavailableError, physd.CancelledError):
            self.world.resume()
            while True:
                self.sent += 1
                options = {"request_id": str(self.sent)}
                if self.dice.random() < 0.3:
                    tick = self.last_frame_tick + self.dice.randrange(1, self.rate // 2)
                    options |= {"tick": tick, "if_late": "LATE_POLICY_APPLY_NOW"}
                self.unanswered = self.dice.commands(), options
                self.send()
                time.sleep(self.dice.choice([0, 0, 0, 0.002, 0.02]))

    def watch(self):
        with contextlib.suppress(physd.UnavailableError, physd.CancelledError):
            for frame in self.world.mirror(reconnect_seconds=0):
                self.last_frame_tick = frame.tick

    def step_reference(self, until):
        if ticks := until - self.reference.status().tick:
            events = self.reference.step(ticks).events
            self.counts["reactions"] += sum(event.HasField("body_removed") for event in events)

    def follow(self, until):
        """Does to the reference what has been acknowledged, and is due by that tick."""
        self.acknowledged.sort(key=lambda batch: batch[0])
        while self.acknowledged and self.acknowledged[0][0] <= (until, False):
            (tick, queued), commands = self.acknowledged.pop(0)
            self.step_reference(tick)
            with contextlib.suppress(*(REFUSALS if queued else ())):
                self.reference.apply(*commands, skip_missing=True)
        self.step_reference(until)
        assert all(queued for (_, queued), _ in self.acknowledged)

    def check(self, client, same_engine):
        self.world = client.world(self.name)
        # It may or may not have been stored, and sending it again is safe.
        if self.unanswered:
            self.send()
        recovered = state(self.world)
        assert recovered[0] >= self.last_frame_tick - self.rate
        assert not self.world.status().stop_reason
        self.follow(recovered[0])
        assert structure(self.world) == structure(self.reference)
        if same_engine:
            assert recovered == state(self.reference)
            assert list(self.world.bodies()) == list(self.reference.bodies())
        else:
            file = edited(self.world.snapshot(), lambda saved: saved.scene.ClearField("script"))
            self.reference.reset(file)


def test_no_crash_loses_an_acknowledged_batch(start, data, folder, pytestconfig):
    steady, daemon, delays = start(LIMIT), start(data, LIMIT), random.Random(0)
    matches = [Match(index, daemon.client, steady.client) for index in range(len(RATES_HZ))]
    for turn in range(pytestconfig.getoption("rounds")):
        with ThreadPoolExecutor(2 * len(matches)) as pool:
            jobs = [pool.submit(job) for match in matches for job in (match.watch, match.play)]
            time.sleep(delays.uniform(0.05, 1))
            daemon.kill()
            # Or it would go on retrying its batches.
            daemon.client.close()
        for job in jobs:
            job.result()
        same_engine = turn % 3 != 2
        if not same_engine:
            folder.change_engine()
        daemon = start(data, LIMIT)
        for match in matches:
            match.check(daemon.client, same_engine)
    counts = {kind: sum(match.counts[kind] for match in matches) for kind in matches[0].counts}
    print(counts)
    assert all(counts.values())
