"""Parts of scenes, in the form of scene files."""

GROUND = {"id": 1, "type": "BODY_TYPE_STATIC", "colliders": [{"shape": {"plane": {}}}]}
CRATE = {"box": {"half_extents": {"x": 0.5, "y": 0.5, "z": 0.5}}}


def vector(*numbers):
    return dict(zip("xyzw", numbers))


def numbers(message):
    return [getattr(message, axis) for axis in "xyzw" if hasattr(message, axis)]


def crate(body_id, x, y, **more):
    return {"id": body_id, "position": vector(x, y, 0), "colliders": [{"shape": CRATE}], **more}
