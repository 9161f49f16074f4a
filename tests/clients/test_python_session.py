"""What only Python's sessions have: futures, threads, asyncio and NumPy."""

import asyncio
import concurrent.futures
import gc
import threading

import numpy as np
import physd
import pytest
from physd import _wire, packed, v1
from pytest import approx
from scenes import GROUND, crate, endless_scene, mover, numbers
from subject import wait_until

MISSING = {"wake_body": {"id": 99}}


@pytest.fixture
def client(daemon):
    with physd.Client(daemon.address) as connected:
        yield connected


def test_only_a_failure_that_nobody_saw_is_reported(client, caplog):
    world, reported = client.create_world("w"), []
    with client.session(on_error=reported.append) as session:
        assert session.apply(world, MISSING).exception().field.startswith("commands[0]")
        with pytest.raises(physd.NotFoundError):
            session.watch("none").next()
        session.step(world)
    with client.session() as session:
        session.apply(world, MISSING)
    wait_until(lambda: gc.collect() >= 0 and reported and caplog.records)
    assert [type(error) for error in reported] == [physd.FailedPreconditionError]
    assert [record.name for record in caplog.records] == ["physd"]


def test_leaving_a_session_loses_no_input(client):
    world = client.create_world("w")
    with client.session() as session:
        session.apply(world, {"add_body": {}})
    assert world.status().body_count == 1
    assert isinstance(session.query(world).exception(), physd.CancelledError)
    assert session.watch(world).ready.exception().code.name == "CANCELLED"


def test_inputs_wait_for_the_end_of_together(client):
    world = client.create_world("w", paused=True)
    with client.session() as session:
        session.step(world).result()
        with session.together():
            futures = [session.step(world), session.step(world)]
            assert not concurrent.futures.wait(futures, timeout=0.1).done
            futures[0].cancel()
        assert futures[1].result().tick == 2


def test_many_threads_share_a_session(client):
    world = client.create_world("w", paused=True)
    with client.session() as session, concurrent.futures.ThreadPoolExecutor(8) as pool:
        ticks = pool.map(lambda _: session.step(world, timeout=60).result().tick, range(400))
        assert sorted(ticks) == [*range(1, 401)]


def test_one_loop_takes_every_subscription(client):
    worlds = [client.create_world(name, {"bodies": [mover(1)]}, paused=True) for name in "ab"]
    with client.session() as session:
        # A refusal that has been dealt with does not end the loop.
        assert session.watch("none").ready.exception().reason == "WORLD_NOT_FOUND"
        a, b = (session.watch(world) for world in worlds)
        session.step(worlds[0], 3).result()
        session.step(worlds[1], 5).result()
        assert {mirror for mirror, _ in session.poll()} == {a, b}
        assert (a.bodies[1].position.x, b.bodies[1].position.x) == approx((3, 5))
        assert session.poll() == []
        with pytest.raises(TimeoutError):
            session.next(timeout=0.01)
        for world in worlds:
            world.delete()
        assert sorted(mirror.world for mirror, frame in session if frame.deleted) == ["a", "b"]


def test_frames_that_nobody_takes_are_bounded(client):
    world = client.create_world("w", {"bodies": [mover(1)]}, paused=True)
    mirror = world.mirror()
    for _ in range(300):
        world.step()
    assert len(mirror.poll()) < 100
    while mirror.tick < 300:
        mirror.next(timeout=30)


def test_no_thread_outlives_its_session_or_mirror(client):
    world = client.create_world("w")
    before = set(threading.enumerate())
    with client.session() as session:
        session.watch(world, timeout=60).next()
    assert world.mirror().next().whole
    wait_until(lambda: set(threading.enumerate()) <= before)
    wait_until(lambda: world.status().subscriber_count == 0)


def test_packed_commands(client):
    wheels = [{"position": (x, -0.5, z)} for x in (-0.8, 0.8) for z in (-1, 1)]
    bodies = [
        GROUND,
        *(crate(i, 3 * i, 0.7, vehicle={"wheels": wheels}) for i in (2, 3)),
        crate(4, 20, 0.51, character={}),
        crate(5, 30, 9, type="BODY_TYPE_KINEMATIC"),
        crate(6, 40, 9, mass=1, gravity_scale=0),
        crate(7, 50, 9),
    ]
    joint = {
        "id": 1,
        "body_b": 7,
        "frame_a": {"position": (50, 9, 0)},
        "spherical": {},
        "drive": {},
    }
    world = client.create_world("w", {"bodies": bodies, "joints": [joint]}, paused=True)
    world.apply(
        packed.drive_vehicles(np.array([2, 3]), throttles=0.5, steers=[0.25, -0.25], gears=[1, -1]),
        packed.move_characters([4], velocities=(0, 0, 3), crouches=False, numbers=[8], ticks=9),
        packed.set_kinematic_targets([5], positions=[[30.1, 9, 0]]),
        packed.apply_forces([6], forces=np.array([[0, 0, 60]], np.float32)),
        packed.drive_joints([1], strengths=0.5),
        packed.apply_forces([], forces=np.empty((0, 3))),
    )
    world.step()
    inputs = [world.body(i).vehicle_state.input for i in (2, 3)]
    assert [(each.throttle, each.steer) for each in inputs] == [(0.5, 0.25), (0.5, -0.25)]
    assert world.body(4).character_state.input_number == 8
    assert numbers(world.body(5).position) == approx([30.1, 9, 0])
    assert numbers(world.body(6).linear_velocity) == approx([0, 0, 1])
    assert world.joint(1).drive.strength == 0.5
    with pytest.raises(physd.InvalidArgumentError, match=r"^apply_forces\.forces.*\(2, 3\)"):
        packed.apply_forces([1, 2], forces=[1, 2])


def test_packed_numbers_are_read_as_protobuf_writes_them():
    edges = [sign * (2**bits + step) for bits in range(63) for step in (-1, 0) for sign in (1, -1)]
    for values in ([], [1, 63], edges):
        message = v1.CompactPoses(id_steps=map(abs, values), position_steps=values, position_unit=1)
        fields = _wire.split(message.SerializeToString())
        assert _wire.varints(fields[1]).tolist() == list(message.id_steps)
        assert _wire.signed_varints(fields[2]).tolist() == values


def test_a_stepper_keeps_the_states_of_the_worlds_that_did_not_fail(client):
    scene = {"bodies": [mover(1), mover(2, 5)]}
    worlds = [client.create_world(name, scene, paused=True, owner="me") for name in "abc"]
    stepper = client.stepper(worlds, bodies=[1, 2])
    states = stepper.step(ticks=2)
    assert (states.poses.shape, states.joint_states.shape) == ((3, 2, 7), (3, 0, 12))
    with pytest.raises(physd.InvalidArgumentError, match=r"^values"):
        stepper.step([1, 2, 3])
    with pytest.raises(physd.InvalidArgumentError, match=r"^resets\[0\]"):
        stepper.step(resets=[False, True, False])
    client.world("b").claim("other")
    with pytest.raises(physd.AbortedError, match=r"^b: "):
        stepper.step()
    assert stepper.states.poses[:, 0, 0] == approx([3, np.nan, 3], nan_ok=True)
    assert {i: error.reason for i, error in stepper.states.failures.items()} == {1: "FENCED"}


def test_asyncio_cancels_reports_and_leaves_no_task(daemon):
    reported = []

    async def play(client):
        busy = await client.create_world("busy", endless_scene(), paused=True)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(busy.step(1_000_000), 0.1)
        assert (await busy.step()).tick < 1_000_000
        assert len([body async for body in busy.bodies()]) == 49
        async with client.session(on_error=reported.append) as session:
            session.step("none", timeout=60)
            with pytest.raises(physd.NotFoundError):
                await session.apply(busy, MISSING)
        mirror = await busy.mirror()
        long_step = asyncio.create_task(busy.step(1_000_000))
        await asyncio.sleep(0.05)
        await client.close()
        frames = [frame async for frame in mirror]
        assert frames[0].whole == v1.WHOLE_REASON_FIRST
        for call in (long_step, busy.status()):
            with pytest.raises(physd.CancelledError):
                await call
        async with asyncio.timeout(30):
            while len(asyncio.all_tasks()) > 1:
                await asyncio.sleep(0.01)

    asyncio.run(play(physd.aio.Client(daemon.address)))
    gc.collect()
    assert [error.reason for error in reported] == ["WORLD_NOT_FOUND"]
