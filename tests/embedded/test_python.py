"""The Python client with the engine in its own process, compared with a real daemon."""

import gc
import os
import re
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import physd
import pytest
from google.protobuf.message import Message
from manual import PAGES, examples
from physd import v1
from physd._library import NativeEngine
from programs import PACKAGES, ROOT, Daemon, clean_environment, run
from scenes import GROUND, crate, mover, numbers, ray_down

SCENES = ROOT / "examples/scenes"
LIBRARY = os.environ["PHYSD_LIBRARY"]
# These are random, or tell of a daemon's clock and streams.
UNLIKE = {"epoch", "sequence", "server_time", "profile", "load", "encoded_frames", "event_count"}


@pytest.fixture
def local():
    with physd.Client.embedded() as client:
        yield client


@pytest.fixture
def remote():
    with Daemon() as daemon, physd.Client(daemon.address, timeout=60) as client:
        yield client


def comparable(value):
    if isinstance(value, Message):
        return {f.name: comparable(v) for f, v in value.ListFields() if f.name not in UNLIKE}
    if hasattr(value, "items"):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, str | bytes | int | float | None):
        return value
    return [comparable(item) for item in value]


def assert_same(script, local, remote):
    results = [[comparable(each) for each in script(client)] for client in (local, remote)]
    assert results[0]
    for place, (own, daemons) in enumerate(zip(*results, strict=True)):
        assert own == daemons, f"result {place}"


def status(world):
    return world.status(include_state_hash=True, include_game_state=True)


def failure(call, *arguments, **options):
    with pytest.raises(physd.Error) as caught:
        call(*arguments, **options)
    error = caught.value
    return type(error).__name__, error.code.name, error.reason, error.field, error.message


@pytest.mark.parametrize("scene", sorted(path.name for path in SCENES.glob("*.json")))
def test_calls_give_the_daemons_results(scene, local, remote):
    def script(client):
        imported = client.import_scene(SCENES / scene)
        world = client.create_world("w", imported.scene, paused=True)
        yield imported.scene, imported.warnings, world.body_ids, world.joint_ids, world.warnings
        yield world.step(30, include_velocities=True)
        yield world.save("early")
        yield world.apply({"add_body": crate(9000, 0, 3)}, {"set_game_state": {"key": "k"}})
        yield world.apply({"apply_impulse": {"id": 9000, "impulse": (9, 0, 0)}}, tick=35)
        yield world.step(60)
        yield status(world)
        yield world.query(ray_down(0), ray_down(1))
        yield world.body(9000), list(world.bodies()), list(world.joints())
        yield [world.joint(joint) for joint in world.joint_ids[:2]]
        yield world.export_scene(), world.export_scene("early")
        fork = world.fork("fork", paused=True)
        copy = client.create_world("copy", world.snapshot(), paused=True)
        yield world.restore("early")
        for each in (fork, copy, client.world("w")):
            yield each.step(10), status(each)
        world.delete_save("early")
        yield world.reset(), world.step(), world.pause()
        yield world.reset({"bodies": [mover(1)]}), world.step(), status(world)
        fork.delete()
        yield client.list_worlds().worlds

    assert_same(script, local, remote)


def test_errors_are_the_daemons(local, remote, tmp_path):
    (broken := tmp_path / "broken.json").write_text('{"bodies": [{"mas": 1}]}')

    def script(client):
        world = client.create_world("w", {"bodies": [GROUND, crate(2, 0, 2)]}, paused=True)
        world.step(5)
        yield failure(client.create_world, "w", {})
        yield failure(client.create_world, "no good", {})
        yield failure(client.create_world, "x", {"bodies": [crate(1, 0, 0, mass=-1)]})
        yield failure(client.create_world, "x", b"physdsnp, cut short")
        yield failure(client.import_scene, broken)
        yield failure(client.world("none").status)
        yield failure(client.world("none").mirror)
        yield failure(client.world("none").delete)
        yield failure(world.apply, {"add_body": crate(3, 0, 5)}, {"remove_body": {"id": 77}})
        yield failure(world.apply, {"add_body": crate(2, 0, 5)})
        yield failure(world.apply, {"add_body": {}}, tick=2)
        yield failure(world.step, 0)
        yield failure(world.step, epoch=world.status().epoch + 1)[:4]
        yield failure(world.body, 77), failure(world.joint, 77)
        yield failure(world.restore, "none"), failure(world.snapshot, "none")
        yield failure(world.fork, "w")
        yield status(world)

    assert_same(script, local, remote)


def test_a_mirror_is_the_daemons(local, remote):
    def script(client):
        world = client.create_world("w", SCENES / "drop.json", paused=True)
        mirror = world.mirror(include_velocities=True)

        def seen(arrived):
            events = []
            for frame in mirror:
                events += frame.events
                if arrived(frame):
                    return mirror.tick, events, mirror.bodies, mirror.colliders, mirror.contacts
            pytest.fail("the mirror ended")

        yield seen(lambda frame: frame.whole)
        world.save("start")
        world.step(40)
        yield seen(lambda frame: frame.tick == 40)
        world.apply({"remove_body": {"id": 2}}, {"add_body": crate(7, 5, 0.6)})
        world.step(20)
        yield seen(lambda frame: frame.tick == 60)
        world.restore("start")
        yield seen(lambda frame: frame.whole == v1.WHOLE_REASON_RESTORED)
        world.step(45)
        world.delete()
        yield seen(lambda frame: frame.deleted)
        assert mirror.next() is None

    assert_same(script, local, remote)


def test_a_mirror_that_is_not_read_gets_merged_frames_with_every_event(local):
    world = local.create_world("w", {"bodies": [GROUND, crate(2, 0, 20)]})
    mirror = world.mirror()
    events = [event for _ in range(200) for event in world.step().events]
    frames = mirror.poll()
    assert len(frames) < 70
    assert events and [event for frame in frames for event in frame.events] == events
    assert mirror.bodies[2].position == world.body(2).position
    assert mirror.poll() == []


def test_a_mirror_takes_velocities_later_and_refuses_what_needs_a_daemon(local):
    mirror = local.create_world("w", {"bodies": [mover(1)]}).mirror()
    assert mirror.update(every=2).exception().field == "every"
    mirror.update(include_velocities=True).result()
    mirror.poll()
    assert mirror.poses().linear_velocities.tolist() == [[60, 0, 0]]


def test_mirrors_free_their_subscriptions(local):
    world = local.create_world("w", {"bodies": [mover(1)]})
    closed, dropped, kept = (world.mirror() for _ in range(3))
    assert world.status().subscriber_count == 3
    closed.poll()
    closed.close()
    del dropped
    gc.collect()
    assert world.status().subscriber_count == 1
    world.step()
    assert closed.poll() == []
    assert [frame.tick for frame in kept.poll()] == [0, 1]


def test_threads_take_turns_and_wake_a_mirror(local):
    world = local.create_world("w", {"bodies": [mover(1)]})
    mirror = world.mirror()
    with pytest.raises(TimeoutError):
        mirror.next(), mirror.next(0.01)

    def step_and_read(_):
        tick = world.step().tick
        assert world.poses().positions[0, 0] >= tick - 0.01
        return tick

    with ThreadPoolExecutor(5) as pool:
        reader = pool.submit(lambda: [frame.tick for frame in iter(lambda: mirror.next(60), None)])
        assert sorted(pool.map(step_and_read, range(500))) == list(range(1, 501))
        world.delete()
        assert reader.result() == sorted(reader.result())
    assert mirror.deleted and mirror.bodies[1].position.x == pytest.approx(500)


def test_closing_ends_calls_and_mirrors(local):
    world = local.create_world("w", {"bodies": [mover(1)]})
    mirror = world.mirror()
    mirror.poll()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(mirror.next, 60)
        local.close()
        assert waiting.result() is None
    for call in (world.step, world.poses, world.mirror, local.list_worlds):
        assert failure(call)[1] == "CANCELLED"
    mirror.close()


def test_packed_poses_are_copies_of_the_bodies_that_are_not_static(local, remote):
    spinning = crate(9, 3, 4, angular_velocity=(1, 2, 3))
    world = local.create_world("w", {"bodies": [spinning, GROUND, crate(5, 0, 2)]})
    world.step(10)
    poses, bodies = world.poses(), [world.body(5), world.body(9)]
    world.reset({"bodies": [GROUND]})
    assert world.poses().rotations.shape == (0, 4)
    assert poses.ids.tolist() == [5, 9] and poses.index(9) == 1 and len(poses) == 2
    for field in ("position", "rotation", "linear_velocity", "angular_velocity"):
        array = getattr(poses, field.replace("city", "citie") + "s")
        expected = np.array([numbers(getattr(body, field)) for body in bodies], array.dtype)
        assert array.tolist() == expected.tolist()
    assert failure(local.world("none").poses)[2] == "WORLD_NOT_FOUND"
    assert failure(local.world("w\0x").poses)[1] == "INVALID_ARGUMENT"
    assert failure(remote.world("w").poses)[1] == "UNIMPLEMENTED"


def test_what_needs_a_daemon_is_unimplemented(local):
    world = local.create_world("w", {})
    assert world.status().paused
    for call in (
        local.session,
        lambda: local.stub,
        local.stepper([world]).step,
        world.resume,
        world.renew_lease,
        lambda: world.claim("me"),
        lambda: world.label({"a": "b"}),
    ):
        assert failure(call)[:2] == ("UnimplementedError", "UNIMPLEMENTED")
    for field, value in {"lease_seconds": 5, "owner": "me", "durable": True}.items():
        found = failure(local.create_world, "x", {}, **{field: value})
        assert (found[1], found[3]) == ("UNIMPLEMENTED", field)
    assert failure(world.mirror, every=2)[3] == "every"
    assert [(w.name, w.subscriber_count) for w in local.list_worlds().worlds] == [("w", 0)]


def test_clients_have_their_own_worlds(local):
    local.create_world("w", {})
    with physd.Client.embedded() as other:
        assert other.list_worlds().worlds == []


def test_a_path_comes_before_the_variable_and_a_wrong_one_says_how_to_build(monkeypatch, tmp_path):
    missing = tmp_path / "libphysd.so"
    for wrong in (missing, __file__):
        message = failure(physd.Client.embedded, wrong)[4]
        assert str(wrong) in message and "scripts/build-embedded" in message
    monkeypatch.setenv("PHYSD_LIBRARY", str(missing))
    assert str(missing) in failure(physd.Client.embedded)[4]
    with physd.Client.embedded(Path(LIBRARY)) as client:
        assert client.create_world("w", {}).step().tick == 1


@pytest.mark.parametrize("folder", ["physd", "system"])
def test_the_library_is_found_beside_the_package_or_on_the_systems_path(folder, tmp_path):
    shutil.copytree(Path(physd.__file__).parent, tmp_path / "physd")
    (tmp_path / "system").mkdir()
    shutil.copy(LIBRARY, tmp_path / folder / "libphysd.so")
    paths = {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path / "system")}
    program = "import physd; c = physd.Client.embedded(); print(open('/proc/self/maps').read())"
    mapped = run(sys.executable, "-c", program, env=clean_environment() | paths)
    assert str(tmp_path / folder / "libphysd.so") in mapped


def test_the_wheel_is_pure():
    (wheel,) = PACKAGES.glob("physd-*-py3-none-any.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "libphysd" in name]


def test_a_session_serves_a_predictor(remote):
    engine = NativeEngine(None)

    def call(method, **fields):
        request = getattr(v1, f"{method}Request")(name="p", **fields)
        return engine.call(method, request.SerializeToString())

    call("CreatePredictor", player=7, body=3)
    world = remote.create_world("w", SCENES / "drop.json", paused=True)
    push = v1.Command(apply_force={"id": 3, "force": {"z": 5}})
    with remote.session() as session:
        session.watch(world, for_player={"player": 7}).ready.result()
        for tick in range(1, 121):
            session.step(world).result()
            for _, frame in session.poll():
                call("ReceiveUpdate", update=frame.player_update, time=tick / 60)
            result = v1.PredictResponse.FromString(call("Predict", time=tick / 60, commands=[push]))
            if result.input_tick:
                late = "LATE_POLICY_APPLY_NOW"
                session.apply(world, push, player=7, tick=result.input_tick, if_late=late).result()
    assert world.body(3).position.z > 1
    assert (result.confirmed_hash, result.correction_count) == (status(world).state_hash, 0)


@pytest.mark.parametrize("source", examples(PAGES["python"], "python embedded"), ids=["manual"])
def test_example(source):
    output = run(sys.executable, "-c", source, cwd=ROOT)
    assert output.splitlines() == re.findall(r"prints: (.*)", source)
