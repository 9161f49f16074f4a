"""Kills a daemon under load, and compares it with one that has never stopped."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

import physd
from daemons import state
from random_commands import STAGE, Dice

RATES_HZ = [60, 60, 240, 1000]


class Match:
    def __init__(self, index, client, steady):
        self.name, self.rate, self.dice = f"match-{index}", RATES_HZ[index], Dice(index)
        scene = STAGE | {"settings": STAGE["settings"] | {"tick_rate_hz": self.rate}}
        self.world = client.create_world(
            self.name, scene, paused=True, durable=True, recover_paused=True
        )
        self.reference = steady.create_world(self.name, scene, paused=True)
        self.sent, self.acknowledged, self.unanswered, self.last_frame_tick = 0, [], None, 0

    def send(self, batch):
        commands, options = batch
        with contextlib.suppress(
            physd.AlreadyExistsError, physd.FailedPreconditionError, physd.InvalidArgumentError
        ):
            return self.world.apply(*commands, skip_missing=True, **options)

    def play(self):
        with contextlib.suppress(physd.UnavailableError):
            self.world.resume()
            while True:
                self.sent += 1
                self.unanswered = self.dice.commands(), {"request_id": str(self.sent)}
                if response := self.send(self.unanswered):
                    self.acknowledged.append((response.tick - 1, self.unanswered))
                self.unanswered = None
                time.sleep(self.dice.choice([0, 0, 0, 0.002, 0.02]))

    def watch(self):
        with contextlib.suppress(physd.UnavailableError):
            for frame in self.world.mirror(reconnect_seconds=0):
                self.last_frame_tick = frame.tick

    def follow(self, until):
        """Does to the reference what has been acknowledged."""
        for tick, batch in [*self.acknowledged, (until, None)]:
            ticks = tick - self.reference.status().tick
            assert ticks >= 0
            if ticks:
                self.reference.step(ticks)
            if batch:
                self.reference.apply(*batch[0], skip_missing=True)
        self.acknowledged.clear()

    def check(self, client):
        self.world = client.world(self.name)
        # It may or may not have been stored, and sending it again is safe.
        if self.unanswered and (response := self.send(self.unanswered)):
            self.acknowledged.append((response.tick - 1, self.unanswered))
        self.unanswered = None
        count = len(self.acknowledged)
        recovered = state(self.world)
        assert recovered[0] >= self.last_frame_tick - self.rate
        self.follow(recovered[0])
        assert recovered == state(self.reference)
        assert list(self.world.bodies()) == list(self.reference.bodies())
        return count


def test_no_crash_loses_an_acknowledged_batch(start, data, pytestconfig):
    steady, daemon, delays = start(), start(data), random.Random(0)
    matches = [Match(index, daemon.client, steady.client) for index in range(len(RATES_HZ))]
    batches = 0
    for _ in range(pytestconfig.getoption("rounds")):
        with ThreadPoolExecutor(2 * len(matches)) as pool:
            jobs = [pool.submit(job) for match in matches for job in (match.watch, match.play)]
            time.sleep(delays.uniform(0.05, 1))
            daemon.kill()
        for job in jobs:
            job.result()
        daemon.client.close()
        daemon = start(data)
        batches += sum(match.check(daemon.client) for match in matches)
    print(f"{batches} acknowledged batches")
    assert batches > 0
