"""What a data folder keeps, and what happens when it fails."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import physd
import pytest
from daemons import GROUND, PROGRAMS, RESTLESS, ball, eventually, refusal_to_start, state
from physd import v1

DROP = {"bodies": [GROUND, ball(2)]}
VERSION_1 = Path(__file__).parent / "data/version_1"


@pytest.fixture
def sql(tmp_path):
    def run(statement, *values):
        with closing(sqlite3.connect(tmp_path / "data/physd.db")) as database, database:
            return database.execute(statement, values).fetchall()

    return run


@pytest.fixture
def faulty(start, data, tmp_path):
    """A daemon whose disk has the faults named by files in tmp_path."""
    env = {"LD_PRELOAD": str(PROGRAMS / "libdisk_faults.so"), "DISK_FAULTS": str(tmp_path)}
    yield start(data, env=env | {"ASAN_OPTIONS": "verify_asan_link_order=0"})
    (tmp_path / "stalled").unlink(missing_ok=True)


def answer_of(world):
    """Nothing while the daemon cannot even read the world back."""
    with suppress(physd.Error):
        return state(world)


def test_only_durable_worlds_come_back_and_as_they_ask(start, data):
    daemon = start(data)
    epoch = (
        daemon.client.create_world("running", DROP, durable=True, lease_seconds=900).status().epoch
    )
    daemon.client.create_world("paused", DROP, durable=True).pause()
    daemon.client.create_world("careful", DROP, durable=True, recover_paused=True)
    daemon.client.create_world("deleted", DROP, durable=True).delete()
    daemon.client.create_world("fleeting", DROP).fork("fork", durable=True)
    daemon.kill()
    client = start(data).client
    worlds = {world.name: world for world in client.list_worlds().worlds}
    paused = {name: world.paused for name, world in worlds.items()}
    assert paused == {"careful": True, "fork": False, "paused": True, "running": False}
    assert worlds["running"].epoch != epoch
    assert worlds["running"].lease_seconds == 900


def test_a_durable_world_needs_a_folder(start):
    with pytest.raises(physd.FailedPreconditionError, match="--data-dir"):
        start().client.create_world("a", durable=True)


def test_steps_saves_restores_and_queued_batches_survive(start, data):
    daemon = start(data)
    world = daemon.client.create_world("a", DROP, paused=True, durable=True)
    first = state(world)
    world.step(10)
    world.save("ten")
    world.save("gone")
    world.delete_save("gone")
    tenth = state(world)
    world.apply({"add_body": ball(3)})
    world.restore("ten")
    world.apply({"add_body": ball(4, (3, 3, 3))}, tick=50)
    world.step(7)
    before = state(world)
    daemon.kill()
    world = start(data).client.world("a")
    assert state(world) == before
    assert world.status().saves == ["ten"]
    world.step(40)
    assert [body.id for body in world.bodies()] == [1, 2, 4]
    world.restore("ten")
    assert state(world) == tenth
    world.reset()
    assert state(world) == first


def test_sigterm_leaves_no_journal_and_keeps_request_ids(start, data, sql):
    daemon = start(data)
    world = daemon.client.create_world("a", RESTLESS, durable=True)
    added = world.apply({"add_body": ball()}, request_id="once")
    assert daemon.stop() == 0
    assert sorted(sql("SELECT key FROM items")) == [(b"checkpoint",), (b"start",), (b"status",)]
    world = start(data).client.world("a")
    again = world.apply({"add_body": ball()}, request_id="once")
    assert again.repeated and again.results == added.results
    assert world.status().body_count == 3 and not world.status().paused


def test_checkpoints_shorten_the_journal(start, data, sql):
    daemon = start(data)
    world = daemon.client.create_world("a", RESTLESS, paused=True, durable=True)
    for i in range(20):
        world.apply({"add_body": ball(position=(i, 2, 3))})
        world.step(3000)
    before = state(world)
    daemon.kill()
    assert len(sql("SELECT key FROM items")) < 20
    assert state(start(data).client.world("a")) == before


def test_replies_on_a_stream_keep_their_order(start, data):
    client = start(data).client
    client.create_world("a", RESTLESS, durable=True)
    kinds = [
        {"apply": {"world": "a", "commands": [{"wake_body": {"id": 2}}]}},
        {"query": {"world": "a"}},
        {"apply": {"world": "a", "commands": [{"wake_body": {"id": 99}}]}},
    ]
    request = v1.ExchangeRequest(inputs=[{"tag": tag, **kinds[tag % 3]} for tag in range(90)])
    responses = client.stub.Exchange(iter([request]))
    replies = [output.reply for response in responses for output in response.outputs]
    assert [reply.tag for reply in replies] == list(range(90))
    assert [reply.code for reply in replies] == [0, 0, 5] * 30


@pytest.mark.parametrize(("fault", "words"), [("full", "disk is full"), ("unsynced", "I/O error")])
def test_a_failed_write_is_refused_and_undone(start, data, faulty, tmp_path, fault, words):
    world = faulty.client.create_world("a", DROP, paused=True, durable=True)
    other = faulty.client.create_world("fleeting", RESTLESS)
    world.apply({"add_body": ball(3, (2, 2, 2))})
    stored = state(world)
    for write in (
        lambda: world.apply({"add_body": ball(4)}),
        lambda: world.step(5),
        world.delete,
        lambda: faulty.client.create_world("b", durable=True),
    ):
        (tmp_path / fault).touch()
        with pytest.raises(physd.Error, match=f"data folder cannot be written.*{words}"):
            write()
        assert answer_of(world) in (stored, None)
        other.apply({"add_body": ball()})
        (tmp_path / fault).unlink()
        eventually(lambda: answer_of(world))
        assert state(world) == stored
    assert words in world.status().stop_reason and words in faulty.log()

    world.apply({"add_body": ball(5, (4, 4, 4))})
    world.step(3)
    mended = state(world)
    faulty.kill()
    client = start(data).client
    assert [world.name for world in client.list_worlds().worlds] == ["a"]
    assert state(client.world("a")) == mended


def test_a_stalled_disk_holds_back_answers_and_ticks(faulty, tmp_path):
    world = faulty.client.create_world("a", RESTLESS, durable=True)
    other = faulty.client.create_world("fleeting", RESTLESS)
    (tmp_path / "stalled").touch()
    tick = world.status().tick
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(world.apply, {"add_body": ball(3)})
        eventually(lambda: other.status().tick > tick + 100)
        held, answered = world.status().tick, answer.done()
        (tmp_path / "stalled").unlink()
    assert held <= tick + 60 and not answered
    assert answer.result().results[0].id == 3
    eventually(lambda: world.status().tick > held)


def test_a_long_idle_time_is_stored_before_the_next_frame(start, data):
    daemon = start(data)
    script = [{"tick": 25, "commands": [{"add_body": ball(2)}]}]
    scene = {"settings": {"tick_rate_hz": 10}, "script": script}
    mirror = daemon.client.create_world("a", scene, durable=True, recover_paused=True).mirror()
    frame = next(frame for frame in mirror if frame.bodies)
    daemon.kill()
    mirror.close()
    assert start(data).client.world("a").status().tick >= frame.tick - 10


def test_a_lease_deletes_a_durable_world_for_good(start, data):
    daemon = start(data)
    daemon.client.create_world("a", durable=True, lease_seconds=0.1)
    eventually(lambda: "lease ran out" in daemon.log())
    daemon.kill()
    assert not start(data).client.list_worlds().worlds


@pytest.mark.parametrize("key", [b"checkpoint", b"status", b"journal/00000000000000000000"])
@pytest.mark.parametrize("harm", ["flip", "cut", "drop"])
def test_a_damaged_record_costs_only_its_world(start, data, sql, key, harm):
    daemon = start(data)
    for name in "ab":
        world = daemon.client.create_world(name, DROP, paused=True, durable=True)
        world.apply({"add_body": ball(3)})
    sound = state(world)
    daemon.kill()
    where = "WHERE world = ? AND key = ?"
    [(record,)] = sql(f"SELECT data FROM items {where}", b"a", key)
    harmed = record[:-5] + (bytes([record[-5] ^ 1]) + record[-4:] if harm == "flip" else b"")
    if harm == "drop":
        sql(f"DELETE FROM items {where}", b"a", key)
    else:
        sql(f"UPDATE items SET data = ? {where}", harmed, b"a", key)

    daemon = start(data)
    assert f"world a: cannot be recovered: the item {key.decode()} is" in daemon.log()
    assert state(daemon.client.world("b")) == sound
    with pytest.raises(physd.Error, match="cannot be recovered"):
        daemon.client.world("a").status()
    with pytest.raises(physd.AlreadyExistsError):
        daemon.client.create_world("a", durable=True)
    daemon.client.stub.DeleteWorld(v1.DeleteWorldRequest(name="a"))
    assert daemon.client.create_world("a", durable=True).status().body_count == 0


def test_a_folder_that_is_not_ours_to_use_is_left_alone(start, data, sql, tmp_path):
    daemon = start(data)
    world = daemon.client.create_world("a", durable=True)
    assert "a second daemon" in refusal_to_start(data)
    world.apply({"add_body": ball()})
    daemon.stop()
    assert "--shard" in refusal_to_start(data, "--shard=1")
    sql("PRAGMA user_version = 2")
    file = tmp_path / "data/physd.db"
    for content, words in ((file.read_bytes(), "format version is 2"), (b"x" * 9000, "is damaged")):
        file.write_bytes(content)
        assert words in refusal_to_start(data)
        assert file.read_bytes() == content
    assert "cannot be created" in refusal_to_start(f"--data-dir={file}/inside")


def test_lower_limits_do_not_keep_a_world_from_coming_back(start, data):
    daemon = start(data)
    world = daemon.client.create_world("a", DROP, durable=True)
    world.apply({"add_body": ball(3)}, {"add_body": ball(4, (5, 5, 5))})
    daemon.kill()
    assert (
        start(data, "--max-bodies=1", "--max-commands=1").client.world("a").status().body_count == 4
    )


def test_format_version_1_opens_whole(start, data, tmp_path):
    shutil.copytree(VERSION_1, tmp_path / "data")
    client = start(data).client
    world = client.world("kept")
    assert (world.status().tick, world.status().saves) == (30, ["early"])
    assert [body.name for body in world.bodies()] == ["", "", "journalled"]
    assert world.body(2).position.y == pytest.approx(2 - 9.81 / 8, abs=0.02)
    assert world.apply({"add_body": ball(3, (5, 2, 0), name="journalled")}, request_id="a").repeated
    assert world.restore("early").world.tick == 10
    assert world.reset().world.tick == 0
    snapshot = client.create_world("file", VERSION_1 / "world.snapshot", paused=True)
    assert (snapshot.status().tick, snapshot.status().body_count) == (30, 3)
