"""One game server takes a world over from another."""

import base64

import pytest
from checks import check_mirror, synthetic, touches
from google.protobuf.json_format import ParseDict
from physd import v1
from scenes import GROUND, add, crate, step, vector
from subject import CallError, pair

pytestmark = pytest.mark.usefixtures("relay")

# Crate 2 rests, 3 rests until it is lifted, and 4 lands at about tick 34.
SCENE = {"bodies": [GROUND, crate(2, 0, 0.5), crate(3, 3, 0.5), crate(4, 6, 2)]}
LIFT = {"teleport": {"id": 3, "position": vector(3, 50, 0)}}


def writes(client):
    """Each leaves the world "w" able to take the next."""
    batch = add("w", "added")
    return [
        lambda: client.apply(**batch["apply"]),
        lambda: client.step(name="w", ticks=1),
        lambda: client.label(world="w", labels={"map": "yard"}),
        lambda: client.do(batch),
        lambda: client.do(step("w")),
        lambda: client.do({"pause": {"world": "w"}}),
        lambda: client.do({"save": {"world": "w", "save": "s"}}),
        lambda: client.do({"restore": {"world": "w", "save": "s"}}),
        lambda: client.restore(world="w", save="s"),
    ]


def check_fenced(client, owner):
    # Neither reading nor watching gives it the owner's fence.
    assert ParseDict(client.status(world="w"), v1.World()).owner == owner
    client.subscribe("w").unsubscribe()
    for write in writes(client):
        with pytest.raises(CallError, match=r"^ABORTED") as failure:
            write()
        assert (failure.value.reason, failure.value.metadata["owner"]) == ("FENCED", owner)


def test_a_claim_shuts_out_the_old_owner(client, successor, server):
    client.create(name="w", scene={}, owner="old")
    for write in writes(client):
        write()
    check_fenced(successor, "old")
    successor.claim(world="w", owner="new")
    check_fenced(client, "new")
    with pytest.raises(CallError, match=r"^ABORTED"):
        client.delete(name="w")
    for write in writes(successor):
        write()
    assert server.names("w") == ["added"] * 4
    successor.delete(name="w")


def test_a_cursor_goes_to_another_process(client, successor, server):
    client.create(name="w", scene=SCENE)
    old = client.subscribe("w", include_velocities=True)
    client.do(step("w", 2))
    old.until_tick(2)
    # These frames reach the old process, but it does not take them.
    client.do({"apply": {"world": "w", "commands": [LIFT]}}, step("w", 2))
    cursor = old.save_cursor()

    saved = v1.SavedCursor.FromString(base64.b64decode(cursor))
    assert (saved.watch.worlds, saved.watch.include_velocities) == (["w"], True)
    [place] = saved.watch.cursors
    assert (place.world, place.epoch, place.sequence) == ("w", old.last.epoch, old.last.sequence)
    assert sorted(map(pair, saved.contacts)) == [(1, 2), (1, 3)]

    client.close_session()
    server.StepWorld(name="w", ticks=60)
    new = successor.take_over(cursor, old.touching)
    assert new.last.whole == v1.WHOLE_REASON_HANDED_OVER
    assert touches([new.last]) == [(v1.END_REASON_SEPARATED, 1, 3), ("start", 1, 4)]
    assert synthetic([new.last]) == [False, False]
    check_mirror(new, server, "w", velocities=True)


def test_a_cursor_of_any_language_resumes_as_usual_afterwards(client, server, relay):
    server.CreateWorld(name="w", scene=SCENE, paused=True)
    server.StepWorld(name="w", ticks=2)
    stream = server.WatchWorlds(worlds=["w"], share_shapes=True)
    [frame] = next(stream).frames
    stream.cancel()
    place = v1.Cursor(world="w", epoch=frame.epoch, sequence=frame.sequence)
    watch = v1.WatchWorldsRequest(worlds=["w"], cursors=[place], subscription=77)
    saved = v1.SavedCursor(watch=watch, contacts=frame.contacts).SerializeToString()
    new = client.take_over(base64.b64encode(saved).decode(), {(1, 2), (1, 3)})
    assert (new.id, new.last.whole, touches([new.last])) == (1, v1.WHOLE_REASON_HANDED_OVER, [])
    with relay.cut():
        server.StepWorld(name="w", ticks=60)
    frames = new.catch_up(server, "w")
    assert not any(frame.whole for frame in frames)
    assert touches(frames) == [("start", 1, 4)]
    with pytest.raises(CallError, match=r"^INVALID_ARGUMENT"):
        client.take_over(base64.b64encode(b"\xff no cursor").decode(), set())


def test_an_expired_cursor_is_compared_with_the_whole_frame(client, server):
    client.create(name="w", scene=SCENE)
    client.do(step("w", 2))
    old = client.subscribe("w")
    cursor = old.save_cursor()
    client.close_session()
    server.RestoreWorld(world="w", start=True)
    server.ApplyCommands(world="w", commands=[LIFT])
    server.StepWorld(name="w", ticks=60)
    new = client.take_over(cursor, old.touching)
    assert new.last.whole == v1.WHOLE_REASON_EXPIRED
    assert touches([new.last]) == [(v1.END_REASON_SEPARATED, 1, 3), ("start", 1, 4)]
    assert synthetic([new.last]) == [True, True]
