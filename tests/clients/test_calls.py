"""Labels, game state, the details of errors, and stepping many worlds at once."""

import pytest
from google.protobuf.json_format import ParseDict
from physd import v1
from pytest import approx
from scenes import crate, numbers
from subject import CallError

pytestmark = pytest.mark.usefixtures("relay")


def test_labels_and_game_state(client):
    client.create(name="a", scene={"game_state": {"score": "AQ=="}}, labels={"mode": "duel"})
    client.create(name="b", scene={}, labels={"mode": "race", "map": "yard"})
    client.create(name="c", scene={}, lease_seconds=100, pause_on_lapse=True)
    assert client.list(labels={"mode": ""})["names"] == ["a", "b"]
    client.label(world="c", labels={"map": "yard"})
    client.label(world="b", labels={"map": ""})
    assert client.list(labels={"map": "yard"})["names"] == ["c"]
    client.apply(world="a", commands=[{"set_game_state": {"key": "round", "value": "Ag=="}}])
    a, c = (ParseDict(client.status(world=name), v1.World()) for name in "ac")
    assert dict(a.game_state) == {"score": b"\1", "round": b"\2"}
    assert (c.lease_seconds, c.pause_on_lapse) == (100, True)


def failure_of(call):
    with pytest.raises(CallError) as failure:
        call()
    return failure.value


def test_errors_have_details(client, server):
    client.create(name="w", scene={"bodies": [crate(1, 0, 0)]})
    client.step(name="w", ticks=5)
    flat = {"add_body": {"colliders": [{"shape": {"sphere": {"radius": -1}}}]}}
    for apply in (client.apply, lambda **request: client.do({"apply": request})):
        error = failure_of(lambda apply=apply: apply(world="w", commands=[{"add_body": {}}, flat]))
        assert error.reason == "INVALID_ARGUMENT"
        assert error.field == "commands[1].add_body.colliders[0].shape.sphere.radius"
        error = failure_of(lambda apply=apply: apply(world="w", commands=[], tick=2))
        assert (error.reason, error.metadata["next_tick"]) == ("TICK_TAKEN", "6")
        error = failure_of(lambda apply=apply: apply(world="w", commands=[], epoch=1))
        assert error.reason == "WRONG_EPOCH"
        assert error.metadata["epoch"] == str(server.status("w").epoch)
    assert failure_of(lambda: client.status(world="none")).reason == "WORLD_NOT_FOUND"
    assert failure_of(lambda: client.watch("none")).reason == "WORLD_NOT_FOUND"


def test_the_options_of_a_batch(client, server):
    client.create(name="w", scene={})
    commands = [{"add_body": {}}]
    for repeated in (False, True):
        response = client.apply(world="w", commands=commands, request_id="mine")
        assert ParseDict(response, v1.ApplyCommandsResponse()).repeated == repeated
    queued = ParseDict(
        client.apply(world="w", commands=commands, tick=3), v1.ApplyCommandsResponse()
    )
    client.apply(world="w", commands=[], cancel_batches=[queued.batch_id])
    client.apply(world="w", commands=[{"wake_body": {"id": 9}}], skip_missing=True)
    client.step(name="w", ticks=5)
    with pytest.raises(CallError, match=r"^OUT_OF_RANGE"):
        client.apply(world="w", commands=commands, last_tick=4)
    assert len(server.bodies("w")) == 1


def test_step_worlds(client, server):
    """Each world has a body of 1 kg on a slider along x."""
    slider = {"id": 1, "body_b": 1, "prismatic": {}}
    scene = {"bodies": [crate(1, 0, 0, mass=1)], "joints": [slider]}
    worlds = [client.create(name=name, scene=scene)["name"] for name in "abc"]
    push = {"command": {"apply_force": {"id": 1}}, "fields": ["apply_force.force.x"]}
    request = {"worlds": worlds, "actions": [push], "bodies": [1, 9], "joints": [1]}
    got = client.step_worlds(**request, values=[60, -120, 180], ticks=30)
    assert [int(tick) for tick in got["ticks"]] == [30, 30, 30]
    assert [len(got[name]) for name in ("poses", "velocities", "joint_states")] == [42, 36, 36]
    assert got["velocities"][::12] == approx([1, -2, 3], abs=1e-3)
    assert got["joint_states"][::12] == approx([0.5, -1, 1.5], abs=0.03)
    for row, world in enumerate(worlds):
        [body] = server.bodies(world)
        pose = [*numbers(body.position), *numbers(body.rotation)]
        assert got["poses"][14 * row :][:7] == approx(pose)
        assert got["poses"][14 * row :][7:14] == [None] * 7

    reset = {"index": 1, "commands": [{"set_velocity": {"id": 1, "linear": {"x": 7}}}]}
    got = client.step_worlds(**request, values=[0, 0, 0], resets=[reset])
    assert [int(tick) for tick in got["ticks"]] == [31, 0, 31]
    assert got["velocities"][::12] == approx([1, 7, 3], abs=1e-3)

    server.ResumeWorld(name="b")
    with pytest.raises(CallError, match=r"^FAILED_PRECONDITION"):
        client.step_worlds(**request, values=[0, 0, 0])
    assert server.status("a").tick == 32
