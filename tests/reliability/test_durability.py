"""What a data folder keeps, and what happens when it fails."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import physd
import pytest
import zstandard
from daemons import GROUND, RESTLESS, ball, eventually, refusal_to_start, state
from physd import v1

DROP = {"bodies": [GROUND, ball(2)]}
STORED = Path(__file__).parent / "data"


@pytest.fixture
def sql(folder):
    return folder.sql


@pytest.fixture
def faulty(start_faulty):
    return start_faulty()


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


@pytest.mark.parametrize("durable", [True, False])
def test_owner_labels_game_state_and_cancellations_outlast_a_restart(start, data, durable):
    daemon = start(data)
    stub = daemon.client.stub
    stub.CreateWorld(
        v1.CreateWorldRequest(
            name="w", paused=True, durable=durable, lease_seconds=900, pause_on_lapse=True
        )
    )
    stub.LabelWorld(v1.LabelWorldRequest(world="w", labels={"map": "ice"}))
    fence = stub.ClaimWorld(v1.ClaimWorldRequest(world="w", owner="a")).world.fence
    for score, options in [(b"2", {"tick": 1}), (b"1", {"cancel_all_batches": True})]:
        command = {"set_game_state": {"key": "score", "value": score}}
        stub.ApplyCommands(
            v1.ApplyCommandsRequest(world="w", fence=fence, commands=[command], **options)
        )
    daemon.kill() if durable else daemon.stop()
    stub = start(data).client.stub
    stub.StepWorld(v1.StepWorldRequest(name="w", fence=fence))
    world = stub.GetWorld(v1.GetWorldRequest(name="w", include_game_state=True)).world
    assert (world.owner, world.labels, world.pause_on_lapse) == ("a", {"map": "ice"}, True)
    assert world.game_state == {"score": b"1"}


def test_a_clean_stop_keeps_every_world_until_the_next_start(start, data):
    daemon = start(data)
    daemon.client.create_world("running", RESTLESS, lease_seconds=900)
    world = daemon.client.create_world("paused", DROP, paused=True)
    first = state(world)
    world.step(10)
    world.save("ten")
    tenth = state(world)
    world.apply({"add_body": ball(3, (4, 4, 4))}, request_id="once")
    world.apply({"add_body": ball(4, (8, 4, 4))}, tick=20)
    world.step(5)
    before = state(world)
    assert daemon.stop() == 0
    # A start that fails must not lose them.
    taken = start()
    assert "cannot listen" in refusal_to_start(data, f"--listen={taken.address}")

    daemon = start(data)
    running, world = daemon.client.world("running").status(), daemon.client.world("paused")
    assert (running.paused, running.durable, running.lease_seconds) == (False, False, 900)
    assert state(world) == before and world.status().paused
    assert world.apply({"add_body": ball(3, (4, 4, 4))}, request_id="once").repeated
    world.step(5)
    assert world.status().body_count == 4
    world.restore("ten")
    assert state(world) == tenth
    world.reset()
    assert state(world) == first
    daemon.kill()
    assert not start(data).client.list_worlds().worlds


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


def test_an_idle_world_keeps_its_tick(start, data):
    daemon = start(data)
    world = daemon.client.create_world("a", {"bodies": [GROUND]}, durable=True, recover_paused=True)
    time.sleep(1.5)
    eventually(lambda: world.status().tick > 100)
    seen = world.status().tick
    daemon.kill()
    assert start(data).client.world("a").status().tick >= seen - 60


def test_a_lease_outlasts_a_write_that_waits_for_the_disk(faulty, tmp_path):
    world = faulty.client.create_world("a", paused=True, durable=True, lease_seconds=2)
    (tmp_path / "stalled").touch()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(world.apply, {"add_body": ball(3)})
        time.sleep(3)
        (tmp_path / "stalled").unlink()
    assert answer.result().results[0].id == 3
    assert world.status().body_count == 1
    eventually(lambda: "lease ran out" in faulty.log())


@pytest.mark.parametrize("rows", [0, 3000])
def test_a_world_can_be_deleted_on_a_full_disk(start, data, start_faulty, folder, tmp_path, rows):
    daemon = start(data)
    for name in "ab":
        daemon.client.create_world(name, DROP, paused=True, durable=True).save("s")
    daemon.stop()
    # They lie on more pages than the rollback journal has room for.
    frame = zstandard.compress(random.Random(0).randbytes(900))
    folder.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) INSERT INTO items "
        "SELECT ?, CAST('old/' || i AS BLOB), ?, NULL FROM n LIMIT ?",
        *(b"a", frame, rows),
    )
    daemon = start_faulty()
    (tmp_path / "filled").touch()
    bulky = {"bodies": [{"user_data": random.Random(i).randbytes(4000)} for i in range(100)]}
    with pytest.raises(physd.ResourceExhaustedError, match="disk is full"):
        daemon.client.create_world("c", bulky, durable=True)
    daemon.client.world("a").delete()
    if rows:
        daemon.client.create_world("c", bulky, durable=True).delete()
    daemon.kill()
    assert not folder.keys("a")
    assert [world.name for world in start(data).client.list_worlds().worlds] == ["b"]


def test_an_inline_shape_is_stored_once_and_a_long_item_in_parts(start, data, folder):
    dice = random.Random(0)
    heights = [dice.random() for _ in range(200 * 200)]
    terrain = v1.Shape(height_field={"columns": 200, "rows": 200, "heights": heights})
    scene = v1.Scene(shapes={"inline-1": v1.Shape(sphere={"radius": 1})})
    for i in range(1, 41):
        scene.bodies.add(id=i, type="BODY_TYPE_STATIC", colliders=[{"shape": terrain}])
    for _ in range(2500):
        scene.bodies.add(user_data=dice.randbytes(4000))
    daemon = start(data)
    world = daemon.client.create_world("a", scene, paused=True).fork("b", paused=True, durable=True)
    del scene.bodies[1:40]
    with_one = daemon.client.create_world("one", scene, paused=True)
    assert len(world.snapshot()) < len(with_one.snapshot()) + terrain.ByteSize()
    with_one.delete()
    before = world.export_scene()
    daemon.kill()
    assert folder.sql("SELECT 1 FROM parts")
    daemon = start(data)
    assert daemon.client.world("b").export_scene() == before
    daemon.kill()
    folder.sql("DELETE FROM parts WHERE rowid = (SELECT max(rowid) FROM parts)")
    assert "is damaged" in start(data).log()


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE items SET key = CAST('save/t' AS BLOB) WHERE {a} AND key = CAST('save/s' AS BLOB)",
        "UPDATE items SET world = CAST('a?' AS BLOB) WHERE {a} AND key = CAST('save/s' AS BLOB)",
        "UPDATE items SET world = CAST('c' AS BLOB) WHERE {a}",
        "DELETE FROM items WHERE {a} AND key = CAST('save/s' AS BLOB)",
    ],
)
def test_a_damaged_key_is_noticed(start, data, sql, harm):
    daemon = start(data)
    for name in "ab":
        daemon.client.create_world(name, DROP, paused=True, durable=True).save("s")
    daemon.kill()
    sql(harm.format(a="world = CAST('a' AS BLOB)"))
    daemon = start(data)
    assert "cannot be recovered" in daemon.log()
    assert [world.name for world in daemon.client.list_worlds().worlds] == ["b"]


def test_a_file_that_was_emptied_is_not_taken_for_a_new_one(start, data, folder):
    daemon = start(data)
    daemon.client.create_world("a", durable=True)
    daemon.kill()
    (folder.path / "physd.db").write_bytes(b"")
    assert "has been emptied" in refusal_to_start(data)
    (folder.path / "physd.db").unlink()
    assert not start(data).client.list_worlds().worlds


def test_no_damage_to_a_snapshot_changes_its_world_in_silence(start):
    client = start().client
    world = client.create_world("a", DROP, paused=True)
    world.step(40)
    file, sound = world.snapshot(), [body.position for body in world.bodies()]
    for place in range(8, len(file)):
        flipped = file[:place] + bytes([file[place] ^ 1 << place % 8]) + file[place + 1 :]
        for damaged in (flipped, file[:place]):
            with suppress(physd.InvalidArgumentError, physd.ResourceExhaustedError):
                # Only the engine's revision can change unrefused, and that gives a warning.
                assert "engine revision" in world.reset(damaged).warnings[0]
                assert [body.position for body in world.bodies()] == sound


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
    sql("PRAGMA user_version = 3")
    file = tmp_path / "data/physd.db"
    for content, words in ((file.read_bytes(), "format version is 3"), (b"x" * 9000, "is damaged")):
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


@pytest.mark.parametrize("version", ["version_1", "version_2"])
def test_each_format_opens_whole(start, data, tmp_path, version):
    shutil.copytree(STORED / version, tmp_path / "data")
    client = start(data).client
    world = client.world("kept")
    assert (world.status().tick, world.status().saves) == (30, ["early"])
    assert [body.name for body in world.bodies()] == ["", "", "journalled"]
    assert world.body(2).position.y == pytest.approx(2 - 9.81 / 8, abs=0.02)
    assert world.apply({"add_body": ball(3, (5, 2, 0), name="journalled")}, request_id="a").repeated
    assert world.restore("early").world.tick == 10
    assert world.reset().world.tick == 0
    snapshot = client.create_world("file", STORED / version / "world.snapshot", paused=True)
    assert (snapshot.status().tick, snapshot.status().body_count) == (30, 3)
