"""Seeded commands and queries of every kind. Many name ids that do not exist."""

import random

from daemons import GROUND, ball

IDS = range(2, 16)
STAGE = {
    "settings": {"history_seconds": 0.2, "bounds_min": (-30, -30, -30)},
    "bodies": [GROUND, *(ball(i, (0.3 * i - 2, i - 1, 0)) for i in IDS[:8])],
}


class Dice(random.Random):
    def id(self):
        return self.choice(IDS)

    def vector(self, size):
        return [self.uniform(-size, size) for _ in range(3)]

    def place(self):
        return [self.uniform(-2, 2), self.uniform(0, 4), self.uniform(-2, 2)]

    def size(self):
        return self.uniform(0.1, 0.7)

    def some(self, fields, share=0.15):
        return {key: value for key, value in fields.items() if self.random() < share}

    def one(self, kinds):
        kind = self.choice(list(kinds))
        return {kind: kinds[kind]()}

    def shape(self):
        def round_sides():
            return {"radius": self.size(), "half_height": self.size()}

        def corners():
            return [self.vector(0.7) for _ in range(6)]

        return self.one(
            {
                "sphere": lambda: {"radius": self.size()},
                "box": lambda: {"half_extents": [self.size() for _ in range(3)]},
                "capsule": round_sides,
                "cylinder": round_sides,
                "cone": round_sides,
                "convex_hull": lambda: {"points": corners()},
                "triangle_mesh": lambda: {"vertices": corners(), "indices": [0, 1, 2, 2, 3, 4]},
                "height_field": lambda: {"columns": 2, "rows": 2, "heights": [0, 0.2, 0.1, 0]},
            }
        )

    def surface(self):
        effect = self.choice(["REACTION_EFFECT_DISABLE", "REACTION_EFFECT_REMOVE"])
        return self.some(
            {
                "sensor": self.random() < 0.5,
                "friction": self.random(),
                "restitution": self.random(),
                "report_impacts": True,
                "filter": {"layers": self.randrange(1, 4), "mask": self.randrange(1, 4)},
                "one_way_normal": (0, 1, 0),
                "position": self.vector(0.5),
                "reaction": {"kick_speed": 2, **self.some({"own": effect}, 0.3)},
            }
        )

    def collider(self):
        geometry = {"shape_name": "a"} if self.random() < 0.1 else {"shape": self.shape()}
        return {"id": self.choice([0, self.id()]), **geometry, **self.surface()}

    def properties(self):
        return self.some(
            {
                "type": self.choice(
                    ["BODY_TYPE_DYNAMIC", "BODY_TYPE_KINEMATIC", "BODY_TYPE_STATIC"]
                ),
                "name": f"body {self.id()}",
                "mass": self.uniform(0.1, 100),
                "disabled": self.random() < 0.3,
                "swept_ccd": {},
                "gyroscopic": True,
                "linear_velocity": self.vector(self.choice([3, 100])),
                "dominance": self.randrange(2),
            }
        )

    def body(self):
        kind = {"character": {}} if self.random() < 0.15 else self.properties()
        return {"id": self.id(), "position": self.place(), "colliders": [self.collider()], **kind}

    def joint(self):
        drive = self.some({"limit": {"min": -1, "max": 1}, "motor": {"max_force": 50}}, 0.5)
        kind = self.one(
            {
                "fixed": dict,
                "spherical": dict,
                "distance": lambda: {"length": 1},
                "revolute": lambda: drive,
                "prismatic": lambda: drive,
                "six_axis": lambda: {"linear_y": drive},
            }
        )
        ends = dict(zip(("body_a", "body_b"), self.sample(IDS, 2)))
        return {"id": self.id(), **ends, **kind, **self.some({"break_force": 1e4}, 0.5)}

    def settings(self):
        return self.some({"substeps": self.randrange(1, 6), "gravity": (0, -self.id(), 0)}, 0.5)

    def command(self):
        if self.random() < 0.2:
            return {"add_body": self.body()}
        target = {"id": self.id()}
        return self.one(
            {
                "update_body": lambda: target | self.properties(),
                "remove_body": target.copy,
                "add_collider": lambda: {"body_id": self.id(), **self.collider()},
                "update_collider": lambda: self.collider() | target,
                "remove_collider": target.copy,
                "add_joint": self.joint,
                "update_joint": self.joint,
                "remove_joint": target.copy,
                "add_shape": lambda: {"name": "a", "shape": self.shape()},
                "remove_shape": lambda: {"name": "a"},
                "update_settings": self.settings,
                "teleport": lambda: {**target, "position": self.place()},
                "set_velocity": lambda: {**target, "linear": self.vector(5)},
                "set_kinematic_target": lambda: {**target, "position": self.place(), "ticks": 20},
                "apply_impulse": lambda: {**target, "impulse": self.vector(300)},
                "wake_body": target.copy,
                "sleep_body": target.copy,
                "move_character": lambda: {**target, "velocity": self.vector(3), "jump_speed": 3},
            }
        )

    def commands(self):
        return [self.command() for _ in range(self.randrange(1, 4))]

    def query(self):
        return self.one(
            {
                "ray_cast": lambda: {"origin": self.place(), "direction": self.vector(1)},
                "shape_cast": lambda: {"shape": self.shape(), "direction": self.vector(1)},
                "overlap": lambda: {"shape": self.shape(), "position": self.place()},
                "closest_point": lambda: {"point": self.place()},
                "body_contacts": lambda: {"id": self.id()},
            }
        )
