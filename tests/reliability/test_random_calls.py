"""Seeded calls over the whole API, with the invariants checked between them."""

import contextlib

import numpy as np
import physd
from daemons import PATIENCE_SECONDS, state
from physd import v1
from random_commands import STAGE, Dice

REFUSALS = (
    physd.InvalidArgumentError,
    physd.NotFoundError,
    physd.AlreadyExistsError,
    physd.FailedPreconditionError,
    physd.OutOfRangeError,
)


def pair_of(message):
    return message.collider_a, message.collider_b


class Trial:
    def __init__(self, client, seed):
        self.client, self.dice = client, Dice(seed)
        self.world = client.create_world("world", STAGE, paused=True, durable=seed % 2 == 1)
        self.world.save("a")
        self.mirror = self.world.mirror(include_velocities=True)
        self.touching, self.starts, self.sequence = set(), 0, 0
        self.stepped = True

    def apply(self):
        before = state(self.world)
        tick = self.dice.choice([0, 0, 0, before[0] + self.dice.randrange(9)])
        try:
            self.world.apply(
                *self.dice.commands(), skip_missing=self.dice.random() < 0.8, tick=tick
            )
        except REFUSALS:
            assert state(self.world) == before

    def step(self):
        self.world.step(self.dice.randrange(1, 20))

    def run_briefly(self):
        self.world.resume()
        self.world.pause()

    def query(self):
        before = state(self.world)
        past = self.dice.some({"at_tick": before[0] - self.dice.uniform(0, 15)}, 0.5)
        with contextlib.suppress(*REFUSALS):
            for hit in self.world.query(self.dice.query() | past).results[0].hits:
                assert np.isfinite([hit.distance, hit.point.x, hit.normal.x]).all()
        assert state(self.world) == before

    def go_back(self):
        self.dice.choice([self.world.save, self.world.restore, self.world.restore])("a")
        if self.dice.random() < 0.1:
            self.world.reset()

    def compare_copies(self):
        self.world.save("b")
        copies = [
            self.world.fork("fork", paused=True),
            self.client.create_world("file", self.world.snapshot(), paused=True),
        ]
        self.world.step(25)
        continued = state(self.world)
        self.world.restore("b")
        for world in [self.world, *copies]:
            world.step(25)
            assert state(world) == continued
        copies.append(self.client.create_world("scene", self.world.export_scene(), paused=True))
        assert copies[-1].status().body_count == continued[2]
        for world in copies:
            world.delete()
        self.world.delete_save("b")

    def catch_up(self):
        while self.sequence < self.world.status().sequence:
            tick = self.mirror.tick
            frame = self.mirror.next(PATIENCE_SECONDS)
            self.sequence = frame.sequence
            self.stepped = frame.tick > tick
            for event in frame.events:
                if event.HasField("collision_started"):
                    assert pair_of(event.collision_started) not in self.touching
                    self.touching.add(pair_of(event.collision_started))
                    self.starts += 1
                elif event.HasField("collision_ended"):
                    self.touching.remove(pair_of(event.collision_ended))

    def check(self):
        self.catch_up()
        with self.world.mirror(include_velocities=True) as fresh:
            self.catch_up()
            assert self.touching == set(map(pair_of, fresh.contacts))
            for table in ("settings", "shapes", "colliders", "joints"):
                assert getattr(self.mirror, table) == getattr(fresh, table), table
        bodies = list(self.world.bodies())
        poses = self.mirror.poses()
        assert list(poses.ids) == [body.id for body in bodies]
        assert np.isfinite(poses.positions).all() and np.isfinite(poses.rotations).all()
        for body, position, sleeping in zip(bodies, poses.positions, poses.sleeping):
            assert list(position) == [body.position.x, body.position.y, body.position.z]
            # A body that an edit has woken in passing is in the next step's frame.
            assert sleeping == body.sleeping or (sleeping and not self.stepped)
            mirrored = self.mirror.bodies[body.id]
            assert (mirrored.type, mirrored.disabled) == (body.type, body.disabled)
        assert [joint.id for joint in self.world.joints()] == sorted(self.mirror.joints)


def test_random_calls_keep_the_invariants(start, data, seed):
    trial = Trial(start(data).client, seed)
    calls = {trial.apply: 50, trial.step: 20, trial.query: 10, trial.check: 10}
    calls |= {trial.go_back: 2, trial.compare_copies: 4, trial.run_briefly: 1}
    for call in trial.dice.choices(list(calls), list(calls.values()), k=400):
        call()
        trial.catch_up()
    trial.check()
    assert trial.starts > 10
    trial.world.delete()
    ends = [event.collision_ended for frame in trial.mirror for event in frame.events]
    assert set(map(pair_of, ends)) == trial.touching
    assert all(end.reason == v1.END_REASON_REMOVED for end in ends)
