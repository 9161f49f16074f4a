"""Parts of scenes, and inputs of a session, in the form of scene files."""

import random

GROUND = {"id": 1, "type": "BODY_TYPE_STATIC", "colliders": [{"shape": {"plane": {}}}]}
CRATE = {"box": {"half_extents": {"x": 0.5, "y": 0.5, "z": 0.5}}}


def vector(*numbers):
    return dict(zip("xyzw", numbers))


def numbers(message):
    return [getattr(message, axis) for axis in "xyzw" if hasattr(message, axis)]


def crate(body_id, x, y, **more):
    return {"id": body_id, "position": vector(x, y, 0), "colliders": [{"shape": CRATE}], **more}


def mover(body_id, x=0, speed=60):
    """By default it goes 1 m along x in a tick."""
    return crate(body_id, x, 0, gravity_scale=0, linear_velocity=vector(speed, 0, 0))


def large_field(seed):
    """Its heights take 40 kB."""
    chance = random.Random(seed)
    heights = [chance.randint(1, 99) / 128 for _ in range(100 * 100)]
    return {"height_field": {"columns": 100, "rows": 100, "heights": heights}}


def endless_scene():
    """A million steps of it take minutes."""
    return {
        "bodies": [GROUND, *(crate(i, 2 * i, 0.5) for i in range(2, 50))],
        "settings": {"substeps": 256, "disable_sleeping": True},
    }


def apply(world, *commands, **options):
    return {"apply": {"world": world, "commands": commands, **options}}


def add(world, name):
    """A batch that leaves one body for each time that it is applied."""
    return apply(world, {"add_body": {"name": name}})


def step(world, ticks=1):
    return {"step": {"world": world, "ticks": ticks}}


def ray_down(x):
    return {"ray_cast": {"origin": vector(x, 10, 0), "direction": {"y": -1}}}


def query(world, *queries):
    return {"query": {"world": world, "queries": queries}}
