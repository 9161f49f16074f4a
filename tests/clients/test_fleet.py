"""Routing, placement and listing in every client, behind the fleet's real proxy."""

import contextlib

import pytest
from network import proxy
from programs import Daemon
from scenes import GROUND, add, crate, step
from subject import CallError, Server

SCENE = {"bodies": [GROUND, crate(2, 0, 2)]}


@pytest.fixture
def shards(client, tmp_path):
    """Shard 0 takes only worlds of one body."""
    with contextlib.ExitStack() as stack:
        flags = [["--shard=0", "--max-bodies=1"], ["--shard=1"], ["--shard=2"]]
        daemons = [stack.enter_context(Daemon(*each)) for each in flags]
        client.connect(server=stack.enter_context(proxy(daemons, tmp_path)))
        yield daemons


def place(client, name, scene=None):
    return client.create(name=name, scene=scene or {})["name"]


def test_placement_routing_and_listing(client, shards):
    servers = [Server(shard.address) for shard in shards]
    assert sorted(place(client, name)[0] for name in "abc") == ["0", "1", "2"]
    with pytest.raises(CallError, match=r"^ALREADY_EXISTS"):
        place(client, "c")
    assert place(client, "2/named", SCENE) == "2/named"
    assert client.fork(world="2/named", name="copy") == "2/copy"
    client.watch("2/copy")
    client.step(name="2/copy", ticks=60)
    client.catch_up(servers[2], "2/copy")
    assert client.touching == {(1, 2)}
    with pytest.raises(CallError, match=r"^NOT_FOUND"):
        place(client, "3/past-the-end")

    # Shard 0 has the fewest worlds, but refuses this one.
    place(client, "1/second")
    assert place(client, "large", SCENE) == "1/large"
    servers[0].DrainDaemon()
    servers[1].DrainDaemon()
    assert place(client, "last") == "2/last"
    servers[2].DrainDaemon()
    with pytest.raises(CallError, match=r"^RESOURCE_EXHAUSTED.*drain"):
        place(client, "none")

    names = [[world.name for world in server.ListWorlds().worlds] for server in servers]
    assert client.list() == {"names": [*names[0], *names[1], *names[2]], "unreachable": []}
    servers[2].DrainDaemon(undo=True)
    shards[0].stop()
    assert client.list() == {"names": [*names[1], *names[2]], "unreachable": [0]}
    assert place(client, "after") == "2/after"
    with pytest.raises(CallError, match=r"^UNAVAILABLE"):
        client.step(name=names[0][0], ticks=1)


def test_a_session_spans_shards(client, shards):
    worlds = [place(client, name, SCENE) for name in ("1/w", "2/w")]
    subscriptions = [client.subscribe(world) for world in worlds]
    assert [subscription.id for subscription in subscriptions] == [1, 2]
    client.do(*(step(world, 60) for world in worlds))
    for subscription in subscriptions:
        subscription.until_tick(60)
        assert subscription.touching == {(1, 2)}

    # What waits for a shard that is down does not hold up another.
    shards[1].stop()
    [stuck] = client.send(add("1/w", "stuck"), timeout=0.5)
    client.do(step("2/w", 1))
    assert subscriptions[1].until_tick(61)
    with pytest.raises(CallError, match=r"^DEADLINE_EXCEEDED"):
        client.wait(stuck)


def test_one_shard_with_no_proxy(client):
    with Daemon("--shard=4") as daemon:
        client.connect(server=daemon.address)
        assert place(client, "w") == "4/w"
        assert client.list() == {"names": ["4/w"], "unreachable": []}
