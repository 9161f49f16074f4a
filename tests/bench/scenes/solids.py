"""Ground, boxes and capsules that know how far a point is from them, to check queries with."""

import dataclasses
import itertools
import math

from .parts import point_on, vector


def along(start, travel, share):
    return [a + share * b for a, b in zip(start, travel, strict=True)]


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def distance_to_segment(point, a, b):
    edge = along(b, a, -1)
    share = dot(along(point, a, -1), edge) / (dot(edge, edge) or 1)
    return math.dist(point, along(a, edge, min(1, max(0, share))))


def distance_to_triangle(point, a, b, c):
    u, v, w = (along(corner, a, -1) for corner in (b, c, point))
    uu, uv, vv, wu, wv = dot(u, u), dot(u, v), dot(v, v), dot(w, u), dot(w, v)
    s, t = ((vv * wu - uv * wv) / (uu * vv - uv**2), (uu * wv - uv * wu) / (uu * vv - uv**2))
    if min(s, t, 1 - s - t) >= 0:
        return math.dist(w, along([s * part for part in u], v, t))
    return min(distance_to_segment(point, *edge) for edge in ((a, b), (b, c), (c, a)))


def grid_triangles(first, columns, rows):
    """Of a sheet of cells whose vertices are numbered row by row, from `first`."""
    step = columns + 1
    for row, column in itertools.product(range(rows), range(columns)):
        corner = first + row * step + column
        yield corner, corner + step, corner + 1
        yield corner + 1, corner + step, corner + step + 1


class Ground:
    """A square of triangles from the origin, which follows height(x, z)."""

    def __init__(self, cells, cell_size, height):
        self.cells, self.cell_size, self.width = cells, cell_size, cells * cell_size
        places = [index * cell_size for index in range(cells + 1)]
        self.vertices = [(x, round(height(x, z), 4), z) for z in places for x in places]

    def corners(self, column, row):
        first = row * (self.cells + 1) + column
        return [self.vertices[first + step] for step in (0, 1, self.cells + 1, self.cells + 2)]

    def height(self, x, z):
        if not (0 <= x < self.width and 0 <= z < self.width):
            return -math.inf
        (column, u), (row, v) = divmod(x / self.cell_size, 1), divmod(z / self.cell_size, 1)
        a, b, c, d = (corner[1] for corner in self.corners(int(column), int(row)))
        if u + v < 1:
            return a + u * (b - a) + v * (c - a)
        return d + (1 - u) * (c - d) + (1 - v) * (b - d)

    def distance(self, point, reach):
        """Negative below it. Beyond `reach`, it may be the height above it instead."""
        x, y, z = point
        above = y - self.height(x, z)
        if above <= 0 or above > 3 * reach:
            return above

        def cells(place):
            low, high = (int((place + side) / self.cell_size) for side in (-reach, reach))
            return range(max(0, low), min(self.cells, high + 1))

        quads = (self.corners(*cell) for cell in itertools.product(cells(x), cells(z)))
        triangles = (three for quad in quads for three in (quad[:3], quad[1:]))
        return min(above, *(distance_to_triangle(point, *three) for three in triangles))


@dataclasses.dataclass
class Solid:
    """A box of half extents `core`, swollen by `radius`: so also a capsule or a sphere."""

    core: tuple
    radius: float
    place: tuple
    turn: tuple = (0, 0, 0, 1)

    def reach(self):
        return math.hypot(*self.core) + self.radius

    def distance(self, point):
        x, y, z, w = self.turn
        undo = {"rotation": vector(-x, -y, -z) | {"w": w}}
        local = point_on(undo, vector(*along(point, self.place, -1)))
        excess = [abs(part) - half for part, half in zip(local, self.core, strict=True)]
        outside = math.hypot(*(max(0, part) for part in excess))
        return outside + min(0, max(excess)) - self.radius

    def sheets(self, cells):
        """The vertices of each face of the box, as a grid that faces outwards."""
        pose = {"position": vector(*self.place), "rotation": dict(zip("xyzw", self.turn))}
        steps = [2 * index / cells - 1 for index in range(cells + 1)]
        for axis, side in itertools.product(range(3), (-1, 1)):
            sheet = []
            for v, u in itertools.product(steps, steps):
                unit = [side, v, side * u]
                local = (unit[(i - axis) % 3] * self.core[i] for i in range(3))
                sheet.append(point_on(pose, vector(*local)))
            yield sheet
