"""A scene as physd is to have it, and what was left out on the way."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from mathutils import Matrix

from .placement import Placement
from .protobuf import Json
from .space import Units


class Note(NamedTuple):
    """Something about an object, or about the scene, that could not be carried over."""

    name: str
    text: str


class UnusableError(Exception):
    """The object must be left out. The message says why, in words for the user."""


class Role(Enum):
    DYNAMIC = auto()
    # An active body with Dynamic off, which stays where the simulation left it.
    FROZEN = auto()
    ANIMATED = auto()
    # An animated body that a simulated ancestor carries.
    ATTACHED = auto()
    STATIC = auto()

    @property
    def is_simulated(self) -> bool:
        return self in (Role.DYNAMIC, Role.FROZEN)

    @property
    def body_type(self) -> str:
        names = {Role.DYNAMIC: "BODY_TYPE_DYNAMIC", Role.STATIC: "BODY_TYPE_STATIC"}
        return names.get(self, "BODY_TYPE_KINEMATIC")


@dataclass
class Body:
    role: Role
    pose: Matrix
    # The fields of physd's Body, other than its id, pose and colliders.
    properties: Json
    colliders: dict[int, Json]
    # Whether the timeline might move its object.
    keyed: bool = False
    # Of an animated body, as a `set_velocity` command has it. A throw starts from this.
    velocity: Json = field(default_factory=dict)


@dataclass
class Model:
    """Bodies, colliders and joints are by id, and no two of them share one."""

    units: Units
    settings: Json = field(default_factory=dict)
    bodies: dict[int, Body] = field(default_factory=dict)
    joints: dict[int, Json] = field(default_factory=dict)
    placements: dict[int, Placement] = field(default_factory=dict)
    triggers: set[int] = field(default_factory=set)
    # The bodies that start asleep.
    sleepers: set[int] = field(default_factory=set)
    notes: list[Note] = field(default_factory=list)

    def name(self, item: int) -> str:
        """Returns the object's name for a body or a joint, or "" if there is none."""
        message = self.bodies[item].properties if item in self.bodies else self.joints.get(item, {})
        return str(message.get("name", ""))

    def body_message(self, body_id: int) -> Json:
        body = self.bodies[body_id]
        colliders = [{"id": i, **collider} for i, collider in body.colliders.items()]
        pose = self.units.pose(body.pose)
        return {"id": body_id, **body.properties, **pose, "colliders": colliders}

    def forget(self, item: int) -> None:
        """Drops a body with its joints, or a joint, as the daemon does."""
        self.bodies.pop(item, None)
        self.joints = {
            i: joint
            for i, joint in self.joints.items()
            if item not in (i, joint["body_a"], joint["body_b"])
        }


class Ids:
    """Gives each key an id for good, so that a renamed object stays the same body."""

    def __init__(self) -> None:
        self._ids: dict[tuple[object, ...], int] = {}

    def __call__(self, *key: object) -> int:
        return self._ids.setdefault(key, len(self._ids) + 1)
