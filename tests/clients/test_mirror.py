"""The past that a mirror keeps, and what it resolves, with a session and without."""

import pytest
from checks import by_id, check_mirror, position_at
from google.protobuf.json_format import ParseDict
from physd import v1
from pytest import approx
from scenes import GROUND, crate, large_field, mover, numbers, vector

pytestmark = pytest.mark.usefixtures("relay")


def mirrors_of(client, world, **options):
    client.watch(world, **options)
    return [client, client.subscribe(world, **options)]


def step_singly(server, mirrors, ticks):
    """Each frame is taken before the next step, so that none are merged."""
    for _ in range(ticks):
        tick = server.StepWorld(name="w").world.tick
        for mirror in mirrors:
            mirror.until_tick(tick)


def test_it_looks_back_one_second(client, server):
    scene = {"bodies": [mover(1, speed=120)], "settings": {"tick_rate_hz": 120}}
    client.create(name="w", scene=scene)
    mirrors = mirrors_of(client, "w")
    step_singly(server, mirrors, 150)
    for mirror in mirrors:
        for tick in (30.5, 31, 77.25, 149.5):
            assert position_at(mirror, 1, tick) == approx([tick, 0, 0], abs=1e-3)
        assert 0 <= position_at(mirror, 1, 0)[0] <= 30.001


def test_a_teleport_or_respawn_does_not_glide(client, server):
    client.create(name="w", scene={"bodies": [mover(1), mover(2, 100), mover(3, 200)]})
    mirrors = mirrors_of(client, "w")
    commands = [
        {"teleport": {"id": 1, "position": vector(-500, 0, 0)}},
        {"remove_body": {"id": 2}},
        {"add_body": mover(2, 900)},
    ]
    server.ApplyCommands(world="w", commands=commands, tick=4)
    step_singly(server, mirrors, 6)
    for mirror in mirrors:
        xs = [position_at(mirror, 1, tick)[0] for tick in (2.5, 3, 3.5, 3.99, 4, 4.5)]
        assert xs == approx([2.5, 3, 3, 3, -499, -498.5], abs=1e-3)
        # It is the old body or the new one, and never between them.
        assert position_at(mirror, 2, 3.5)[0] in (approx(103), approx(901))
        assert position_at(mirror, 2, 4.5)[0] == approx(901.5)
        assert position_at(mirror, 3, 3.5)[0] == approx(203.5)


def test_poses_that_are_ticks_apart(client, server):
    client.create(name="w", scene={"bodies": [mover(1)]})
    mirrors = mirrors_of(client, "w", every=5)
    for tick in (5, 10, 15):
        server.StepWorld(name="w", ticks=5)
        for mirror in mirrors:
            mirror.until_tick(tick)
    for mirror in mirrors:
        assert [position_at(mirror, 1, t)[0] for t in (2, 6, 13.5)] == approx([2, 6, 13.5])


def test_a_body_that_a_budget_put_off_moves_evenly(client, server):
    ids = range(1, 9)
    client.create(name="w", scene={"bodies": [mover(i, 100 * i) for i in ids]}, paused=True)
    subscription = client.subscribe("w", byte_budget=150)
    server.ResumeWorld(name="w")
    frames = subscription.until_tick(30)
    assert min(len(frame.poses.ids) for frame in frames if frame.tick) < len(ids)
    for i in ids:
        sent = [frame.tick for frame in frames if i in frame.poses.ids]
        tick = (sent[-2] + sent[-1]) / 2 - 0.25
        if sent[-2] >= subscription.last.tick - 60:
            assert position_at(subscription, i, tick)[0] == approx(100 * i + tick, abs=1e-3)


def test_a_body_that_slept_does_not_glide_from_then(client, server):
    client.create(name="w", scene={"bodies": [mover(1, speed=0), mover(2, 100)]})
    server.StepWorld(name="w", ticks=120)
    assert server.GetBody(world="w", id=1).body.sleeping
    mirrors = mirrors_of(client, "w")
    push = {"set_velocity": {"id": 1, "linear": {"x": 60}}}
    server.ApplyCommands(world="w", commands=[push], tick=141)
    step_singly(server, mirrors, 22)
    for mirror in mirrors:
        xs = [position_at(mirror, 1, tick)[0] for tick in (130, 140, 140.5, 141.5)]
        assert xs == approx([0, 0, 0.5, 1.5], abs=1e-3)


def test_a_force_changes_without_its_body(client, server):
    client.create(name="w", scene={"bodies": [crate(1, 0, 0, torque=vector(0, 4, 0))]})
    mirrors = mirrors_of(client, "w")
    for force in ([1, 2, 3], [0, 0, 0]):
        change = {"update_body": {"id": 1, "force": vector(*force)}}
        server.ApplyCommands(world="w", commands=[change])
        for mirror in mirrors:
            frames = mirror.catch_up(server, "w")
            assert [state.id for frame in frames for state in frame.forces] == [1]
            [body] = by_id(v1.Body, mirror.state()["bodies"])
            assert (numbers(body.force), numbers(body.torque)) == (force, [0, 4, 0])
            assert not body.HasField("forces_state")


def check_shapes(mirror, server, world):
    frames = [mirror.last, *mirror.catch_up(server, world)]
    for frame in frames:
        assert not frame.shared_shapes
        for shape in [*frame.shapes.values(), *(each.shape for each in frame.colliders)]:
            assert shape.key == 0
        assert all(shape.WhichOneof("kind") for shape in frame.shapes.values())
    state = mirror.state()
    assert by_id(v1.Collider, state["colliders"]) == [*server.bodies(world)[0].colliders]
    assert ParseDict(state["shapes"]["hill"], v1.Shape()) == ParseDict(large_field(1), v1.Shape())


def test_a_lone_mirror_is_sent_a_large_shape_once(client, server, relay):
    sizes = []
    for world, count in (("one", 1), ("many", 8)):
        colliders = [{"shape": large_field(0)}] * count
        shapes = {"hill": large_field(1)}
        scene = {"shapes": shapes, "bodies": [{**GROUND, "colliders": colliders}]}
        server.CreateWorld(name=world, scene=scene, paused=True)
        before = relay.forwarded_bytes
        client.watch(world)
        sizes.append(relay.forwarded_bytes - before)
        check_shapes(client, server, world)
    assert sizes[1] < 1.5 * sizes[0]


def test_large_shapes_are_sent_once_for_a_stream(client, server, relay):
    colliders = [{"id": i, "shape": large_field(0)} for i in (1, 2)]
    colliders.append({"id": 3, "shape_name": "hill"})
    scene = {"shapes": {"hill": large_field(1)}, "bodies": [{**GROUND, "colliders": colliders}]}
    for world in "ab":
        server.CreateWorld(name=world, scene=scene, paused=True)
    subscriptions = [(client.subscribe("a"), "a")]
    before = relay.forwarded_bytes
    subscriptions += [(client.subscribe(world), world) for world in "ab"]
    assert relay.forwarded_bytes - before < 20_000
    client.watch("a")

    def check_all():
        for mirror, world in [*subscriptions, (client, "a")]:
            check_shapes(mirror, server, world)

    # An edit changes neither another collider, nor another mirror, nor a later subscription.
    edit = {"column": 3, "row": 4, "columns": 2, "rows": 1, "heights": [5, 6]}
    edits = [{"edit_height_field": {"id": i, **edit}} for i in (1, 3)]
    server.ApplyCommands(world="a", commands=edits)
    check_all()
    subscriptions.append((client.subscribe("b"), "b"))
    check_all()

    # A new stream has keys of its own.
    with relay.cut():
        for world, seed in (("a", 2), ("b", 0)):
            added = {"add_collider": {"id": 4, "body_id": 1, "shape": large_field(seed)}}
            server.ApplyCommands(world=world, commands=[added])
    check_all()
    check_mirror(client, server, "a")
