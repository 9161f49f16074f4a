"""Whatever a world makes the daemon do is charged to that world."""

import contextlib
import threading

import pytest
from daemons import GROUND, RESTLESS, ball, eventually
from physd import v1
from streams import Streams

PARTS = ("step", "edit", "query", "publish", "store")
EVERYTHING = {"overlap": {"shape": {"sphere": {"radius": 1e5}}, "max_hits": 1}}


def crowd(count, **fields):
    return [ball(i + 10, (2 * (i % 50), 0.5, 2 * (i // 50)), **fields) for i in range(count)]


def seconds_of(world):
    profile = world.status().profile
    return {part: getattr(profile, f"{part}_seconds") for part in PARTS}


def query(daemon, count):
    daemon.client.stub.QueryWorld(v1.QueryWorldRequest(world="a", queries=[EVERYTHING] * count))


def edit(daemon, _):
    commands = [{"teleport": {"id": 10, "position": {"y": i % 9}}} for i in range(3000)]
    daemon.client.stub.ApplyCommands(v1.ApplyCommandsRequest(world="a", commands=commands))


def publish(daemon, _):
    with Streams(daemon) as streams:
        next(streams.frames("a"))


def store(daemon, _):
    with Streams(daemon) as streams:
        list(streams.open("SnapshotWorld", world="a"))


@pytest.mark.parametrize("work", [edit, query, publish, store])
def test_work_is_charged_to_its_own_world_and_kind(start, work):
    daemon = start()
    world = daemon.client.create_world("a", {"bodies": crowd(3000)}, paused=True)
    other = daemon.client.create_world("b", {"bodies": crowd(10)}, paused=True)
    for _ in range(5):
        work(daemon, 30)
    seconds = seconds_of(world)
    assert seconds[work.__name__] > 0.7 * sum(seconds.values())
    assert sum(seconds_of(other).values()) < 0.1 * sum(seconds.values())
    metric = f'physd_work_seconds_total{{activity="{work.__name__}"}}'
    eventually(lambda: daemon.metrics()[metric] > 0.9 * seconds[work.__name__])


@contextlib.contextmanager
def repeating(work):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            work()

    threads = [threading.Thread(target=repeat) for _ in range(2)]
    for thread in threads:
        thread.start()
    yield
    stop.set()
    for thread in threads:
        thread.join()


def test_queries_alone_make_a_world_overrun_and_load_the_daemon(start):
    daemon = start()
    scene = {
        "settings": {"disable_sleeping": True, "tick_rate_hz": 200},
        "bodies": [GROUND, ball(2), *crowd(3000, type="BODY_TYPE_STATIC")],
    }
    world = daemon.client.create_world("a", scene)
    with repeating(lambda: query(daemon, 200)):
        eventually(lambda: world.status().overrunning)
        eventually(lambda: 2 * daemon.status().load > 0.5 * world.status().load > 0)
    eventually(lambda: not world.status().overrunning)
    world.pause()
    # GetWorld would itself be a load on the world.
    eventually(lambda: daemon.status().load == daemon.client.list_worlds().worlds[0].load == 0)


def test_the_profile_names_the_costliest_subscribers(start):
    daemon = start()
    world = daemon.client.create_world("a", RESTLESS | {"bodies": crowd(2000)}, paused=True)
    with Streams(daemon) as streams:
        readers = [
            streams.frames("a", every=10_000 - i, interest={"bodies": [1]}) for i in range(6)
        ]
        readers += [streams.frames("a", include_velocities=True) for _ in range(2)]
        for reader in readers:
            next(reader)
        world.step(3)
        request = v1.GetWorldRequest(name="a", include_costliest=True)
        costliest = daemon.client.stub.GetWorld(request).world.profile.costliest_subscribers
    assert len(costliest) == 5
    assert costliest[0].options.include_velocities and costliest[0].count == 2
    assert "127.0.0.1" in costliest[0].peer
    assert costliest[0].bytes_per_second > 100 * costliest[1].bytes_per_second
    assert not world.status().profile.costliest_subscribers


def test_the_profile_names_the_costliest_body_and_books_characters_apart(start):
    daemon = start()
    deck = {"id": 2, "name": "deck", "position": {"y": 0.1}}
    deck["colliders"] = [{"shape": {"box": {"half_extents": (100, 0.1, 100)}}}]
    walker = ball(3, (-9, 0.7, -9), character={})
    balls = [ball(0, (2 * i, 0.7, 0)) for i in range(40)]
    scene = RESTLESS | {"bodies": [GROUND, deck, walker, *balls]}
    daemon.client.create_world("a", scene, paused=True).step(30)
    request = v1.GetWorldRequest(name="a", include_costliest=True)
    profile = daemon.client.stub.GetWorld(request).world.profile
    assert profile.costliest_bodies[0].name == "deck"
    assert 0 < profile.character_seconds < profile.step_seconds
    eventually(lambda: daemon.metrics()['physd_work_seconds_total{activity="characters"}'] > 0)


def test_a_recording_has_what_was_read(start):
    daemon = start()
    world = daemon.client.create_world("a", RESTLESS, paused=True)
    with Streams(daemon) as streams:
        early = streams.frames("a", every=2)
        next(early)
        recording = streams.open("RecordWorld", world="a")
        file = next(recording).part.data
        world.step(5)
        query(daemon, 2)
        with Streams(daemon) as others:
            late = others.frames("a", every=3)
            next(late)
            world.step(2)
        eventually(lambda: world.status().subscriber_count == 1)
        world.delete()
        file += b"".join(response.part.data for response in recording)
    reads = v1.Snapshot.FromString(file.removeprefix(b"physdsnp")).reads
    assert [(read.tick, read.WhichOneof("kind")) for read in reads] == [
        (0, "subscribed"),
        (5, "query"),
        (5, "subscribed"),
        (7, "unsubscribed"),
    ]
    assert (reads[0].subscribed.every, reads[2].subscribed.every) == (2, 3)
    assert reads[3].subscription == reads[2].subscription != reads[0].subscription
    assert len(reads[1].query.queries) == 2 and not reads[1].query.world
    assert daemon.client.create_world("copy", file, paused=True).status().body_count == 2
