"""Each mirror keeps the states of bodies' components, and the edits of height fields."""

import base64
import random

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from physd import v1
from scenes import GROUND, crate, vector

STATES = ("character_state", "vehicle_state", "attachment_state", "forces_state", "submersion")
CAR, WALKER, TURRET, ROCKET, BUOY = range(2, 7)
WHEELS = [{"position": vector(x, -0.5, z)} for x in (-0.8, 0.8) for z in (-1, 1)]
POND = {"shape": {"box": {"half_extents": vector(3, 2, 3)}}, "water": {}}
BODIES = [
    GROUND,
    crate(CAR, 0, 0.7, vehicle={"wheels": WHEELS}),
    crate(WALKER, 5, 0.51, character={}),
    crate(TURRET, 0, 2, attachment={"parent": CAR}),
    crate(ROCKET, 10, 5, mass=1),
    crate(BUOY, 20, 5, mass=500),
    {"id": 7, "type": "BODY_TYPE_STATIC", "position": vector(20, 2, 0), "colliders": [POND]},
]
COLUMNS, ROWS = 7, 5


@pytest.fixture
def client(language, client, daemon):
    """It names `language` because pytest takes no parameters from an overridden fixture."""
    client.connect(server=daemon.address)
    return client


def states_of(body):
    """Only a state in a frame's lists has the body's id, and none in a frame has its input."""
    states = {name: MessageToDict(getattr(body, name)) for name in STATES if body.HasField(name)}
    return {
        name: {key: value for key, value in state.items() if key not in ("id", "input")}
        for name, state in states.items()
    }


def mirrored_bodies(client, server):
    """Checks that their states are the daemon's."""
    client.catch_up(server, "w")
    bodies = [ParseDict(body, v1.Body()) for body in client.state()["bodies"]]
    assert {body.id: states_of(body) for body in bodies} == {
        body.id: states_of(body) for body in server.bodies("w")
    }
    return {body.id: body for body in bodies}


def test_states_follow_their_bodies(client, server):
    client.create(name="w", scene={"bodies": BODIES})
    client.watch("w")
    commands = [
        {"drive_vehicle": {"id": CAR, "throttle": 1, "steer": 0.2}},
        {"move_character": {"id": WALKER, "velocity": {"z": 1}, "number": 9}},
        {"set_kinematic_target": {"id": TURRET, "position": {"y": 3}, "ticks": 80}},
        {"apply_force": {"id": ROCKET, "force": {"y": 12}, "ticks": 80, "slot": 3}},
    ]
    client.apply(world="w", commands=commands)
    for _ in range(6):
        client.step(name="w", ticks=10)
        bodies = mirrored_bodies(client, server)
    assert bodies[CAR].vehicle_state.gear >= 1
    assert [wheel.spin > 0 for wheel in bodies[CAR].vehicle_state.wheels] == [True] * 4
    assert bodies[WALKER].character_state.input_number == 9
    assert bodies[TURRET].attachment_state.ticks == 20
    assert [(each.slot, each.ticks) for each in bodies[ROCKET].forces_state.slots] == [(3, 20)]
    assert bodies[BUOY].submersion.share > 0

    # A subscriber that joins now is given the same in a whole frame.
    client.watch("w")
    mirrored_bodies(client, server)

    client.apply(world="w", commands=[{"teleport": {"id": BUOY, "position": vector(30, 5, 0)}}])
    client.step(name="w", ticks=30)
    bodies = mirrored_bodies(client, server)
    assert not bodies[ROCKET].HasField("forces_state")
    assert not bodies[BUOY].HasField("submersion")
    assert bodies[TURRET].attachment_state.offset.position.y == pytest.approx(3)

    commands = [
        {"update_body": {"id": CAR}, "restore_defaults": "vehicle"},
        {"remove_body": {"id": TURRET}},
        {"add_body": crate(TURRET, -9, 0.5)},
    ]
    client.apply(world="w", commands=commands)
    bodies = mirrored_bodies(client, server)
    assert states_of(bodies[CAR]) == states_of(bodies[TURRET]) == {}


def flat_field():
    return {"height_field": {"columns": COLUMNS, "rows": ROWS, "heights": [0] * COLUMNS * ROWS}}


def terrain_scene():
    """Collider 1 has a field of its own, and 2 and 3 share one."""
    geometries = [{"shape": flat_field()}, {"shape_name": "flat"}, {"shape_name": "flat"}]
    colliders = [{"id": i + 1, **geometry} for i, geometry in enumerate(geometries)]
    return {"shapes": {"flat": flat_field()}, "bodies": [{**GROUND, "colliders": colliders}]}


def mirrored_colliders(client, server):
    """Checks that they are the daemon's."""
    frames = client.catch_up(server, "w")
    assert not any(frame.colliders for frame in frames), "an edit is sent as its rectangle"
    colliders = [ParseDict(each, v1.Collider()) for each in client.state()["colliders"]]
    colliders.sort(key=lambda collider: collider.id)
    assert colliders == list(server.GetBody(world="w", id=1).body.colliders)
    return colliders


def random_edit(chance, collider, kinds):
    columns, rows = (COLUMNS - 1, ROWS - 1) if "materials" in kinds else (COLUMNS, ROWS)
    column, row = chance.randrange(columns), chance.randrange(rows)
    width, depth = chance.randint(1, columns - column), chance.randint(1, rows - row)
    values = {
        "heights": [chance.randint(1, 40) / 8 for _ in range(width * depth)],
        "materials": base64.b64encode(bytes(chance.choices([1, 2, 255], k=width * depth))).decode(),
    }
    edit = {"id": collider, "column": column, "row": row, "columns": width, "rows": depth}
    return {"edit_height_field": edit | {kind: values[kind] for kind in kinds}}


def test_height_field_edits(client, server):
    chance = random.Random(4)
    client.create(name="w", scene=terrain_scene())
    client.watch("w")
    for kinds in 3 * [["heights"], ["materials"], ["heights", "materials"]]:
        edits = [random_edit(chance, collider, kinds) for collider in (1, 2, 1, 2)]
        client.apply(world="w", commands=edits)
        own, copied, untouched = mirrored_colliders(client, server)
    assert any(own.shape.height_field.heights) and any(copied.shape.height_field.materials)
    assert untouched.shape_name == "flat"
    assert ParseDict(client.state()["shapes"]["flat"], v1.Shape()) == ParseDict(
        flat_field(), v1.Shape()
    )


def test_an_edit_of_a_shape_that_the_same_frame_removes(client, server):
    client.create(name="w", scene=terrain_scene())
    client.watch("w")
    edit = {"id": 2, "column": 1, "row": 2, "columns": 2, "rows": 1, "materials": "Af8="}
    commands = [
        {"edit_height_field": edit},
        {"remove_collider": {"id": 3}},
        {"remove_shape": {"name": "flat"}},
    ]
    client.apply(world="w", commands=commands)
    field = mirrored_colliders(client, server)[1].shape.height_field
    assert field.materials == bytes(13) + b"\x01\xff" + bytes(9)
    assert not client.state()["shapes"]
