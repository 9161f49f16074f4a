"""Builds a scene file, and holds how to run and judge it."""

import dataclasses
import itertools
import json

from .checks import Outcome
from .parts import CLUTTER, CUBE, PLANAR_CLUTTER, box, lattice, vector

SLEEPLESS = {"disable_sleeping": True}


@dataclasses.dataclass
class Workload:
    ticks: int
    checks: list
    settings: dict = dataclasses.field(default_factory=dict)
    friction: float = 0.6
    restitution: float = 0
    density: float = 1
    untimed_ticks: int = 0

    def __post_init__(self):
        self.shapes, self.bodies, self.joints, self.script = [], [], [], []
        self.planar = self.settings.get("planar", False)

    def collider(self, shape, **fields):
        if shape not in self.shapes:
            self.shapes.append(shape)
        material = {name: getattr(self, name) for name in ("density", "friction", "restitution")}
        return {"shape_name": str(self.shapes.index(shape)), **material, **fields}

    def add(self, shape, place, kind="DYNAMIC", **fields):
        fields.setdefault("colliders", shape and [self.collider(shape)])
        number = len(self.bodies) + 1
        self.bodies.append(
            {"id": number, "type": "BODY_TYPE_" + kind, "position": vector(*place), **fields}
        )
        return number

    def add_ground(self, half_width):
        self.add(box(half_width, 1, half_width), (0, -1, 0), "STATIC")

    def add_clutter(self, places):
        shapes = itertools.cycle(PLANAR_CLUTTER if self.planar else CLUTTER)
        return [self.add(shape, place) for shape, place in zip(shapes, places)]

    def add_wall(self, base, x=0, z=0):
        for row in range(base):
            for across, _, _ in lattice((base - row, 1, 1), 1, 0):
                self.add(CUBE, (x + across, row + 0.5, z))

    def walls(self, half_width):
        """The colliders of a closed cube, or in a planar world of a square."""
        walls = []
        for axis, side in itertools.product(range(2 if self.planar else 3), (-1, 1)):
            size = [half_width + 1] * 3
            size[axis] = 0.5
            middle = vector(**{"xyz"[axis]: side * (half_width + 0.5)})
            walls.append(self.collider(box(*size), position=middle))
        return walls

    def join(self, first, second, arm, other_arm=None, **kind):
        """At `arm` from the first body, and by default the opposite from the second."""
        frames = {
            "frame_a": {"position": vector(*arm)},
            "frame_b": {"position": vector(*(other_arm or (-part for part in arm)))},
        }
        self.joints.append(
            {"id": len(self.joints) + 1, "body_a": first, "body_b": second, **frames, **kind}
        )

    def launch(self, tick, body, velocity):
        command = {"set_velocity": {"id": body, "linear": vector(*velocity)}}
        self.script.append({"tick": tick, "commands": [command]})

    def save(self, path):
        defaults = {"tick_rate_hz": 60, "substeps": 4, "gravity": vector(y=-9.81)}
        scene = {
            "settings": defaults | self.settings,
            "shapes": {str(index): shape for index, shape in enumerate(self.shapes)},
            "bodies": self.bodies,
            "joints": self.joints,
            "script": self.script,
        }
        path.write_text(json.dumps(scene))

    def faults(self, report):
        outcome = Outcome(self, report)
        return [fault for check in self.checks if (fault := check(outcome))]
