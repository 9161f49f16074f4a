"""What every client must do with one daemon. Each test runs against all of them."""

import base64
import math
import random

import pytest
from checks import angle_between, by_id, check_mirror, synthetic, touches
from google.protobuf.json_format import ParseDict
from physd import v1
from programs import ROOT
from pytest import approx
from scenes import CRATE, GROUND, crate, numbers, vector
from subject import CallError

pytestmark = pytest.mark.usefixtures("relay")


def test_scene_commands_and_queries(client, server):
    created = client.create(name="w", scene={"bodies": [GROUND, crate(0, 0, 10, mass=2)]})
    assert created == {"name": "w", "ids": [1, 2**31]}
    commands = [
        {"add_body": crate(0, 5, 0.5)},
        {"apply_impulse": {"id": 2**31, "impulse": vector(0, 0, 6)}},
    ]
    applied = ParseDict(client.apply(world="w", commands=commands), v1.ApplyCommandsResponse())
    assert [result.id for result in applied.results] == [2**31 + 1, 0]
    assert client.step(name="w", ticks=60) == 60
    flown = server.GetBody(world="w", id=2**31).body.position
    assert numbers(flown) == approx([0, 10 - 9.81 / 2, 3], abs=0.05)

    rays = [{"ray_cast": {"origin": vector(x, 4, 0), "direction": {"y": -1}}} for x in (5, 9)]
    results = ParseDict(client.query(world="w", queries=rays), v1.QueryWorldResponse()).results
    assert [(result.hits[0].body, result.hits[0].distance) for result in results] == [
        (2**31 + 1, approx(3, abs=0.01)),
        (1, approx(4)),
    ]
    assert client.fork(world="w", name="copy") == "copy"
    client.delete(name="w")
    assert client.list() == {"names": ["copy"], "unreachable": []}


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_a_mask_is_spelled_as_in_scene_files(client, server):
    client.create(name="w", scene={"bodies": [crate(1, 0, 0)]})
    for mask in ("gravity_scale, linear_damping", {"paths": ["gravityScale", "linear_damping"]}):
        change = {"update_body": {"id": 1, "gravity_scale": 3, "linear_damping": 3}}
        client.apply(world="w", commands=[change])
        client.apply(world="w", commands=[{"update_body": {"id": 1}, "restore_defaults": mask}])
        body = server.GetBody(world="w", id=1).body
        assert (body.gravity_scale, body.linear_damping) == (1, 0)


def test_scene_file(client):
    scene = ParseDict(client.load(path=str(ROOT / "examples/scenes/drop.json")), v1.Scene())
    assert [body.name for body in scene.bodies] == ["ground", "crate", "ball", "hoop"]


def test_errors(client, server, daemon):
    client.create(name="w", scene={"bodies": [GROUND]})
    with pytest.raises(CallError, match=r"^ALREADY_EXISTS"):
        client.create(name="w", scene={})
    flat = {"colliders": [{"shape": {"sphere": {"radius": -1}}}]}
    with pytest.raises(CallError, match=r"^INVALID_ARGUMENT: commands\[1\]\.add_body.*radius"):
        client.apply(world="w", commands=[{"add_body": crate(2, 0, 1)}, {"add_body": flat}])
    assert len(server.bodies("w")) == 1
    with pytest.raises(CallError, match=r"^NOT_FOUND"):
        client.step(name="none", ticks=1)
    with pytest.raises(CallError, match=r"^NOT_FOUND"):
        client.watch("none")
    server.ResumeWorld(name="w")
    with pytest.raises(CallError, match=r"^FAILED_PRECONDITION"):
        client.step(name="w", ticks=1)
    daemon.stop()
    client.connect(server=daemon.address)
    with pytest.raises(CallError, match=r"^UNAVAILABLE"):
        client.list()


def test_mirror_equals_the_server(client, server):
    chance = random.Random(1)
    bodies = [GROUND, *(crate(i, 2 * i, chance.uniform(0.5, 2)) for i in range(2, 12))]
    client.create(name="w", scene={"bodies": bodies, "shapes": {"old": CRATE}})
    assert client.watch("w", include_velocities=True).whole == v1.WHOLE_REASON_FIRST
    spin = {"angular_velocity": vector(1, 2, 3), "name": "né", "user_data": "AAH/"}
    rounds = [
        [{"add_body": crate(40, -3, 3, **spin)}, {"add_body": crate(20, -6, 1)}],
        [{"add_joint": {"id": 1, "body_a": 2, "body_b": 3, "distance": {}}}],
        [{"remove_body": {"id": 5}}, {"add_shape": {"name": "new", "shape": CRATE}}],
        [{"remove_body": {"id": 6}}, {"add_body": crate(6, 12, 3, name="again")}],
        [{"update_settings": {"gravity": vector(0, -20, 0)}}, {"remove_shape": {"name": "old"}}],
        [{"add_collider": {"id": 7, "body_id": 4, "shape": {"sphere": {"radius": 0.2}}}}],
        [{"update_collider": {"id": 7, "friction": 0.25}}, {"remove_body": {"id": 3}}],
        [{"remove_collider": {"id": 7}}, {"teleport": {"id": 8, "position": vector(16, 2, 1)}}],
    ]
    for commands in rounds:
        client.apply(world="w", commands=commands)
        client.catch_up(server, "w")
        check_mirror(client, server, "w", velocities=True, after_edit=True)
        client.step(name="w", ticks=chance.randint(5, 25))
        client.catch_up(server, "w")
        check_mirror(client, server, "w", velocities=True)
    client.step(name="w", ticks=600)
    client.catch_up(server, "w")
    state = check_mirror(client, server, "w", velocities=True)
    assert list(state["shapes"]) == ["new"]
    assert sum(body.get("sleeping", False) for body in state["bodies"]) == len(state["bodies"]) - 1


@pytest.mark.parametrize("position, angle", [(1e-3, math.radians(0.1)), (1e-6, 1e-4), (0.5, 0.3)])
def test_compact_poses(client, server, position, angle):
    chance = random.Random(2)
    ids = [*chance.sample(range(1, 2**31), 40), 0]
    spins = [vector(*(chance.uniform(-9, 9) for _ in range(3))) for _ in ids]
    bodies = [
        crate(i, chance.uniform(-1e6, 1e6), chance.uniform(-50, 50), angular_velocity=spin)
        for i, spin in zip(ids, spins)
    ]
    client.create(name="w", scene={"bodies": bodies})
    client.watch("w", precision={"position": position, "angle": angle}, include_velocities=True)
    client.step(name="w", ticks=37)
    client.catch_up(server, "w")
    state = check_mirror(client, server, "w", 0.501 * position, angle, velocities=True)
    steps = [body.position.y / position for body in by_id(v1.Body, state["bodies"])]
    assert steps == approx([round(step) for step in steps], abs=1e-3, rel=0)


def test_interpolation(client, server):
    """A body moves 1 m a tick and turns evenly, so every pose between is known."""
    motion = {"linear_velocity": vector(60, 0, 0), "angular_velocity": vector(0, 0, 30)}
    client.create(name="w", scene={"bodies": [crate(1, 0, 0, gravity_scale=0, **motion)]})
    client.watch("w")
    for _ in range(10):
        client.step(name="w", ticks=1)
        client.catch_up(server, "w")
    # The turn is past a half, where a quaternion's w changes sign.
    for asked, tick in [(5.25, 5.25), (6.3, 6.3), (8, 8), (9.75, 9.75), (10, 10), (14, 10)]:
        pose = ParseDict(client.pose(id=1, tick=asked), v1.Pose())
        assert numbers(pose.position) == approx([tick, 0, 0], abs=1e-4)
        below, above = (turn_at(server, whole) for whole in (math.floor(tick), math.ceil(tick)))
        half = (below + (above - below) * (tick % 1)) / 2
        assert angle_between(numbers(pose.rotation), [0, 0, math.sin(half), math.cos(half)]) < 1e-4


def turn_at(server, tick):
    server.RestoreWorld(world="w", start=True)
    server.StepWorld(name="w", ticks=tick)
    rotation = server.GetBody(world="w", id=1).body.rotation
    return 2 * math.atan2(rotation.z, rotation.w) % math.tau


def test_frame_in_parts(client, server):
    chance = random.Random(3)
    data = [base64.b64encode(chance.randbytes(4096)).decode() for _ in range(1100)]
    bodies = [{"user_data": each, "position": vector(i, 0, 0)} for i, each in enumerate(data)]
    client.create(name="w", scene={"bodies": bodies})
    assert next(server.WatchWorlds(worlds=["w"])).HasField("frame_part")
    client.watch("w")
    client.step(name="w", ticks=1)
    client.catch_up(server, "w")
    check_mirror(client, server, "w")


def test_resume_after_a_dropped_connection(client, server, relay):
    client.create(name="w", scene={"bodies": [GROUND, crate(2, 0, 1), crate(3, 3, 0.5)]})
    client.watch("w")
    client.step(name="w", ticks=2)
    assert touches(client.catch_up(server, "w")) == [("start", 1, 3)]
    lift = {"teleport": {"id": 2, "position": {"y": 1}}}
    for _ in range(2):
        # A touch that comes and goes in the gap shows only if the stream is truly resumed.
        with relay.cut():
            server.StepWorld(name="w", ticks=60)
            server.ApplyCommands(world="w", commands=[lift])
            server.StepWorld(name="w", ticks=2)
        frames = client.catch_up(server, "w")
        assert not any(frame.whole for frame in frames)
        assert touches(frames) == [("start", 1, 2), (v1.END_REASON_SEPARATED, 1, 2)]
        check_mirror(client, server, "w")


def test_a_world_deleted_in_a_gap_ends_its_touches(client, server, relay):
    client.create(name="w", scene={"bodies": [GROUND, crate(2, 0, 0.5)]})
    client.step(name="w", ticks=2)
    first = client.watch("w")
    with relay.cut():
        server.DeleteWorld(name="w")
    last = client.take(client.next())
    assert (last.deleted, last.epoch, last.tick, last.paused) == (True, first.epoch, 2, True)
    assert touches([last]) == [(v1.END_REASON_REMOVED, 1, 2)]
    assert [event.tick for event in last.events] == [2]
    assert client.state()["tick"] == 2
    assert client.next() is None


def test_a_step_gives_its_result_or_says_that_it_cannot(client, server):
    # The bodies that a step adds are in its result, which is then over gRPC's usual 4 MiB.
    large = {"add_body": {"user_data": base64.b64encode(bytes(4096)).decode()}}
    client.create(name="w", scene={})
    server.ApplyCommands(world="w", commands=[large] * 1100, tick=2)
    assert client.step(name="w", ticks=3) == 3
    with pytest.raises(CallError, match=r"^RESOURCE_EXHAUSTED: the steps were taken, up to tick 5"):
        client.step(name="w", ticks=2, max_response_bytes=1000)
    assert server.GetWorld(name="w").world.tick == 5


def test_events_stay_paired(client, server, relay):
    bodies = [GROUND, crate(2, 0, 0.5), crate(3, 3, 2), crate(4, 6, 0.5)]
    client.create(name="w", scene={"bodies": bodies})
    client.step(name="w", ticks=2)
    server.SaveWorld(world="w", save="early")
    assert sorted(touches([client.watch("w")])) == [("start", 1, 2), ("start", 1, 4)]
    assert synthetic([client.last]) == [True, True]
    client.apply(world="w", commands=[{"remove_body": {"id": 4}}, {"add_body": crate(5, 9, 0.5)}])
    client.step(name="w", ticks=60)
    assert not any(synthetic(client.catch_up(server, "w")))
    assert client.touching == {(1, 2), (1, 3), (1, 5)}

    client.restore(world="w", save="early")
    [frame] = client.catch_up(server, "w")
    assert frame.whole == v1.WHOLE_REASON_RESTORED
    assert set(touches([frame])[:2]) == {
        (v1.END_REASON_SEPARATED, 1, 3),
        (v1.END_REASON_REMOVED, 1, 5),
    }
    assert touches([frame])[2:] == [("start", 1, 4)]
    assert all(synthetic([frame]))
    check_mirror(client, server, "w")

    # In any epoch, a pair with the same ids is the same pair.
    with relay.cut():
        server.DeleteWorld(name="w")
        server.CreateWorld(name="w", scene={"bodies": bodies[:2]}, paused=True)
        server.StepWorld(name="w", ticks=2)
    [frame] = client.catch_up(server, "w")
    assert frame.whole == v1.WHOLE_REASON_EXPIRED
    assert touches([frame]) == [(v1.END_REASON_REMOVED, 1, 4)]
    check_mirror(client, server, "w")

    server.DeleteWorld(name="w")
    assert client.take(client.next()).deleted
    assert synthetic([client.last]) == [True]
    assert not client.touching
    assert client.next() is None
