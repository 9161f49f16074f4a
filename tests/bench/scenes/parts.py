"""Vectors, shapes and layouts, as a scene file spells them."""

import itertools
import math
import random


def vector(x=0, y=0, z=0):
    return {"x": x, "y": y, "z": z}


def rotation(angle, x=0, y=0, z=0):
    sine = math.sin(angle / 2)
    return vector(x * sine, y * sine, z * sine) | {"w": math.cos(angle / 2)}


def point_on(body, local):
    """Where a point of a body is in the world."""
    x, y, z, w = (body.get("rotation", {"w": 1}).get(part, 0) for part in "xyzw")
    rows = (
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    )
    return [
        body.get("position", {}).get(axis, 0)
        + sum(share * local[part] for share, part in zip(row, "xyz", strict=True))
        for axis, row in zip("xyz", rows, strict=True)
    ]


def box(*half_extents):
    return {"box": {"half_extents": vector(*half_extents)}}


def ball(radius):
    return {"sphere": {"radius": radius}}


def capsule(radius, half_height):
    return {"capsule": {"radius": radius, "half_height": half_height}}


def stone(radius, corners, seed=0):
    """A hull of points on a sphere."""
    dice = random.Random(corners + 1000 * seed)
    points = []
    for _ in range(corners):
        height, angle = dice.uniform(-1, 1), dice.uniform(0, math.tau)
        ring = radius * math.sqrt(1 - height**2)
        points.append(vector(ring * math.cos(angle), radius * height, ring * math.sin(angle)))
    return {"convex_hull": {"points": points}}


def ring(radius, corners):
    angles = (math.tau * corner / corners for corner in range(corners))
    return [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]


def polygon(radius, corners):
    return {"convex_hull": {"points": [vector(x, y) for x, y in ring(radius, corners)]}}


def prism(radius, half_height, sides):
    """Along y."""
    ends = itertools.product(ring(radius, sides), (-half_height, half_height))
    return {"convex_hull": {"points": [vector(x, y, z) for (x, z), y in ends]}}


def landscape(cells, cell_size, height):
    """A square mesh, centred on the origin, that follows height(x, z)."""
    row = cells + 1
    vertices = [vector(x, height(x, z), z) for x, _, z in lattice((row, 1, row), cell_size, 0)]
    corners = (z * row + x for z, x in itertools.product(range(cells), repeat=2))
    indices = [corner + step for corner in corners for step in (0, row, 1, 1, row, row + 1)]
    return {"triangle_mesh": {"vertices": vertices, "indices": indices}}


def waves(amplitude, scale):
    """The height of rolling ground."""
    return lambda x, z: amplitude * math.sin(x / scale) * math.cos(z / scale)


def lattice(counts, spacing, lowest_y):
    """Places in layers, centred over the origin."""
    wide, high, deep = counts
    for y, z, x in itertools.product(range(high), range(deep), range(wide)):
        yield (x - (wide - 1) / 2) * spacing, lowest_y + y * spacing, (z - (deep - 1) / 2) * spacing


CUBE = box(0.5, 0.5, 0.5)
CLUTTER = [box(0.4, 0.3, 0.35), ball(0.4), capsule(0.25, 0.2), stone(0.45, 12)]
PLANAR_CLUTTER = [*CLUTTER[:3], polygon(0.45, 7)]
