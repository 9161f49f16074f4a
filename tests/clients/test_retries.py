"""What becomes of inputs when a connection breaks, a daemon restarts, or the caller gives up."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from checks import check_mirror, synthetic, touches
from network import Relay
from physd import v1
from programs import Daemon
from scenes import GROUND, add, crate, endless_scene, query, ray_down, step
from subject import CallError, Server, wait_until

IN_DOUBT = r"^UNAVAILABLE.*may or may not"
# Time for a client to see that its connection has ended.
NOTICE_SECONDS = 0.3


@pytest.fixture
def world(client, relay):
    """Makes the empty world "w", and leaves the session's stream open."""
    client.create(name="w", scene={})
    client.do(query("w", ray_down(0)))


def test_a_lost_reply_or_request(client, server, relay, world):
    relay.lose_replies()
    tickets = client.send(add("w", "done"), query("w", ray_down(0)))
    wait_until(lambda: server.names("w"))
    relay.silence(new_connections=False)
    tickets += client.send(add("w", "lost"))
    relay.drop()
    assert client.wait(tickets[0], v1.ApplyCommandsResponse).repeated
    assert len(client.wait(tickets[1], v1.QueryWorldResponse).results) == 1
    assert not client.wait(tickets[2], v1.ApplyCommandsResponse).repeated
    assert server.names("w") == ["done", "lost"]


def test_no_batch_is_doubled_lost_or_reordered(client, server, relay, world):
    chance = random.Random(5)
    subscription = client.subscribe("w")
    names, tickets = [], []
    for _ in range(12):
        for _ in range(chance.randint(1, 8)):
            if chance.random() < 0.15:
                relay.lose_replies()
            batch = [str(len(names) + i) for i in range(chance.randint(1, 5))]
            tickets += client.send(*(add("w", name) for name in batch))
            names += batch
            time.sleep(chance.random() / 100)
        relay.drop()
    ids = [client.wait(ticket, v1.ApplyCommandsResponse).results[0].id for ticket in tickets]
    assert [(body.id, body.name) for body in server.bodies("w")] == [*zip(ids, names)]
    assert not any(frame.whole for frame in subscription.catch_up(server, "w"))
    check_mirror(subscription, server, "w")


def test_a_subscription_resumes_behind_the_frames_that_wait(client, server, relay):
    client.create(name="w", scene={"bodies": [GROUND, crate(2, 0, 1)]})
    subscription = client.subscribe("w")
    lift = {"teleport": {"id": 2, "position": {"y": 1}}}
    for _ in range(3):
        # This frame has arrived, but has not been taken.
        client.do(step("w", 60))
        with relay.cut():
            server.ApplyCommands(world="w", commands=[lift])
            server.StepWorld(name="w", ticks=2)
        client.do(query("w", ray_down(0)))
    frames = subscription.catch_up(server, "w")
    assert touches(frames) == 3 * [("start", 1, 2), (v1.END_REASON_SEPARATED, 1, 2)]
    assert not any(frame.whole for frame in frames)
    assert not any(synthetic(frames))


def test_a_step_in_doubt_fails_with_what_followed_it(client, server, relay, world):
    client.create(name="other", scene={})
    relay.lose_replies()
    tickets = client.send(add("w", "before"), step("w"), add("w", "after"), add("other", "free"))
    wait_until(lambda: len(server.names("w")) == 2)
    relay.drop()
    for ticket in tickets[1:3]:
        with pytest.raises(CallError, match=IN_DOUBT):
            client.wait(ticket)
    client.wait(tickets[0])
    client.wait(tickets[3])
    client.do(add("w", "later"))
    assert server.status("w").tick == 1
    assert (server.names("w"), server.names("other")) == (["before", "after", "later"], ["free"])


def test_a_batch_is_not_sent_again_past_a_restore(client, server, relay, world):
    """The restore has made the daemon forget its request id."""
    epoch = server.status("w").epoch
    relay.lose_replies()
    tickets = client.send(add("w", "undone"), {"restore": {"world": "w"}})
    wait_until(lambda: server.status("w").epoch != epoch)
    relay.drop()
    for ticket in tickets:
        with pytest.raises(CallError, match=IN_DOUBT):
            client.wait(ticket)
    client.do(add("w", "later"))
    assert server.names("w") == ["later"]


def test_inputs_wait_out_an_outage_unless_they_end_first(client, server, relay, world):
    with relay.down():
        time.sleep(NOTICE_SECONDS)
        [late] = client.send(add("w", "late"), timeout=0.1)
        cancelled, *kept = client.send(add("w", "cancelled"), step("w"), add("w", "kept"))
        client.cancel(ticket=cancelled)
        with pytest.raises(CallError, match=r"^CANCELLED"):
            client.wait(cancelled)
        with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
            client.wait(late)
        time.sleep(NOTICE_SECONDS)
    assert client.wait(kept[0], v1.Moment).tick == 1
    client.wait(kept[1])
    assert server.names("w") == ["kept"]


def test_what_has_ended_is_not_sent_again(client, server, relay, world):
    relay.silence(new_connections=False)
    [cancelled] = client.send(add("w", "cancelled"))
    with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
        client.wait(*client.send(add("w", "late"), timeout=0.1))
    client.cancel(ticket=cancelled)
    relay.drop()
    client.do(add("w", "kept"))
    assert server.names("w") == ["kept"]


def test_closing_a_session(client, server, relay, world):
    client.subscribe("w")
    client.close_session()
    wait_until(lambda: server.status("w").subscriber_count == 0)
    client.do(step("w"))
    relay.silence(new_connections=False)
    [ticket] = client.send(add("w", "never"))
    client.close_session()
    with pytest.raises(CallError, match=r"^CANCELLED"):
        client.wait(ticket)


def test_a_call_has_a_deadline(client, server, relay, world):
    server.CreateWorld(name="busy", scene=endless_scene(), paused=True)
    with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
        client.step(name="busy", ticks=1_000_000, timeout=0.2)
    # It waits for the long step, which has therefore been cancelled.
    assert client.step(name="busy", ticks=1) < 1_000_000
    relay.silence(new_connections=True)
    with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
        client.apply(**add("w", "lost")["apply"], timeout=0.1)
    with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
        client.list(timeout=0.1)


def test_a_call_to_apply_is_retried_only_if_it_reached_a_daemon(client, server, relay):
    client.create(name="w", scene={})
    relay.lose_replies()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(client.apply, **add("w", "once")["apply"])
        wait_until(lambda: server.names("w"))
        with relay.down():
            time.sleep(NOTICE_SECONDS)
        assert call.result()["repeated"]
    with relay.down():
        time.sleep(NOTICE_SECONDS)
        # With retries it would meet its deadline, or succeed once the relay is back.
        with pytest.raises(CallError, match=r"^UNAVAILABLE") as failure:
            start = time.monotonic()
            client.apply(**add("w", "never")["apply"], timeout=20)
        assert time.monotonic() - start < 10, failure.value
    assert server.names("w") == ["once"]


def test_a_batch_that_a_stopping_daemon_turns_away_goes_to_the_next(client):
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(Daemon())
        relay = stack.enter_context(contextlib.closing(Relay(first.address)))
        client.connect(server=relay.address)
        client.create(name="w", scene=endless_scene())
        client.create(name="other", scene={})
        server = Server(first.address)
        # The batch waits behind this call.
        long_step = server.stub.StepWorld.future(v1.StepWorldRequest(name="w", ticks=1_000_000))
        wait_until(lambda: server.status("w").tick > 0)
        ticket, behind = client.send(add("w", "once"), add("other", "behind"))
        client.wait(behind)
        relay.target = stack.enter_context(Daemon()).address
        server = Server(relay.target)
        server.CreateWorld(name="w", paused=True)
        first.process.terminate()
        first.process.wait()
        assert long_step.exception()
        relay.drop()
        client.wait(ticket)
        assert server.names("w") == ["once"]


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_restart(client, tmp_path, ending):
    """A touch that lasts through it does not start again, and a stored batch is not doubled."""
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(Daemon(f"--data-dir={tmp_path}"))
        relay = stack.enter_context(contextlib.closing(Relay(first.address)))
        client.connect(server=relay.address)
        bodies = [GROUND, crate(2, 0, 0.5), crate(3, 3, 2)]
        client.create(name="w", scene={"bodies": bodies}, durable=True, owner="me")
        client.do(step("w", 2))
        client.watch("w")
        mirrors = [client, client.subscribe("w")]
        relay.lose_replies()
        [ticket] = client.send(add("w", "once"))
        server = Server(first.address)
        wait_until(lambda: "once" in server.names("w"))
        # Its answer comes once all before it is stored.
        server.StepWorld(name="w", ticks=60, fence=server.status("w").fence)
        getattr(first.process, ending)()
        first.process.wait()

        relay.target = stack.enter_context(Daemon(f"--data-dir={tmp_path}")).address
        server = Server(relay.target)
        relay.drop()
        assert client.wait(ticket, v1.ApplyCommandsResponse).repeated
        assert server.names("w").count("once") == 1
        client.do(step("w", 1))
        for mirror in mirrors:
            frames = mirror.catch_up(server, "w")
            assert frames[0].whole == v1.WHOLE_REASON_EXPIRED
            assert (touches(frames), synthetic(frames)) == ([("start", 1, 3)], [True])
            check_mirror(mirror, server, "w")
