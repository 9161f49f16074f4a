"""Reads a whole scene into a model."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Collection, Object, Scene, ViewLayer

from . import overlay
from .bodies import BodyReader, is_compound_part
from .fields import FieldReader, has_field
from .joints import JointReader
from .meshes import Meshes
from .model import Ids, Model, Note
from .placement import is_keyed
from .protobuf import Json
from .space import Units, vector


def _members(collection: Collection | None) -> list[Object]:
    """In order of name, so that equal scenes get equal ids."""
    return sorted(collection.all_objects, key=lambda obj: obj.name_full) if collection else []


def start_frame(scene: Scene) -> int:
    return int(scene.rigidbody_world.point_cache.frame_start)


def go_to_frame(scene: Scene, frame: int) -> None:
    # Setting even the same frame would drop changes to animated values that have no key yet.
    if scene.frame_current != frame:
        scene.frame_set(frame)


@contextmanager
def at_start(scene: Scene) -> Iterator[None]:
    """Shows the scene as it is before any simulation, and then puts the timeline back."""
    frame = scene.frame_current
    overlay.clear_all()
    overlay.mute_bullet(scene)
    try:
        go_to_frame(scene, start_frame(scene))
        yield
    finally:
        overlay.clear_all()
        go_to_frame(scene, frame)


def _rigid_ancestors(obj: Object) -> int:
    parent = obj.parent
    return 0 if parent is None else bool(parent.rigid_body) + _rigid_ancestors(parent)


def evaluate(scene: Scene, view_layer: ViewLayer) -> None:
    """Brings every object's matrix up to date.

    To Blender, a rigid body below another is a dependency cycle, and lags an update behind it.
    """
    view_layer.update()
    children = (obj for obj in scene.objects if obj.parent and not is_compound_part(obj))
    in_world = (obj for obj in children if obj.rigid_body or obj.rigid_body_constraint or obj.field)
    lagging = {obj: depth for obj in in_world if (depth := _rigid_ancestors(obj))}
    for _ in range(max(lagging.values(), default=0)):
        for obj in lagging:
            obj.update_tag(refresh={"OBJECT"})
        view_layer.update()


def deforms(obj: Object) -> bool:
    body = obj.rigid_body
    return bool(body and body.collision_shape == "MESH" and body.use_deform)


def is_animated(scene: Scene) -> bool:
    """Whether a change of frame might change the model."""
    return bool(scene.animation_data) or any(is_keyed(o) or deforms(o) for o in scene.objects)


def _settings(scene: Scene, units: Units, tick_rate: float) -> Json:
    weights = scene.rigidbody_world.effector_weights
    weight = weights.gravity * weights.all if scene.use_gravity else 0
    gravity = vector(scene.gravity, weight * units.acceleration)
    return {"tick_rate_hz": tick_rate, "gravity": gravity}


def _has_bodies(collection: Collection) -> bool:
    return any(
        obj.rigid_body or (obj.instance_collection and _has_bodies(obj.instance_collection))
        for obj in collection.all_objects
    )


def _strays(scene: Scene, bodies: set[Object], constraints: set[Object]) -> Iterator[Note]:
    """Finds the physics that is no part of the Rigid Body World."""
    for obj in scene.objects:
        if (obj.rigid_body and obj not in bodies) or (
            obj.rigid_body_constraint and obj not in constraints
        ):
            yield Note(obj.name, "Left out, since it is not in the Rigid Body World's collections.")
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            if _has_bodies(obj.instance_collection):
                yield Note(obj.name, "Its instances are left out. Use Make Instances Real.")
        elif any(m.type in ("CLOTH", "SOFT_BODY", "FLUID") for m in obj.modifiers):
            yield Note(obj.name, "Its cloth, soft body or fluid is not simulated.")


class Reader:
    """It lasts for a run, and gives an object the same ids each time.

    The scene must show no simulation while it is read, neither physd's nor Blender's own.
    """

    def __init__(self) -> None:
        self.meshes = Meshes()
        self.ids = Ids()
        self._joints = JointReader(self.ids)
        self._speed: float | None = None

    def read(
        self, scene: Scene, view_layer: ViewLayer, tick_rate: float, by_animation: bool = False
    ) -> Model:
        evaluate(scene, view_layer)
        world, units = scene.rigidbody_world, Units.of(scene)
        model = Model(units, _settings(scene, units, tick_rate))
        objects = [o for o in _members(world.collection) if o.rigid_body and o.type == "MESH"]
        constraints = [obj for obj in _members(world.constraints) if obj.rigid_body_constraint]
        if by_animation:
            for obj in filter(deforms, objects):
                self.meshes.forget(obj.session_uid)
        bodies = BodyReader(model, objects, self.ids, self.meshes, view_layer.depsgraph)
        bodies.read()
        self._joints.read(model, scene, constraints, by_animation)
        effectors = world.effector_weights.collection
        candidates = effectors.all_objects if effectors else view_layer.objects
        fields = sorted(filter(has_field, candidates), key=lambda obj: obj.name_full)
        FieldReader(model, scene, self.ids, bodies).read(fields)
        model.notes += _strays(scene, set(objects), set(constraints))
        if self._speed not in (None, world.time_scale) and by_animation:
            text = "A change of Speed does not change how fast bodies are already moving."
            model.notes.append(Note(scene.name, text))
        self._speed = world.time_scale
        return model
