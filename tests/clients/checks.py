"""Compares what a mirror holds with the daemon's own account."""

import math

from google.protobuf.json_format import ParseDict
from physd import v1
from pytest import approx
from scenes import numbers
from subject import pair


def by_id(kind, items):
    return sorted((ParseDict(item, kind()) for item in items), key=lambda message: message.id)


def angle_between(a, b):
    distance = min(math.dist(a, b), math.dist(a, [-part for part in b]))
    return 4 * math.asin(distance / 2)


def check_mirror(
    client, server, world, position=0.0, angle=1e-6, velocities=False, after_edit=False
):
    state, status, bodies = client.state(), server.GetWorld(name=world).world, server.bodies(world)
    assert (int(state["tick"]), int(state["epoch"])) == (status.tick, status.epoch)
    assert (state["paused"], state["overrunning"]) == (status.paused, status.overrunning)
    assert state["stop_reason"] == status.stop_reason
    assert ParseDict(state["settings"], v1.WorldSettings()) == status.settings
    mirrored = by_id(v1.Body, state["bodies"])
    assert [body.id for body in mirrored] == [body.id for body in bodies]
    for got, body in zip(mirrored, bodies):
        assert (got.name, got.user_data) == (body.name, body.user_data)
        # Frames tell of what an edit wakes only with the next step.
        assert got.sleeping == body.sleeping or (after_edit and got.sleeping)
        assert numbers(got.position) == approx(numbers(body.position), abs=position, rel=0)
        assert angle_between(numbers(got.rotation), numbers(body.rotation)) <= angle
        if velocities:
            assert numbers(got.linear_velocity) == approx(numbers(body.linear_velocity))
            assert numbers(got.angular_velocity) == approx(numbers(body.angular_velocity))
    colliders = sorted((c.id, body.id, c.friction) for body in bodies for c in body.colliders)
    assert [
        (c.id, c.body_id, c.friction) for c in by_id(v1.Collider, state["colliders"])
    ] == colliders
    joints = server.ListJoints(world=world).joints
    assert [joint.id for joint in by_id(v1.Joint, state["joints"])] == [j.id for j in joints]
    queries = [{"body_contacts": {"id": body.id}} for body in bodies]
    results = server.QueryWorld(world=world, queries=queries).results
    touching = {pair(contact) for result in results for contact in result.contacts}
    assert {pair(ParseDict(each, v1.Contact())) for each in state["contacts"]} == touching
    assert client.touching == touching
    return state


def touches(frames):
    """Lists starts as ("start", a, b), and ends as (reason, a, b)."""
    return [
        ("start", *pair(event.collision_started))
        if event.HasField("collision_started")
        else (event.collision_ended.reason, *pair(event.collision_ended))
        for frame in frames
        for event in frame.events
        if event.WhichOneof("kind") in ("collision_started", "collision_ended")
    ]


def synthetic(frames):
    """Says of each of `touches` whether it is marked as made up."""
    kinds = ("collision_started", "collision_ended")
    events = [event for frame in frames for event in frame.events]
    return [event.synthetic for event in events if event.WhichOneof("kind") in kinds]


def position_at(mirror, body_id, tick):
    return numbers(ParseDict(mirror.pose(id=body_id, tick=tick), v1.Pose()).position)
