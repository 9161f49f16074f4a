"""Blender's rigid body constraints as physd's joints."""

from dataclasses import dataclass
from typing import NamedTuple

from bpy.types import Object, RigidBodyConstraint, Scene
from mathutils import Matrix

from .model import Ids, Model, Note, Role, UnusableError
from .placement import is_keyed
from .protobuf import Json
from .space import Units


class Axis(NamedTuple):
    angular: bool
    letter: str

    @property
    def physd_name(self) -> str:
        return ("angular_" if self.angular else "linear_") + self.letter

    @property
    def limit_name(self) -> str:
        return ("ang_" if self.angular else "lin_") + self.letter

    @property
    def spring_name(self) -> str:
        return ("ang_" if self.angular else "") + self.letter


_AXES = [Axis(angular, letter) for angular in (False, True) for letter in "xyz"]
_ALONG_X, _ABOUT_X, _ABOUT_Z = _AXES[0], _AXES[3], _AXES[5]


@dataclass(frozen=True)
class _Kinds:
    """Turns one constraint's settings into the fields of a joint."""

    constraint: RigidBodyConstraint
    units: Units
    # The length of one of Bullet's steps, in Blender's time. A Threshold is one step's impulse.
    step: float

    def joint(self) -> Json:
        kind = self.constraint.type
        if kind in ("FIXED", "POINT"):
            return {"fixed" if kind == "FIXED" else "spherical": {}}
        if kind == "HINGE":
            return {"revolute": self._limit(_ABOUT_Z)}
        if kind == "SLIDER":
            return {"prismatic": self._limit(_ALONG_X)}
        if kind == "MOTOR":
            return {"six_axis": self._motor(_ALONG_X) | self._motor(_ABOUT_X)}
        return {"six_axis": self._six_axis([_ALONG_X, _ABOUT_X] if kind == "PISTON" else _AXES)}

    def breaking(self) -> Json:
        if not self.constraint.use_breaking:
            return {}
        load = self.constraint.breaking_threshold / self.step
        return {
            "break_force": load * self._load(_ALONG_X),
            "break_torque": load * self._load(_ABOUT_X),
        }

    def _travel(self, axis: Axis) -> float:
        """Returns physd's travel for one of Blender's. Bullet's angles mostly run clockwise."""
        if not axis.angular:
            return self.units.length
        return 1 if self.constraint.type == "PISTON" else -1

    def _load(self, axis: Axis) -> float:
        return self.units.force * (self.units.length if axis.angular else 1)

    def _limit(self, axis: Axis) -> Json:
        lower = getattr(self.constraint, f"limit_{axis.limit_name}_lower")
        upper = getattr(self.constraint, f"limit_{axis.limit_name}_upper")
        # To Bullet, a range that is the wrong way round is no limit.
        if not getattr(self.constraint, f"use_limit_{axis.limit_name}") or lower > upper:
            return {}
        ends = sorted(end * self._travel(axis) for end in (lower, upper))
        return {"limit": {"min": ends[0], "max": ends[1]}}

    def _spring(self, axis: Axis) -> Json:
        constraint, name = self.constraint, axis.spring_name
        if constraint.type != "GENERIC_SPRING" or not getattr(constraint, f"use_spring_{name}"):
            return {}
        unit = self._load(axis) / abs(self._travel(axis))
        return {
            "spring": {
                "stiffness": getattr(constraint, f"spring_stiffness_{name}") * unit,
                "damping": getattr(constraint, f"spring_damping_{name}") * unit * self.units.time,
            }
        }

    def _six_axis(self, movable: list[Axis]) -> Json:
        joint: Json = {"locked_axes": {}}
        for axis in _AXES:
            if axis not in movable or self._limit(axis) == {"limit": {"min": 0, "max": 0}}:
                joint["locked_axes"][axis.physd_name] = True
            elif parts := self._limit(axis) | self._spring(axis):
                joint[axis.physd_name] = parts
        return joint

    def _motor(self, axis: Axis) -> Json:
        name = "motor_ang" if axis.angular else "motor_lin"
        if not getattr(self.constraint, f"use_{name}"):
            return {}
        speed = getattr(self.constraint, f"{name}_target_velocity")
        # Bullet takes the Max Impulse as a force, and runs both motors against their axes.
        force = getattr(self.constraint, f"{name}_max_impulse")
        motor = {
            "target_velocity": -speed * abs(self._travel(axis)) / self.units.time,
            "max_force": force * self._load(axis),
        }
        return {axis.physd_name: {"motor": motor}}


class _Anchor(NamedTuple):
    """Where a joint lies in its two bodies, and where the three objects were last seen."""

    ends: list[int]
    poses: list[Matrix]
    frames: list[Matrix]


class JointReader:
    """It lasts for a run, since a joint stays fixed in its bodies while animation moves them."""

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._anchors: dict[int, _Anchor] = {}

    def read(self, model: Model, scene: Scene, objects: list[Object], by_animation: bool) -> None:
        frame = scene.render.fps_base / scene.render.fps / model.units.time
        step = frame / scene.rigidbody_world.substeps_per_frame
        for obj in objects:
            try:
                self._add(model, obj, step, by_animation)
            except UnusableError as error:
                model.notes.append(Note(obj.name, str(error)))

    def _ends(self, model: Model, constraint: RigidBodyConstraint) -> list[int]:
        objects = (constraint.object1, constraint.object2)
        if None in objects or objects[0] == objects[1]:
            raise UnusableError("Left out, since it needs two different objects.")
        ends = [self._ids(obj.session_uid) for obj in objects]
        if any(end not in model.bodies for end in ends):
            raise UnusableError("Left out, since one of its objects is not a body of its own.")
        return ends

    def _frames(self, model: Model, obj: Object, by_animation: bool) -> _Anchor:
        ends = self._ends(model, obj.rigid_body_constraint)
        position, rotation, _ = obj.matrix_world.decompose()
        pivot = Matrix.LocRotScale(position, rotation.normalized(), None)
        poses = [model.bodies[end].pose for end in ends]
        anchor = _Anchor(ends, [pivot, *poses], [pose.inverted() @ pivot for pose in poses])
        last = self._anchors.get(obj.session_uid)
        if last and last.ends == ends:
            keyed = [is_keyed(obj), *(model.bodies[end].keyed for end in ends)]
            moves = zip(last.poses, anchor.poses, keyed)
            if all(old == new or (by_animation and key) for old, new, key in moves):
                anchor = anchor._replace(frames=last.frames)
        self._anchors[obj.session_uid] = anchor
        return anchor

    def _add(self, model: Model, obj: Object, step: float, by_animation: bool) -> None:
        constraint = obj.rigid_body_constraint
        ends, _, frames = self._frames(model, obj, by_animation)
        if not constraint.enabled or all(model.bodies[end].role is Role.STATIC for end in ends):
            return
        if constraint.type == "GENERIC_SPRING" and constraint.spring_type == "SPRING1":
            text = "Its springs are of the Blender 2.7 type, and are damped as the 2.8 type is."
            model.notes.append(Note(obj.name, text))
        kinds = _Kinds(constraint, model.units, step)
        model.joints[self._ids(obj.session_uid, "joint")] = {
            "name": obj.name,
            "body_a": ends[0],
            "body_b": ends[1],
            "frame_a": model.units.joint_frame(frames[0]),
            "frame_b": model.units.joint_frame(frames[1]),
            "collide_connected": not constraint.disable_collisions,
            **kinds.joint(),
            **kinds.breaking(),
        }
