"""Levels for queries and characters, with the work to do in them and the checks of its results."""

import collections
import itertools
import math
import random

from .parts import waves
from .solids import Ground, Solid, along, grid_triangles

RADIUS, HALF_HEIGHT = 0.35, 0.55
# Solids are filed under the squares of this size that they come near.
PLOT = 8


def words(*numbers):
    return " ".join(f"{number:.7g}" for number in numbers)


class Level:
    def __init__(self, ground):
        self.ground, self.houses, self.bodies, self.lines = ground, [], [], {}
        self.plots = collections.defaultdict(list)
        self.dice = random.Random(1)

    def add(self, solid, group):
        """Leaves it out if it could touch another."""
        x, _, z = solid.place
        reach = solid.reach() + 1
        spans = (range(int((at - reach) // PLOT), int((at + reach) // PLOT) + 1) for at in (x, z))
        plots = [self.plots[key] for key in itertools.product(*spans)]
        if all(other.distance(solid.place) > solid.reach() for near in plots for other in near):
            for near in [group, *plots]:
                near.append(solid)

    def gap(self, point, reach):
        solids = self.plots.get((point[0] // PLOT, point[2] // PLOT), ())
        return min([self.ground.distance(point, reach), *(s.distance(point) for s in solids)])

    def gap_of_person(self, center, samples=23):
        """From points along its axis, which are close enough to be right within 1 mm."""
        heights = (HALF_HEIGHT * (2 * index / (samples - 1) - 1) for index in range(samples))
        return min(self.gap(along(center, (0, 1, 0), y), RADIUS + 0.05) for y in heights) - RADIUS

    def save(self, path):
        vertices = list(self.ground.vertices)
        triangles = list(grid_triangles(0, self.ground.cells, self.ground.cells))
        for sheet in (sheet for house in self.houses for sheet in house.sheets(8)):
            triangles += grid_triangles(len(vertices), 8, 8)
            vertices += sheet
        text = [f"mesh {len(vertices)} {len(triangles)}", *(words(*at) for at in vertices)]
        text += (f"{a} {b} {c}" for a, b, c in triangles)
        for body in self.bodies:
            shape = ("capsule", body.radius, body.core[1]) if body.radius else ("box", *body.core)
            text.append(f"{shape[0]} {words(*shape[1:], *body.place, *body.turn)}")
        for work, lines in self.lines.items():
            text += (f"{work} {words(*start, *travel)}" for start, travel in lines)
        path.write_text("\n".join(text))


class Town(Level):
    """Hills of 819,200 triangles, 240 houses of 768 each, and 1,000 bodies."""

    def __init__(self):
        layers = waves(6, 23), waves(1, 4.3), waves(0.08, 0.6)
        super().__init__(Ground(640, 0.5, lambda x, z: sum(layer(x, z) for layer in layers)))
        any_of = self.dice.uniform
        while len(self.houses) < 240:
            half, size = any_of(0, math.pi), (any_of(2, 5), any_of(3, 7), any_of(2, 5))
            turn = (0, math.sin(half), 0, math.cos(half))
            self.add(Solid(size, 0, self.spot(0), turn), self.houses)
        shapes = [((0.5, 0.4, 0.6), 0), ((0, 0, 0), 0.5), ((0, 0.5, 0), 0.35)]
        while len(self.bodies) < 1000:
            turn = [self.dice.gauss(0, 1) for _ in range(4)]
            unit = [part / math.hypot(*turn) for part in turn]
            self.add(Solid(*self.dice.choice(shapes), self.spot(1.3), unit), self.bodies)
        self.lines["rays"] = [self.ray(index) for index in range(100_000)]
        self.lines["casts"] = [self.cast() for _ in range(10_000)]

    def spot(self, height):
        x, z = (self.dice.uniform(25, self.ground.width - 25) for _ in "xz")
        return x, self.ground.height(x, z) + height, z

    def free_spot(self, height, room):
        while self.gap(spot := self.spot(height), 0) < room:
            pass
        return spot

    def travel(self, length, least_pitch, most_pitch):
        yaw, pitch = self.dice.uniform(0, math.tau), self.dice.uniform(least_pitch, most_pitch)
        level = length * math.cos(pitch)
        return level * math.cos(yaw), length * math.sin(pitch), level * math.sin(yaw)

    def ray(self, index):
        """A shot, a line of sight, a probe for the ground or a ray from the air."""
        kinds = (
            (1.6, 200, -0.1, 0.1),
            (1.6, 40, -0.2, 0.1),
            (1, 5, -1.57, -1.3),
            (30, 150, -1.5, 0),
        )
        height, *aim = kinds[index % 4]
        return self.free_spot(height, 0.1), self.travel(*aim)

    def cast(self):
        return self.free_spot(1.5, 1), self.travel(self.dice.uniform(1, 20), -0.6, 0.1)

    def count_wrong(self, work, results):
        """Of the first 1,000: a hit must touch something, and the way to it must be free."""

        def is_right(start, travel, distance):
            length = math.hypot(*travel)
            end = (length if distance < 0 else distance) / length
            way = [along(start, travel, end * step / count) for step in range(count + 1)]
            if distance >= 0 and abs(gap_at_hit(way[-1])) > 0.002:
                return False
            return all(gap_on_way(point) > -0.002 for point in way)

        if work == "rays":
            count, gap_on_way = 100, lambda point: self.gap(point, 0)
            gap_at_hit = gap_on_way
        else:
            count, gap_on_way = 8, lambda point: self.gap_of_person(point, 2)
            gap_at_hit = self.gap_of_person
        pairs = list(zip(self.lines[work], results, strict=True))[:1000]
        return sum(not is_right(*line, *result) for line, result in pairs)


class Meadow(Level):
    """256 people walk at 4 m/s over uneven ground of 25 cm cells, and never meet."""

    def __init__(self):
        layers = waves(1.5, 7), waves(0.15, 1.1), waves(0.02, 0.23)
        super().__init__(Ground(400, 0.25, lambda x, z: sum(layer(x, z) for layer in layers)))
        places = itertools.product([20 + 4.03 * index for index in range(16)], repeat=2)
        starts = ((x, self.ground.height(x, z) + 1, z) for x, z in places)
        self.lines["walkers"] = [(start, (4, 0, 0)) for start in starts]

    def count_wrong(self, work, results):
        """Each must end on the ground, and within 1 m of where its walk of 20 m leads."""
        headings = [tick / 120 for tick in range(300)]
        way = [sum(4 / 60 * part(angle) for angle in headings) for part in (math.cos, math.sin)]

        def is_right(start, end):
            miss = math.hypot(start[0] + way[0] - end[0], start[2] - way[1] - end[2])
            return miss < 1 and 0 <= self.gap_of_person(end) < 0.025

        pairs = zip(self.lines[work], results, strict=True)
        return sum(not is_right(start, end) for (start, _), end in pairs)


class Speedway(Level):
    """100 cars circle in ten lanes, on a rolling track of 1 m cells."""

    CENTER = 100

    def __init__(self):
        layers = waves(1, 17), waves(0.03, 1.3)
        super().__init__(Ground(200, 1, lambda x, z: sum(layer(x, z) for layer in layers)))
        self.lines["cars"] = []
        for lane, place in itertools.product(range(10), repeat=2):
            radius, angle = 54 + 4 * lane, math.tau * (place + 0.3 * lane) / 10
            out = radius * math.cos(angle), radius * math.sin(angle)
            x, z = (self.CENTER + part for part in out)
            start = x, self.ground.height(x, z) + 0.7, z
            self.lines["cars"].append((start, (-out[0], 0, -out[1])))

    def count_wrong(self, work, results):
        """Each must end on its wheels and in its lane, after at least 65 m of its 75."""

        def is_right(to_center, end):
            radius, out = math.hypot(*to_center), complex(end[0], end[2]) - self.CENTER * (1 + 1j)
            turn = -complex(to_center[0], to_center[2]) / out
            height = end[1] - self.ground.height(end[0], end[2])
            way = radius * math.atan2(turn.imag, turn.real)
            return abs(abs(out) - radius) < 1.5 and way > 65 and 0.35 < height < 0.7

        pairs = zip(self.lines["cars"], results, strict=True)
        return sum(not is_right(to_center, end) for (_, to_center), end in pairs)
