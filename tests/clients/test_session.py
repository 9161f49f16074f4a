"""A session's inputs and subscriptions, on a connection that holds."""

import base64
import random

import pytest
from checks import check_mirror, synthetic, touches
from google.protobuf.json_format import ParseDict
from physd import v1
from pytest import approx
from scenes import GROUND, add, apply, crate, mover, query, ray_down, step, vector
from subject import CallError, Subject, wait_until

pytestmark = pytest.mark.usefixtures("relay")

# Crates 2 to 9, each at ten times its id, which never sleep.
ROW = {
    "bodies": [GROUND, *(crate(i, 10 * i, 0.5) for i in range(2, 10))],
    "settings": {"disable_sleeping": True},
}


def near(body_id):
    return {"region": {"center": vector(10 * body_id, 0, 0), "radius": 2}}


def test_inputs_are_done_in_order(client, server):
    client.create(name="w", scene={"bodies": [GROUND]})
    first_epoch = server.status("w").epoch
    tickets = client.send(
        apply("w", {"add_body": crate(2, 0, 5)}),
        query("w", ray_down(0)),
        {"save": {"world": "w", "save": "high"}},
        step("w", 120),
        query("w", ray_down(0)),
        {"restore": {"world": "w", "save": "high"}},
        query("w", ray_down(0)),
        {"restore": {"world": "w"}},
        query("w", ray_down(0)),
    )
    assert client.wait(tickets[0], v1.ApplyCommandsResponse).results[0].id == 2
    answers = [client.wait(tickets[i], v1.QueryWorldResponse) for i in (1, 4, 6, 8)]
    assert [answer.tick for answer in answers] == [0, 120, 0, 0]
    distances = [answer.results[0].hits[0].distance for answer in answers]
    assert distances == approx([4.5, 9, 4.5, 10], abs=0.01)
    saved, stepped, restored, reset = (client.wait(tickets[i], v1.Moment) for i in (2, 3, 5, 7))
    assert (saved.tick, stepped.tick, restored.tick) == (0, 120, 0)
    assert saved.epoch == stepped.epoch == first_epoch != restored.epoch
    assert reset.epoch == server.status("w").epoch

    client.do({"pause": {"world": "w", "resume": True}})
    assert not server.status("w").paused
    paused = client.wait(*client.send({"pause": {"world": "w"}}), v1.Moment)
    assert (server.status("w").paused, server.status("w").tick) == (True, paused.tick)


def test_a_failure_ends_only_its_input(client, server):
    client.create(name="w", scene={})
    wrong = apply("w", {"wake_body": {"id": 7}})
    tickets = client.send(add("w", "before"), wrong, step("none"), add("w", "after"))
    # Nobody waits for this one.
    client.send(wrong)
    client.wait(tickets[3])
    with pytest.raises(CallError, match=r"^NOT_FOUND: commands\[0\]\.wake_body") as failure:
        client.wait(tickets[1])
    assert failure.value.field.startswith("commands[0].wake_body")
    with pytest.raises(CallError, match=r"^NOT_FOUND") as failure:
        client.wait(tickets[2])
    assert failure.value.reason == "WORLD_NOT_FOUND"
    with pytest.raises(CallError, match=r"^NOT_FOUND"):
        client.subscribe("none")
    with pytest.raises(CallError, match=r"^INVALID_ARGUMENT.*every"):
        client.subscribe("w", every=10_001)
    with pytest.raises(CallError, match=r"^ABORTED"):
        client.do({"step": {"world": "w", "epoch": 1}})
    client.do(add("w", "last"))
    assert server.names("w") == ["before", "after", "last"]


def test_only_failures_that_nobody_asks_for_are_logged(language, drivers, relay, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as stderr, Subject(drivers[language], stderr=stderr) as client:
        client.connect(server=relay.address)
        client.create(name="w", scene={})
        tickets = client.send(step("asked"), step("asked-later"), step("w"))
        for ticket in tickets[:2]:
            with pytest.raises(CallError, match=r"^NOT_FOUND"):
                client.wait(ticket)
        client.wait(tickets[2])
        client.send(step("ignored"))
        wait_until(lambda: "ignored" in log.read_text())

        # Closing loses an input, where cancelling withdraws one.
        relay.silence(new_connections=True)
        cancelled, _ = client.send(step("w"), step("w"))
        client.cancel(ticket=cancelled)
        client.close_session()
        wait_until(lambda: "closed" in log.read_text())
        assert len(log.read_text().splitlines()) == 2, log.read_text()


def test_more_inputs_than_a_request_takes(client, server):
    client.create(name="w", scene={})
    tickets = client.send(*[step("w")] * 10_050)
    assert client.wait(tickets[-1], v1.Moment).tick == 10_050


def test_many_worlds_and_subscriptions(client, server):
    for name in "ab":
        client.create(name=name, scene=ROW)
    players = {i: client.subscribe("a", interest=near(i)) for i in range(2, 10)}
    everything, other = client.subscribe("a"), client.subscribe("b", precision={})
    assert [each.id for each in (*players.values(), everything, other)] == [*range(1, 11)]
    client.do(step("a", 5), step("b", 7))
    for body_id, player in players.items():
        frames = player.until_tick(5)
        assert {(frame.world, frame.subscription) for frame in frames} == {("a", player.id)}
        assert player.body_ids() == [1, body_id]
        assert player.touching == {(1, body_id)}
    everything.until_tick(5)
    check_mirror(everything, server, "a")
    other.until_tick(7)
    check_mirror(other, server, "b", position=1e-3, angle=2e-3)

    players[2].unsubscribe()
    client.do(step("a"))
    assert players[3].until_tick(6)
    other.unsubscribe()
    wait_until(lambda: server.status("b").subscriber_count == 0)


def test_options_change_in_place(client, server, relay):
    client.create(name="w", scene=ROW)
    client.do(step("w", 2))
    player = client.subscribe("w", interest=near(2))
    player.update(options={"interest": near(3)})
    client.do(step("w"))
    frames = player.until_tick(3)
    assert not any(frame.whole for frame in frames)
    assert [body for frame in frames for body in frame.left_bodies] == [2]
    assert [body for frame in frames for body in frame.entered_bodies] == [3]
    assert set(touches(frames)) == {(v1.END_REASON_LEFT, 1, 2), ("start", 1, 3)}
    assert synthetic(frames) == [True, True]
    assert player.body_ids() == [1, 3]

    # Options that were refused are not those that it resumes with.
    with pytest.raises(CallError, match=r"^INVALID_ARGUMENT"):
        player.update(options={"every": 10_001})
    with relay.cut():
        server.StepWorld(name="w")
    assert not any(frame.whole for frame in player.until_tick(4))
    assert player.body_ids() == [1, 3]


def test_a_subscription_ends_with_its_world(client, server, relay):
    for name in "ab":
        client.create(name=name, scene={"bodies": [GROUND, crate(2, 0, 0.5)]})
        client.do(step(name, 2))
    doomed, lasting = client.subscribe("a"), client.subscribe("b")
    server.DeleteWorld(name="a")
    last = doomed.take(doomed.next())
    assert (last.deleted, touches([last])) == (True, [(v1.END_REASON_REMOVED, 1, 2)])
    assert doomed.next() is None
    for too_late in (doomed.save_cursor, lambda: doomed.update(options={})):
        with pytest.raises(CallError, match=r"^FAILED_PRECONDITION"):
            too_late()

    # A new world of that name is not watched, and one that goes in a gap ends likewise.
    with relay.cut():
        server.CreateWorld(name="a", paused=True)
        server.DeleteWorld(name="b")
    last = lasting.take(lasting.next())
    assert (last.deleted, last.tick, lasting.touching) == (True, 2, set())
    assert lasting.next() is None
    client.do(step("a"))
    assert server.status("a").subscriber_count == 0


def test_idle_ticks_and_standing_queries(client):
    client.create(name="w", scene={"bodies": [GROUND]}, paused=False)
    subscription = client.subscribe("w", idle_ticks=True, queries=[ray_down(0)])
    for frame in subscription.until_tick(subscription.last.tick + 5):
        assert frame.query_results[0].hits[0].distance == approx(10)


def test_no_collision_is_made_up_for_those_who_want_none(client, server):
    client.create(name="w", scene={"bodies": [GROUND, crate(2, 0, 0.5)]})
    client.do(step("w", 2))
    subscription = client.subscribe("w", events={"kinds": ["EVENT_KIND_IMPACT"]})
    frames = [subscription.last]
    server.RestoreWorld(world="w", start=True)
    server.StepWorld(name="w", ticks=2)
    server.DeleteWorld(name="w")
    assert touches(frames + subscription.until(lambda frame: frame.deleted)) == []


def test_frames_that_wait_do_not_hold_up_replies(client, server):
    client.create(name="w", scene={"bodies": [mover(1)]})
    subscription = client.subscribe("w")
    with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
        subscription.next(timeout=0.05)
    for _ in range(300):
        client.do(step("w"))
    assert int(subscription.state()["tick"]) == 0, "the mirror advances only as frames are taken"
    ticks = [frame.tick for frame in subscription.until_tick(300)]
    assert ticks == sorted(ticks)
    check_mirror(subscription, server, "w")


def test_frames_that_wait_do_not_hold_up_another_subscription(client, server):
    for name in "ab":
        client.create(name=name, scene={"bodies": [mover(1)]})
    client.subscribe("a")
    followed = client.subscribe("b")
    # That makes more frames than may wait.
    client.do(*[step("a")] * 300)
    for tick in range(1, 4):
        server.StepWorld(name="b")
        assert followed.take(followed.next()).tick == tick


def test_taking_over_from_a_cursor_that_has_no_frame(client):
    client.create(name="w", scene={"bodies": [GROUND]})
    cursor = v1.SavedCursor(watch={"worlds": ["w"]}).SerializeToString()
    assert client.take_over(base64.b64encode(cursor).decode(), set()).body_ids() == [1]


def test_frame_in_parts(client, server):
    chance = random.Random(3)
    data = [base64.b64encode(chance.randbytes(4096)).decode() for _ in range(800)]
    server.CreateWorld(name="w", scene={"bodies": [{"user_data": d} for d in data]}, paused=True)
    check_mirror(client.subscribe("w"), server, "w")


def test_packed_input_and_poses(client, server):
    client.create(name="w", scene={"bodies": [crate(i, i, 5 * i, mass=1) for i in (7, 2, 5, 9)]})
    subscription = client.subscribe("w")
    push = {"apply_forces": {"ids": [2, 7], "forces": [60, 0, 0, 0, 0, -120]}}
    spin = {"set_velocity": {"id": 9, "angular": vector(1, 2, 3)}}
    client.do(apply("w", push, spin, {"remove_body": {"id": 5}}), step("w", 60))
    subscription.until_tick(60)
    packed = subscription.packed_poses()
    bodies = {body.id: body for body in server.bodies("w")}
    assert sorted(map(int, packed["ids"])) == [2, 7, 9]
    assert (bodies[2].position.x, bodies[7].position.z) == approx((3, -2), abs=0.02)
    for row, body_id in enumerate(packed["ids"]):
        position, rotation = bodies[int(body_id)].position, bodies[int(body_id)].rotation
        assert packed["positions"][3 * row :][:3] == [position.x, position.y, position.z]
        expected = [rotation.x, rotation.y, rotation.z, rotation.w]
        assert packed["rotations"][4 * row :][:4] == approx(expected, abs=1e-6)


def test_each_query_has_its_own_status(client):
    client.create(name="w", scene={"bodies": [GROUND], "settings": {"history_seconds": 1}})
    client.step(name="w", ticks=3)
    queries = [{**ray_down(0), "at_tick": 99}, ray_down(0)]
    for answer in (client.query(world="w", queries=queries), *client.do(query("w", *queries))):
        answer = ParseDict(answer, v1.QueryWorldResponse())
        assert answer.tick == 3
        assert answer.results[0].error.reason == "OUTSIDE_HISTORY"
        assert answer.results[1].hits[0].body == 1
