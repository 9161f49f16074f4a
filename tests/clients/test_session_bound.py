"""A subscription whose frames are not taken is suspended, and goes on once they are."""

import pytest
from checks import by_id, check_mirror, synthetic, touches
from physd import v1
from scenes import GROUND, apply, crate, large_field, step, vector
from subject import CallError, wait_until

pytestmark = pytest.mark.usefixtures("relay")

# The frames that may wait in a subscription.
BOUND = 256
# Crates 2 and 3 rest on the ground, and the clock soon makes a bound's worth of frames.
SCENE = {
    "bodies": [GROUND, crate(2, 20, 0.5), crate(3, 30, 0.5)],
    "settings": {"tick_rate_hz": 2000, "disable_sleeping": True},
}


def only(body_id):
    return {"idle_ticks": True, "interest": {"bodies": [body_id]}}


def hop(client):
    """Lifts crate 2 and puts it back, which a whole frame would not show."""
    for height in (5, 0.5):
        client.do(apply("w", {"teleport": {"id": 2, "position": vector(20, height, 0)}}))
        client.do(step("w", 2))


def watch_until_suspended(client, server, **options):
    """Leaves the world paused."""
    subscription = client.subscribe("w", **options)
    server.ResumeWorld(name="w")
    wait_until(lambda: server.status("w").subscriber_count == 0)
    server.PauseWorld(name="w")
    return subscription


def watch_until_full(client):
    """The world stays paused, and is stepped past the bound."""
    subscription = client.subscribe("w")
    client.do(*[step("w")] * (BOUND + 20))
    return subscription


def check_hops(frames, count):
    seen = [(kind == "start", a, b) for kind, a, b in touches(frames)]
    assert seen == [(False, 1, 2), (True, 1, 2)] * count
    assert not any(synthetic(frames))


@pytest.fixture(autouse=True)
def world(server):
    server.CreateWorld(name="w", scene=SCENE, paused=True)
    server.StepWorld(name="w", ticks=2)


def test_an_unread_subscription_stays_bounded_and_loses_nothing(client, server):
    read = client.subscribe("w", every=200)
    unread = client.subscribe("w", idle_ticks=True)
    client.do({"pause": {"world": "w", "resume": True}})
    while read.last.tick < 4 * BOUND or server.status("w").subscriber_count > 1:
        client.do(apply("w", {"wake_body": {"id": 3}}))
        read.take(read.next())
    client.do({"pause": {"world": "w"}})
    for _ in range(3):
        hop(client)
    check_hops(read.catch_up(server, "w"), 3)

    frames = unread.until_tick(server.status("w").tick)
    assert len(frames) == BOUND + 1
    assert not any(frame.whole for frame in frames)
    check_hops(frames, 3)
    check_mirror(unread, server, "w")
    hop(client)
    check_hops(unread.until_tick(server.status("w").tick), 1)


def test_a_slow_reader_gets_each_event_once(client, server):
    subscription = client.subscribe("w", idle_ticks=True)
    frames = []
    for _ in range(2):
        server.ResumeWorld(name="w")
        wait_until(lambda: server.status("w").subscriber_count == 0)
        server.PauseWorld(name="w")
        hop(client)
        frames += subscription.until_tick(server.status("w").tick)
    check_hops(frames, 2)
    sequences = [frame.sequence for frame in frames]
    assert sequences == sorted(set(sequences))


@pytest.mark.parametrize("breaks", [False, True])
def test_steps_past_the_life_of_a_cursor_lose_no_event(client, server, relay, breaks):
    subscription = watch_until_full(client)
    hop(client)
    if breaks:
        relay.drop()
        client.do(apply("w", {"wake_body": {"id": 3}}))
    # A world keeps the cursors of only 128 sets of options that nobody watches with.
    for every in range(2, 140):
        client.subscribe("w", every=every).unsubscribe()
    hop(client)
    frames = subscription.until_tick(server.status("w").tick)
    assert len(frames) == BOUND + 1
    check_hops(frames, 2)
    check_mirror(subscription, server, "w")
    hop(client)
    check_hops(subscription.until_tick(server.status("w").tick), 1)


def test_steps_that_are_still_under_way_lose_no_event(client, server):
    subscription = watch_until_full(client)
    last = server.status("w").tick + 400
    for height in (5, 0.5) * 100:
        teleport = {"teleport": {"id": 2, "position": vector(20, height, 0)}}
        client.send(apply("w", teleport), step("w", 2))
    check_hops(subscription.until_tick(last), 100)
    check_mirror(subscription, server, "w")


def test_an_update_while_suspended(client, server):
    subscription = watch_until_suspended(client, server, **only(2))
    hop(client)
    subscription.update(options=only(1))
    subscription.update(options=only(3))
    with pytest.raises(CallError, match=r"^INVALID_ARGUMENT"):
        subscription.update(options={"every": 10_001})
    wait_until(lambda: server.status("w").subscriber_count == 0)
    frames = subscription.until(lambda frame: frame.entered_bodies)
    assert len(frames) == BOUND + 2
    assert not any(frame.whole for frame in frames)
    check_hops(frames[:-1], 1)
    assert (subscription.body_ids(), subscription.touching) == ([3], {(1, 3)})


def test_a_break_while_suspended(client, server, relay):
    subscription = watch_until_suspended(client, server, idle_ticks=True)
    relay.drop()
    client.do(apply("w", {"wake_body": {"id": 3}}))
    hop(client)
    assert server.status("w").subscriber_count == 0
    # Its frames run out while there is no stream.
    with relay.cut():
        frames = [subscription.take(subscription.next()) for _ in range(BOUND)]
    check_hops(frames + subscription.until_tick(server.status("w").tick), 1)
    hop(client)
    check_hops(subscription.until_tick(server.status("w").tick), 1)
    check_mirror(subscription, server, "w")


def test_a_deletion_while_suspended(client, server):
    subscription = watch_until_suspended(client, server, idle_ticks=True)
    server.DeleteWorld(name="w")
    frames = subscription.until(lambda frame: frame.deleted)
    assert (len(frames), subscription.touching) == (BOUND + 1, set())
    assert subscription.next() is None


def test_a_deletion_after_many_steps_loses_no_event(client, server):
    subscription = watch_until_full(client)
    hop(client)
    server.DeleteWorld(name="w")
    frames = subscription.until(lambda frame: frame.deleted)
    assert [touch[1:] for touch in touches(frames)[:2]] == [(1, 2), (1, 2)]
    assert (synthetic(frames), subscription.touching) == ([False, False, True, True], set())
    assert subscription.next() is None


def test_a_restore_past_the_bound_gives_a_whole_frame(client, server):
    subscription = watch_until_full(client)
    client.do({"restore": {"world": "w"}}, step("w", 2))
    assert subscription.catch_up(server, "w")[-1].whole == v1.WHOLE_REASON_EXPIRED
    check_mirror(subscription, server, "w")


def test_closing_while_suspended(client, server):
    watch_until_suspended(client, server, idle_ticks=True).unsubscribe()
    hop(client)
    assert server.status("w").subscriber_count == 0


def test_a_shape_in_a_frame_that_was_not_kept_is_known(client, server):
    subscription = watch_until_full(client)
    hill = {**GROUND, "id": 4, "position": vector(500, 0, 0)}
    client.do(apply("w", {"add_body": {**hill, "colliders": [{"shape": large_field(0)}]}}))
    client.do(step("w"))
    subscription.until_tick(server.status("w").tick)
    colliders = by_id(v1.Collider, subscription.state()["colliders"])
    assert colliders[-1] == server.bodies("w")[-1].colliders[0]
