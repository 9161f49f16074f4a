"""Scenes as a game would have them: real masses, mixed sizes and the default settings."""

import itertools
import math
import random

from .checks import joints_hold, sleep, stay_above, stay_inside, stay_within, travel
from .parts import (
    ball,
    box,
    capsule,
    landscape,
    lattice,
    point_on,
    prism,
    rotation,
    stone,
    vector,
    waves,
)
from .workload import Workload


def add_car(work, place, heading):
    """A body and a cabin on four driven wheels. It drives along its own x."""
    pose = {"position": vector(*place), "rotation": rotation(heading, y=1)}
    hull = [
        work.collider(box(1.9, 0.25, 0.8)),
        work.collider(box(0.8, 0.25, 0.7), position=vector(-0.2, 0.5, 0)),
    ]
    chassis = work.add(None, place, colliders=hull, rotation=pose["rotation"])
    motor = {"motor": {"target_velocity": -25, "max_force": 400}}
    for x, z in itertools.product((-1.3, 1.3), (-0.85, 0.85)):
        hub = (x, -0.25, z)
        wheel = work.add(ball(0.38), point_on(pose, vector(*hub)), rotation=pose["rotation"])
        work.join(chassis, wheel, hub, (0, 0, 0), revolute=motor)
    return chassis


def derby():
    """64 cars ram each other, barrels and crates in an arena of rough ground."""
    ground, dice = waves(0.25, 2.5), random.Random(5)
    in_arena = stay_inside(lambda x, _, z: max(abs(x), abs(z)) < 50)
    checks = [in_arena, stay_above(0.1, ground), joints_hold(0.02)]
    work = Workload(600, checks, friction=0.8, density=400)
    work.add(landscape(104, 1, ground), (0, 0, 0), "STATIC")
    work.add(None, (0, 45, 0), "STATIC", colliders=work.walls(50))
    cars = {add_car(work, at, dice.uniform(0, math.tau)) for at in lattice((8, 1, 8), 10, 1)}
    props = [work.collider(shape, density=60) for shape in (prism(0.3, 0.45, 10), box(*[0.4] * 3))]
    for (x, _, z), (right, _, ahead) in itertools.product(
        lattice((9, 1, 9), 10, 0), lattice((2, 1, 2), 1, 0)
    ):
        place = (x + right, ground(x + right, z + ahead) + 0.5, z + ahead)
        work.add(None, place, colliders=[dice.choice(props)])
    work.checks.append(travel(10, cars))
    return work


def add_tower(work, x, z):
    """Twelve courses of twelve blocks, each course turned by half a block."""
    blocks = set()
    for course, index in itertools.product(range(12), range(12)):
        angle = math.tau * (index + course / 2) / 12
        place = (x + 2.3 * math.sin(angle), 0.25 + 0.5 * course, z + 2.3 * math.cos(angle))
        blocks.add(work.add(box(0.5, 0.25, 0.3), place, rotation=rotation(angle, y=1)))
    return blocks


def siege():
    """Cannons bring down twelve of sixteen sleeping towers, one after another."""
    work = Workload(720, [stay_above(0.2)], density=2000)
    work.add_ground(300)
    shot = [work.collider(ball(0.45), density=7800)]
    struck, spared = set(), set()
    for index, (x, _, _) in enumerate(lattice((16, 1, 1), 24, 0)):
        blocks = add_tower(work, x, 0)
        if index >= 12:
            spared |= blocks
            continue
        struck |= blocks
        for volley, side in enumerate((-1.7, 1.7)):
            cannonball = work.add(None, (x + side, 0.45, -20 - volley), colliders=shot)
            work.launch(60 + 40 * index + 20 * volley, cannonball, (0, 4, 40))
    work.checks += [travel(1, struck), stay_within(0.02, spared), sleep(spared)]
    return work


def parcel_depot():
    """Eight conveyors of driven rollers carry parcels of many sizes, and drop them in a heap."""
    work, dice = Workload(600, [stay_above(0.05), travel(8)], density=150), random.Random(6)
    work.add_ground(60)
    sizes = [box(*(dice.uniform(0.16, most) for most in (0.35, 0.25, 0.3))) for _ in range(24)]
    drive = {"rotation": rotation(math.pi / 2, x=1), "angular_velocity": vector(z=-20)}
    for _, _, lane in lattice((1, 1, 8), 2.5, 0):
        for x, y, _ in lattice((160, 1, 1), 0.15, 2):
            work.add(capsule(0.06, 0.8), (x, y, lane), "KINEMATIC", **drive)
        for side in (-0.85, 0.85):
            rail = [work.collider(box(12, 0.5, 0.05), friction=0.05)]
            work.add(None, (0, 2.55, lane + side), "STATIC", colliders=rail)
        for x, y, z in lattice((28, 1, 2), 0.8, 2.35):
            turn = rotation(dice.uniform(-0.2, 0.2), y=1)
            work.add(dice.choice(sizes), (x, y, lane + z), rotation=turn)
    return work


def rockslide():
    """A thousand rocks, from pebbles to boulders, come down a wooded slope and lie still."""

    def ground(x, z):
        return 0.004 * (x - 15) ** 2 * (2 if x < 15 else 1) + 0.002 * z * z + waves(0.3, 1.7)(x, z)

    work = Workload(720, [stay_above(0, ground), travel(10)], density=2500)
    dice = random.Random(7)
    work.add(landscape(200, 0.8, ground), (0, 0, 0), "STATIC")
    for _ in range(300):
        x, z = dice.uniform(-35, 30), dice.uniform(-40, 40)
        work.add(capsule(0.25, 4), (x, ground(x, z) + 3, z), "STATIC")
    radii = [0.15, 0.2, 0.2, 0.3, 0.3, 0.4, 0.5, 0.9]
    rocks = [stone(radii[seed % 8], 14 + seed % 11, seed) for seed in range(40)]
    for x, y, z in lattice((10, 4, 25), 2, 2):
        place = (x - 52, ground(x - 52, z) + y, z)
        work.add(dice.choice(rocks), place, linear_velocity=vector(x=3))
    return work


SCENES = [derby, siege, parcel_depot, rockslide]
