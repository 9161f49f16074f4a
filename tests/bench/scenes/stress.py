"""Scenes that each load one part of an engine. Most never sleep, so that every step costs."""

import itertools
import math
import random

from .checks import (
    each_body,
    field,
    joints_hold,
    position,
    sleep,
    stay_above,
    stay_inside,
    stay_within,
    travel,
)
from .parts import (
    CLUTTER,
    CUBE,
    ball,
    box,
    capsule,
    landscape,
    lattice,
    prism,
    rotation,
    stone,
    vector,
    waves,
)
from .workload import SLEEPLESS, Workload


def large_pyramid(settings=SLEEPLESS):
    work = Workload(200, [stay_within(0.75)], settings)
    work.add_ground(400)
    work.add_wall(100)
    return work


def many_pyramids(scale=1):
    side = round(14 * math.sqrt(scale))
    sinking = each_body("sank", lambda first, last: position(first)[1] - position(last)[1] <= 0.02)
    work = Workload(100, [stay_within(0.03), sinking], SLEEPLESS)
    work.add_ground(7 * side)
    for x, _, z in lattice((side, 1, side), 11, 0):
        work.add_wall(10, x, z)
    return work


def joint_grid(settings=SLEEPLESS, kind="spherical"):
    work = Workload(100, [stay_within(0.3), joints_hold(0.02)], settings)
    knot = [work.collider(ball(0.4), filter={"layers": 2, "mask": 1})]
    for x, depth in itertools.product(range(100), repeat=2):
        body = work.add(None, (x, -depth, 0), "DYNAMIC" if depth else "STATIC", colliders=knot)
        if depth:
            work.join(body - 1, body, (0, -0.5, 0), **{kind: {}})
        if depth and x:
            work.join(body - 100, body, (0.5, 0, 0), **{kind: {}})
    return work


def hull_pile():
    work = Workload(300, [stay_above(1), travel(10)], SLEEPLESS)
    work.add_ground(250)
    boulder = stone(2, 32)
    for place in lattice((8, 24, 8), 4, 2):
        work.add(boulder, place)
    return work


def terrain(scale=1):
    side, hills = round(50 * math.sqrt(scale)), waves(3, 6)
    work = Workload(300, [stay_above(0, hills), travel(2)], SLEEPLESS, restitution=0.3)
    work.add(landscape(2 * side, 2, hills), (0, 0, 0), "STATIC")
    work.add_clutter(lattice((side, 1, side), 3, 4.5))
    return work


def tumbler():
    in_drum = stay_inside(lambda x, y, z: math.hypot(x, y) < 14.2 and abs(z) < 10)
    work = Workload(300, [in_drum, travel(2)], SLEEPLESS)
    work.add(None, (0, 0, 0), "KINEMATIC", colliders=work.walls(10), angular_velocity=vector(z=0.5))
    work.add_clutter(itertools.islice(lattice((17, 11, 17), 1, -9), 3000))
    return work


def hinged_pile():
    work = Workload(300, [stay_above(0.05), joints_hold(0.02), travel(2)], SLEEPLESS)
    work.add_ground(50)
    link = capsule(0.12, 0.18)
    lying = [rotation(math.pi / 2, x=1), rotation(-math.pi / 2, z=1)]
    for layer, shift, lane, index in itertools.product(range(10), (0, 7), range(10), range(10)):
        x, z = (
            0.6 * step - 2.7 + shift for step in ((index, lane) if layer % 2 else (lane, index))
        )
        body = work.add(link, (x, layer + 1, z), rotation=lying[layer % 2])
        if index:
            work.join(body - 1, body, (0, 0.3, 0), revolute={"limit": {"min": -0.6, "max": 0.6}})
    return work


def room():
    work = Workload(1800, [stay_above(0.1), travel(3)])
    work.add_ground(50)
    for offset in (-8.5, 8.5):
        work.add(box(0.5, 5, 9), (offset, 5, 0), "STATIC")
        work.add(box(9, 5, 0.5), (0, 5, offset), "STATIC")
    work.add(box(6.5, 0.5, 0.2), (0, 0.52, 0), "KINEMATIC", angular_velocity=vector(y=0.8))
    work.add_clutter(lattice((10, 2, 10), 1.3, 2))
    return work


def add_pinball_table(work):
    for size, place in [((0.5, 0.05, 0.8), (0, y, 0)) for y in (-0.05, 0.09)]:
        work.add(box(*size), place, "STATIC")
    for sign in (-1, 1):
        work.add(box(0.05, 0.1, 0.8), (0.307 * sign, 0, 0), "STATIC")
        work.add(box(0.5, 0.1, 0.05), (0, 0, 0.634 * sign), "STATIC")
    for angle in (math.tau * step / 1950 for step in range(1950)):
        place = (0.254 * math.cos(angle), 0.02, 0.58 * math.sin(angle))
        work.add(box(0.003, 0.02, 0.003), place, "STATIC", rotation=rotation(-angle, y=1))
    for x, y, z in lattice((5, 1, 9), 1, 0.02):
        work.add(capsule(0.004, 0.02), (0.08 * x, y, 0.06 * z - 0.16), "STATIC")
    for x, y, z in lattice((5, 1, 8), 1, 0.02):
        place = (0.06 * x, y, 0.05 * z + 0.345)
        work.add(box(0.012, 0.015, 0.003), place, "KINEMATIC", angular_velocity=vector(y=30))


def pinball():
    on_table = stay_inside(lambda x, y, z: abs(x) < 0.26 and 0 < y < 0.04 and abs(z) < 0.59)
    tilt = math.radians(6)
    gravity = vector(0, -9.81 * math.cos(tilt), 9.81 * math.sin(tilt))
    settings = {"tick_rate_hz": 1000, "substeps": 1, "disable_sleeping": True, "gravity": gravity}
    work = Workload(10_000, [on_table, travel(0.05)], settings, friction=0.1, restitution=0.7)
    add_pinball_table(work)
    for x, y, _ in lattice((6, 1, 1), 0.04, 0.0135):
        shot = {
            "linear_velocity": vector(25 * x, 0, -3),
            "swept_ccd": {"mode": "SWEEP_MODE_LINEAR"},
        }
        work.add(ball(0.0135), (x, y, 0.125), **shot)
    return work


def sleeping_city():
    def keeps_bouncing(_, last):
        rise = field(last, "linear_velocity").get("y", 0)
        return 2.5 < position(last)[1] + rise**2 / (2 * 9.81) < 3.3

    work = Workload(2400, [stay_above(0.4)], friction=0, restitution=1, untimed_ticks=1200)
    plots = list(lattice((200, 1, 200), 4, -0.5))
    for place in plots:
        work.add(box(2, 0.5, 2), place, "STATIC")
    cubes = {work.add(CUBE, (x, 0.5, z)) for x, _, z in plots[::4]}
    balls = {work.add(ball(0.5), (x, 3, z)) for x, _, z in plots[1::400]}
    work.checks += [sleep(cubes), each_body("changed their bounce", keeps_bouncing, balls)]
    return work


def add_ragdoll(work, x, y, z):
    """Eleven parts, standing at the place given."""
    heights = {}

    def add_part(shape, side, height):
        body = work.add(shape, (x + side, y + height, z))
        heights[body] = side, height
        return body

    def attach(parent, child, side, height, limit=None):
        arms = ((side - heights[b][0], height - heights[b][1], 0) for b in (parent, child))
        kind = {"revolute": {"limit": limit}} if limit else {"spherical": {}}
        work.join(parent, child, *arms, **kind)

    pelvis, chest = (add_part(capsule(0.15, 0.04), 0, height) for height in (1.06, 1.46))
    attach(pelvis, chest, 0, 1.26, {"min": -0.5, "max": 0.5})
    attach(chest, add_part(ball(0.12), 0, 1.8), 0, 1.67, {"min": -0.5, "max": 0.5})
    for sign, (root, offset, top) in itertools.product(
        (-1, 1), ((pelvis, 0.09, 0.86), (chest, 0.25, 1.58))
    ):
        side = sign * offset
        upper, lower = (add_part(capsule(0.06, 0.14), side, top - drop) for drop in (0.21, 0.63))
        attach(root, upper, side, top)
        attach(upper, lower, side, top - 0.42, {"min": 0, "max": 2.3})


def ragdoll_rain():
    ground = waves(0.4, 1)
    checks = [joints_hold(0.05), stay_above(0, ground), travel(1)]
    work = Workload(300, checks, SLEEPLESS, density=1000)
    work.add(landscape(120, 0.5, ground), (0, 0, 0), "STATIC")
    for layer, (x, _, z) in itertools.product(range(3), lattice((10, 1, 10), 4, 0)):
        add_ragdoll(work, x + 0.15 * layer, 2 + 2.5 * layer, z - 0.15 * layer)
    return work


def furniture_pile():
    work, dice = Workload(300, [stay_above(0), travel(2)], SLEEPLESS), random.Random(1)
    work.add_ground(50)
    table = [work.collider(box(0.6, 0.04, 0.4), position=vector(y=0.36))]
    for x, z in itertools.product((-0.52, 0.52), (-0.32, 0.32)):
        table.append(work.collider(box(0.04, 0.32, 0.04), position=vector(x, 0, z)))
    for place in itertools.islice(lattice((8, 10, 8), 1.8, 1), 600):
        turn = rotation(dice.uniform(0, math.tau), **{dice.choice("xyz"): 1})
        work.add(None, place, colliders=table, rotation=turn)
    return work


def logs_on_fine_mesh():
    ground, dice = waves(0.3, 2), random.Random(2)
    work = Workload(300, [stay_above(0.3, ground), travel(1)], SLEEPLESS)
    work.add(landscape(240, 0.2, ground), (0, 0, 0), "STATIC")
    for place in lattice((14, 1, 14), 3, 2.5):
        work.add(prism(0.35, 1.2, 12), place, rotation=rotation(dice.uniform(0, math.tau), x=1))
    return work


def explosion():
    work, dice = Workload(60, [stay_above(0), travel(5)], SLEEPLESS), random.Random(3)
    work.add_ground(200)
    for shape, (x, y, z) in zip(itertools.cycle(CLUTTER), lattice((15, 15, 15), 1, 0.6)):
        share = dice.uniform(15, 45) / math.hypot(x, y + 1, z)
        work.add(
            shape,
            (x, y, z),
            linear_velocity=vector(share * x, share * (y + 1), share * z),
            angular_velocity=vector(*(dice.uniform(-15, 15) for _ in "xyz")),
        )
    return work


SCENES = [
    large_pyramid,
    many_pyramids,
    joint_grid,
    hull_pile,
    terrain,
    tumbler,
    hinged_pile,
    room,
    pinball,
    sleeping_city,
    ragdoll_rain,
    furniture_pile,
    logs_on_fine_mesh,
    explosion,
]
