"""Conversions between Blender's space and physd's, which has y up and SI units.

A pose is a 4x4 matrix in Blender's space, with no scale. An object's own axes are converted as
the world's are, so a cylinder along Blender's z is one along physd's y, as in glTF.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bpy.types import Scene
from mathutils import Matrix, Quaternion, Vector

from .protobuf import Json

# It takes (x, y, z) to (x, z, -y).
_TO_Y_UP = Quaternion((1, 0, 0), -math.pi / 2)


def vector(value: Sequence[float], unit: float = 1) -> Json:
    return {"x": value[0] * unit, "y": value[2] * unit, "z": 0 - value[1] * unit}


def size(value: Sequence[float], unit: float = 1) -> Json:
    return {"x": value[0] * unit, "y": value[2] * unit, "z": value[1] * unit}


def split(matrix: Matrix) -> tuple[Matrix, Vector]:
    """Returns an object's pose and its scale. A mirror image has a negative scale along x."""
    mirror = Vector((-1 if matrix.is_negative else 1, 1, 1))
    position, rotation, scale = (matrix @ Matrix.Diagonal(mirror).to_4x4()).decompose()
    return Matrix.LocRotScale(position, rotation, None), scale * mirror


@dataclass(frozen=True)
class Units:
    """What one of Blender's units is in metres, kilograms and seconds on the clock.

    Every quantity is converted by its dimensions, so the motion is the one that Blender plays.
    """

    length: float
    mass: float
    time: float

    @classmethod
    def of(cls, scene: Scene) -> "Units":
        settings = scene.unit_settings
        length = 1 if settings.system == "NONE" else settings.scale_length
        # Blender's panels show a mass times the cube of the unit scale.
        return cls(length, length**3, 1 / max(scene.rigidbody_world.time_scale, 1e-3))

    @property
    def speed(self) -> float:
        return self.length / self.time

    @property
    def acceleration(self) -> float:
        return self.speed / self.time

    @property
    def force(self) -> float:
        return self.mass * self.acceleration

    def pose(self, pose: Matrix) -> Json:
        w, x, y, z = pose.to_quaternion()
        rotation = {**vector((x, y, z)), "w": w}
        return {"position": vector(pose.translation, self.length), "rotation": rotation}

    def joint_frame(self, pose: Matrix) -> Json:
        """Keeps the names of the pose's axes, so that a hinge about z stays one about z."""
        rotation = dict(zip("wxyz", _TO_Y_UP @ pose.to_quaternion()))
        return {"position": vector(pose.translation, self.length), "rotation": rotation}

    def blender_pose(self, raw: Sequence[float]) -> Matrix:
        x, y, z, qx, qy, qz, qw = raw
        position = Vector((x, -z, y)) / self.length
        return Matrix.LocRotScale(position, Quaternion((qw, qx, -qz, qy)), None)
