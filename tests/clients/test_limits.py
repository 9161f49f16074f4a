"""What every client does at the daemon's limits on the size of a request and on streams."""

import base64
import contextlib
import time

import grpc
import pytest
from network import Relay, proxy
from physd import v1
from programs import Daemon
from scenes import add, apply, mover, step
from subject import CallError, Server

FOUR_KIB = base64.b64encode(bytes(4096)).decode()


def bulky(world, mib):
    """A batch of a little over that size, which adds 256 bodies for each MiB."""
    body = {"add_body": {"name": "bulk", "user_data": FOUR_KIB}}
    return apply(world, *[body] * int(256 * mib))


@pytest.mark.parametrize("proxied", [False, True])
def test_an_input_that_is_too_large_fails_alone(client, tmp_path, proxied):
    with contextlib.ExitStack() as stack:
        daemon = stack.enter_context(Daemon("--shard=0", "--max-request-mib=2"))
        address = stack.enter_context(proxy([daemon], tmp_path)) if proxied else daemon.address
        client.connect(server=address)
        server, w = Server(daemon.address), client.create(name="w", scene={})["name"]
        subscription = client.subscribe(w)
        before = [add(w, "before"), step(w), bulky(w, 1), step(w)]
        after = [add(w, "after"), step(w), bulky(w, 1), step(w)]
        tickets = client.send(*before, bulky(w, 2), *after)
        with pytest.raises(CallError, match=r"^RESOURCE_EXHAUSTED.*--max-request-mib") as failure:
            client.wait(tickets.pop(len(before)))
        # A proxy may lose the daemon's own words.
        assert proxied or failure.value.reason == "PAST_LIMIT"
        for ticket in tickets:
            client.wait(ticket)
        assert server.status(w).tick == 4
        assert server.names(w) == ["before", *["bulk"] * 256, "after", *["bulk"] * 256]
        assert not any(frame.whole for frame in subscription.catch_up(server, w))


def test_small_inputs_never_add_up_to_a_request_that_is_too_large(client):
    with (
        Daemon("--max-request-mib=1") as daemon,
        contextlib.closing(Relay(daemon.address)) as relay,
    ):
        client.connect(server=relay.address)
        client.create(name="w", scene={})
        # Each of these takes 0.4 MiB to watch again.
        interest = {"bodies": [2**50 + i for i in range(50_000)]}
        subscriptions = [client.subscribe("w", interest=interest) for _ in range(3)]
        relay.drop()
        client.do(*[bulky("w", 0.375)] * 3)
        client.do(step("w"))
        assert Server(daemon.address).status("w").body_count == 3 * 96
        Server(daemon.address).DeleteWorld(name="w")
        for subscription in subscriptions:
            assert subscription.until(lambda frame: frame.deleted)


def test_a_mirror_waits_for_room_to_resume(client):
    with Daemon("--max-streams=1") as daemon, contextlib.closing(Relay(daemon.address)) as relay:
        client.connect(server=relay.address)
        server = Server(daemon.address)
        client.create(name="w", scene={"bodies": [mover(1)]})
        client.watch("w")
        with relay.cut():
            rival = take_the_stream(server)
        server.StepWorld(name="w")
        with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
            client.next(timeout=0.7)
        rival.cancel()
        assert client.take(client.next()).tick == 1


def take_the_stream(server):
    for _ in range(1000):
        stream = server.stub.WatchWorlds(v1.WatchWorldsRequest(worlds=["w"]))
        with contextlib.suppress(grpc.RpcError):
            next(stream)
            return stream
        time.sleep(0.01)
    pytest.fail("the daemon never had room")
