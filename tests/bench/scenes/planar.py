"""Scenes in two dimensions."""

import itertools
import math
import random

from . import stress
from .checks import joints_hold, stay_inside, travel
from .parts import ball, box, lattice, polygon, rotation, vector
from .workload import SLEEPLESS, Workload

PLANAR = {"planar": True}


def planar_pyramid():
    return stress.large_pyramid(SLEEPLESS | PLANAR)


def planar_net():
    return stress.joint_grid(SLEEPLESS | PLANAR, "revolute")


def planar_tumbler():
    in_drum = stay_inside(lambda x, y, _: math.hypot(x, y) < 35 * math.sqrt(2))
    work = Workload(400, [in_drum, travel(2)], SLEEPLESS | PLANAR)
    work.add(None, (0, 0, 0), "KINEMATIC", colliders=work.walls(35), angular_velocity=vector(z=0.3))
    work.add_clutter(lattice((60, 50, 1), 1, -34))
    return work


def planar_room():
    """A match seen from above."""
    in_room = stay_inside(lambda x, y, _: max(abs(x), abs(y)) < 11)
    work = Workload(1800, [in_room, travel(3)], PLANAR | {"gravity": vector()}, restitution=0.4)
    work.add(None, (0, 0, 0), "STATIC", colliders=work.walls(11))
    work.add(box(9, 0.2, 1), (0, 0, 0), "KINEMATIC", angular_velocity=vector(z=0.8))
    for side in (-1, 1):
        work.add_clutter((x, side * (1.5 + 1.5 * y), 0) for x, y, _ in lattice((20, 5, 1), 1, 0))
    return work


def planar_pachinko():
    """Coins and gems pour through pegs and free paddle wheels, and settle in bins."""
    in_cabinet = stay_inside(lambda x, y, _: max(abs(x), abs(y)) < 30)
    work = Workload(900, [in_cabinet, joints_hold(0.02), travel(30)], PLANAR, 0.2, 0.3)
    dice = random.Random(4)
    cabinet = work.add(None, (0, 0, 0), "STATIC", colliders=work.walls(30))
    for row, (x, _, _) in itertools.product(range(10), lattice((23, 1, 1), 2.4, 0)):
        work.add(ball(0.15), (x + 1.2 * (row % 2) - 0.6, 12 - 1.8 * row, 0), "STATIC")
    blades = [work.collider(box(2, 0.1, 1), rotation=rotation(turn, z=1)) for turn in (0, 1.57)]
    for place in lattice((10, 1, 1), 5.5, -9):
        wheel = work.add(None, place, colliders=blades)
        work.join(cabinet, wheel, place, (0, 0, 0), revolute={})
    for place in lattice((11, 1, 1), 5, -25):
        work.add(box(0.1, 5, 1), place, "STATIC")
    prizes = [ball(0.2), ball(0.25), ball(0.3), polygon(0.3, 5), polygon(0.28, 6)]
    for x, y, _ in lattice((75, 20, 1), 0.75, 14):
        work.add(dice.choice(prizes), (x + dice.uniform(-0.05, 0.05), y, 0))
    return work


SCENES = [planar_pyramid, planar_tumbler, planar_net, planar_room, planar_pachinko]
