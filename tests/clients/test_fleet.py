"""Routing, placement and listing in every client, behind the fleet's real proxy."""

import contextlib
import time

import pytest
from network import proxy
from programs import Daemon
from pytest import approx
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


def test_a_shard_past_the_end_fails_only_its_own_inputs(client, shards):
    world = place(client, "1/w", SCENE)
    subscription = client.subscribe(world)
    for tick in (1, 2):
        *lost, kept = client.send(add("3/w", "lost"), step("3/w"), step(world))
        for ticket in lost:
            with pytest.raises(CallError, match=r"^NOT_FOUND.*no shard 3"):
                client.wait(ticket)
        with pytest.raises(CallError, match=r"^NOT_FOUND.*no shard 3"):
            client.subscribe("3/w")
        client.wait(kept)
        assert subscription.until_tick(tick)


def test_a_stopped_shard_fails_a_call_and_holds_an_input(client, shards):
    world = place(client, "1/w")
    shards[1].stop()
    assert client.list()["unreachable"] == [1]
    # With retries it would meet its deadline.
    with pytest.raises(CallError, match=r"^UNAVAILABLE.*cannot reach the daemon"):
        client.apply(**add(world, "never")["apply"], timeout=20)

    # A session's first input is not left in doubt by a proxy that takes the stream.
    [ticket] = client.send(step(world))
    time.sleep(0.3)
    client.close_session()
    with pytest.raises(CallError, match=r"^CANCELLED"):
        client.wait(ticket)


def test_worlds_are_stepped_across_shards(client, shards):
    scene = {"bodies": [crate(1, 0, 0, mass=1, gravity_scale=0)]}
    names = ["2/a", "1/b", "2/c", "0/d", "1/e"]
    for name in names:
        client.create(name=name, scene=scene, owner="me")
    push = {"command": {"apply_force": {"id": 1}}, "fields": ["apply_force.force.x"]}
    request = {
        "worlds": names,
        "actions": [push],
        "bodies": [1],
        "values": [60, 120, 180, 240, 300],
    }
    reset = {"index": 4, "commands": [{"set_velocity": {"id": 1, "linear": {"x": 9}}}]}
    got = client.step_worlds(**request, resets=[reset])
    assert got["velocities"][::6] == approx([1, 2, 3, 4, 9], abs=0.01)
    assert got["poses"][::7] == approx(
        [Server(shards[int(n[0])].address).bodies(n)[0].position.x for n in names]
    )
    assert ([int(tick) for tick in got["ticks"]], got["failures"]) == ([1, 1, 1, 1, 0], [])

    for wrong, field in (
        ({"values": [0] * 10}, "values"),
        ({"resets": [{"index": 5}]}, "resets[0].index"),
    ):
        with pytest.raises(CallError, match=r"^INVALID_ARGUMENT") as failure:
            client.step_worlds(**request | wrong)
        assert failure.value.field == field

    # One world fails, and so does a whole shard. The first of them in the request is raised.
    Server(shards[2].address).DeleteWorld(name="2/c", fence=client.status(world="2/c")["fence"])
    shards[0].stop()
    got = client.step_worlds(**request, partial=True)
    assert got["failures"] == [[2, 5], [3, 14]]
    assert got["velocities"][::6] == approx([2, 4, None, None, 14], abs=0.02)
    assert [int(got["ticks"][row]) for row in (0, 1, 4)] == [2, 2, 1]
    with pytest.raises(CallError, match=r"^NOT_FOUND.*2/c"):
        client.step_worlds(**request)
    with pytest.raises(CallError, match=r"^UNAVAILABLE"):
        client.step_worlds(worlds=["0/d"], partial=True)


def test_one_shard_with_no_proxy(client):
    with Daemon("--shard=4") as daemon:
        client.connect(server=daemon.address)
        assert place(client, "w") == "4/w"
        assert client.list() == {"names": ["4/w"], "unreachable": []}
