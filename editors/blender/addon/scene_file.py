"""Saves a scene as the JSON that the daemon and its clients load. It needs no daemon."""

import json
import os
import shutil
from array import array
from pathlib import Path

from bpy.types import Scene, ViewLayer

from .model import Model, Note, Role
from .protobuf import Json
from .reader import Reader, at_start, deforms


def _name_shapes(bodies: list[Json]) -> Json:
    """Moves hulls and meshes to a table, in which those that are equal appear once."""
    shapes: Json = {}
    names: dict[tuple[object, ...], str] = {}
    for collider in (collider for body in bodies for collider in body["colliders"]):
        ((kind, fields),) = collider["shape"].items()
        if kind in ("convex_hull", "triangle_mesh"):
            key = (kind, *(values.tobytes() for values in fields.values()))
            name = names.setdefault(key, f"{kind} {len(names) + 1}")
            shapes[name] = collider.pop("shape")
            collider["shape_name"] = name
    return shapes


def _short_numbers(values: "array[float]") -> list[float]:
    """Nine digits give a 32-bit float back exactly."""
    return [float(f"{v:.9g}") for v in values] if values.typecode == "f" else values.tolist()


def _message(model: Model) -> Json:
    bodies = [model.body_message(body) for body in model.bodies]
    joints = [{"id": i, **joint} for i, joint in model.joints.items()]
    shapes = _name_shapes(bodies)
    scene: Json = {"settings": model.settings, "bodies": bodies, "joints": joints, "shapes": shapes}
    if model.sleepers:
        commands = [{"sleep_body": {"id": body}} for body in sorted(model.sleepers)]
        scene["script"] = [{"tick": 1, "commands": commands}]
    return scene


def _animation_notes(scene: Scene, model: Model) -> list[Note]:
    moved = (Role.ANIMATED, Role.ATTACHED)
    names = {body.properties["name"] for body in model.bodies.values() if body.role in moved}
    used = {model.name(item) for item in (*model.bodies, *model.joints)}
    for obj in scene.objects:
        animation = obj.animation_data
        keyed = animation and animation.action not in (None, obj.physd.baked_action)
        if (obj.name in used or obj.field) and (keyed or deforms(obj)):
            names.add(obj.name)
    return [
        Note(name, "A scene file holds no animation, so the game must move it.") for name in names
    ]


def save(scene: Scene, view_layer: ViewLayer, path: Path) -> list[Note]:
    """An older file is replaced only once the new one is whole, and keeps its permissions."""
    with at_start(scene):
        model = Reader().read(scene, view_layer, scene.physd.tick_rate)
    text = json.dumps(_message(model), default=_short_numbers, ensure_ascii=False, allow_nan=False)
    path = path.resolve()
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        unfinished.write_text(text + "\n", encoding="utf-8")
        if path.exists():
            shutil.copymode(path, unfinished)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return model.notes + _animation_notes(scene, model)
