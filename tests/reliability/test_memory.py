"""Whatever asks for more than --max-memory-mib is refused, the rest run on, and memory returns."""

import contextlib
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import grpc
import physd
import pytest
from daemons import GROUND, RESTLESS, ball, eventually, skip_if_sanitized
from physd import v1
from streams import Streams, replies

LIMIT_MIB = 128
LIMIT = f"--max-memory-mib={LIMIT_MIB}"
CUBE = {"colliders": [{"shape": {"box": {"half_extents": (0.5, 0.5, 0.5)}}}]}
TERRAIN = {"height_field": {"columns": 400, "rows": 400, "heights": [0] * 400**2}}


def mebibytes(daemon, kind):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(kind + r":\s+(\d+)", status)[1]) >> 10


def refused():
    return pytest.raises(physd.ResourceExhaustedError, match="--max-memory-mib")


def spread(count):
    return {"bodies": [ball(2 + i, (2 * (i % 50), 0.5, 2 * (i // 50))) for i in range(count)]}


@pytest.fixture
def daemon(start, data):
    """Each test must leave it within its limit, with a bystander that has never stopped."""
    daemon = start(data, LIMIT)
    skip_if_sanitized(daemon, "AddressSanitizer keeps what is freed")
    bystander = daemon.client.create_world("bystander", RESTLESS)
    at_rest = mebibytes(daemon, "VmRSS")
    yield daemon
    bystander.apply({"add_body": ball()})
    assert not bystander.status().paused
    assert mebibytes(daemon, "VmHWM") <= LIMIT_MIB
    for world in daemon.client.list_worlds().worlds:
        daemon.client.world(world.name).delete()
    eventually(lambda: mebibytes(daemon, "VmRSS") < at_rest + LIMIT_MIB / 4)
    daemon.client.create_world("new", RESTLESS)


def test_a_pile_stops_its_world_until_it_is_cleared(daemon):
    pile = {"bodies": [CUBE | {"id": i} for i in range(1, 951)]}
    world = daemon.client.create_world("a", pile, paused=True)
    with refused():
        world.step()
    assert "450775 pairs" in world.status().stop_reason
    world.apply(*[{"remove_body": {"id": i}} for i in range(30, 951)])
    assert world.step(5).tick == 5


def test_piles_that_each_would_fit_do_not_step_at_once(daemon):
    def try_step(name):
        with contextlib.suppress(physd.ResourceExhaustedError):
            daemon.client.create_world(name, {"bodies": [CUBE] * 250}, paused=True)
        with contextlib.suppress(grpc.RpcError):
            return daemon.client.stub.StepWorld(v1.StepWorldRequest(name=name))

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(try_step, "abcdefgh"))
    assert any(results) and not all(results)


def test_a_durable_pile_does_not_keep_a_daemon_from_starting(start, data):
    roomy = start(data)
    roomy.client.create_world("sound", RESTLESS, durable=True)
    roomy.client.create_world("pile", {"bodies": [CUBE] * 500}, paused=True, durable=True)
    roomy.client.world("pile").resume()
    eventually(lambda: roomy.client.world("pile").status().tick > 0)
    roomy.kill()
    for _ in range(2):
        daemon = start(data, LIMIT)
        eventually(lambda d=daemon: d.client.world("pile").status().stop_reason)
        assert "--max-memory-mib" in daemon.client.world("pile").status().stop_reason
        assert not daemon.client.world("sound").status().paused
        daemon.kill()


def test_a_history_that_outgrows_the_daemon_stops_its_world(start):
    daemon = start(LIMIT)
    skip_if_sanitized(daemon, "AddressSanitizer alone takes more than the limit")
    settings = {"history_seconds": 10, "tick_rate_hz": 1000, "gravity": (0, -1, 0), "substeps": 1}
    world = daemon.client.create_world("a", spread(1000) | {"settings": settings}, paused=True)
    with refused():
        world.step(10_000)
    # It is measured after each step, so it stops a little late.
    assert mebibytes(daemon, "VmHWM") < LIMIT_MIB * 1.125


@pytest.mark.parametrize("named", [False, True])
def test_a_height_field_is_held_once(start, named):
    """The world, its start and the messages that describe it share the samples."""
    daemon = start()
    heights = [(index * 7919 % 10007) / 1024 for index in range(2000**2)]
    shape = v1.Shape(height_field={"columns": 2000, "rows": 2000, "heights": heights})
    collider = {"shape_name": "t"} if named else {"shape": shape}
    ground = {"type": v1.BODY_TYPE_STATIC, "colliders": [collider]}
    scene = {"shapes": {"t": shape} if named else {}, "bodies": [ground]}
    skip_if_sanitized(daemon, "AddressSanitizer keeps what is freed")
    daemon.client.create_world("first", RESTLESS)
    before = mebibytes(daemon, "VmRSS")
    world = daemon.client.create_world("a", scene, paused=True)
    file = world.snapshot()
    daemon.client.create_world("b", file, paused=True)
    eventually(lambda: (mebibytes(daemon, "VmRSS") - before << 20) / len(heights) < 8)
    print(f"{(mebibytes(daemon, 'VmRSS') - before << 20) / len(heights):.1f} bytes a sample")
    assert shape.SerializeToString() in file
    world.reset()
    assert world.snapshot() == file


def test_small_commands_that_make_big_shapes(daemon):
    world = daemon.client.create_world("a", {"shapes": {"t": TERRAIN}, "bodies": [GROUND]})
    with refused():
        for i in range(1000):
            collider = {"body_id": 1, "shape_name": "t", "scale": (2 + i, 1, 1)}
            world.apply({"add_collider": collider})


@pytest.mark.parametrize("grow", ["bodies", "labels", "queue", "saves", "forks", "restores"])
def test_growth_of_any_kind(daemon, grow):
    client = daemon.client
    world = client.create_world("a", spread(2000), paused=True)
    file = world.snapshot()
    labels = [{"add_body": {"user_data": bytes(4000)}}] * 200
    steps = {
        "bodies": lambda _: world.apply(*[{"add_body": {}}] * 3000),
        "labels": lambda _: world.apply(*labels),
        "queue": lambda i: client.create_world(f"q{i}", paused=True).apply(*labels * 5, tick=9),
        "saves": lambda i: world.save(f"s{i}"),
        "forks": lambda i: world.fork(f"f{i}", paused=True),
        "restores": lambda i: empty[i].reset(file),
    }
    empty = [client.create_world(f"e{i}", paused=True) for i in range(100 * (grow == "restores"))]
    with refused():
        for i in range(1000):
            steps[grow](i)


def test_a_file_that_would_decode_to_much(daemon, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"bodies": [{}] * 500_000}))
    with refused():
        daemon.client.import_scene(tmp_path / "a.json")
    with refused():
        daemon.client.create_world("a", v1.Scene(bodies=[{}] * 400_000))


def test_queries_wait_for_their_reader(daemon):
    daemon.client.create_world("a", spread(1000), paused=True)
    query = {"world": "a", "queries": [{"overlap": {"shape": {"sphere": {"radius": 500}}}}]}
    with Streams(daemon) as streams:
        send, outputs = streams.exchange()
        send([{"tag": tag, "query": query} for tag in range(2000)])
        eventually(lambda: mebibytes(daemon, "VmRSS") > 32)
        # The world is not held up, and is done with all that it will do unread.
        for _ in range(500):
            daemon.client.world("a").apply({"wake_body": {"id": 2}})
        answers = [(reply.tag, reply.code) for reply in islice(replies(outputs), 2000)]
    assert answers == [(tag, 0) for tag in range(2000)]


@pytest.mark.parametrize("call", ["WatchWorlds", "RecordWorld", "SnapshotWorld"])
def test_streams_that_are_never_read(daemon, call):
    dice = random.Random(0)
    scene = {"bodies": [{"user_data": dice.randbytes(4000)} for _ in range(2000)]}
    world = daemon.client.create_world("a", scene, paused=True)
    fields = {"worlds": ["a"]} if call == "WatchWorlds" else {"world": "a"}
    counter = f'physd_calls_total{{code="RESOURCE_EXHAUSTED",method="{call}"}}'
    with Streams(daemon) as streams:
        calls = []
        while counter not in daemon.metrics():
            calls.append(streams.open(call, **fields))
            world.apply()
            assert len(calls) < 500


def test_going_back_and_forth_between_saves_leaves_nothing_behind(start):
    scene = {"bodies": [GROUND, *(ball(2 + i, (2 * i, 0.6, 0)) for i in range(20))]}
    world = start().client.create_world("a", scene, paused=True)
    world.save("air")
    world.step(20)
    world.save("down")
    for save in ("air", "down") * 50 + ("air",):
        world.restore(save)
    assert [event.WhichOneof("kind") for event in world.step().events] == ["collision_ended"] * 20
