"""Does what test_conformance.py asks, with the Python client. README.md has the protocol."""

import json
import sys

import physd
from google.protobuf.json_format import MessageToDict


def named(numbers):
    return dict(zip("xyzw", numbers.tolist()))


def pose_in(poses, row):
    return {"position": named(poses.positions[row]), "rotation": named(poses.rotations[row])}


class Driver:
    def connect(self, **options):
        self.client = physd.Client(**options)

    def create(self, name, scene):
        world = self.client.create_world(name, scene, paused=True)
        return {"name": world.name, "ids": world.body_ids}

    def load(self, path):
        return self.client.import_scene(path).scene

    def apply(self, world, commands):
        return self.client.world(world).apply(*commands)

    def query(self, world, queries):
        return self.client.world(world).query(*queries)

    def step(self, name, ticks, **options):
        return self.client.world(name).step(ticks, **options).tick

    def restore(self, world, save):
        self.client.world(world).restore(save)

    def fork(self, world, name):
        return self.client.world(world).fork(name, paused=True).name

    def delete(self, name):
        self.client.world(name).delete()

    def list(self):
        listing = self.client.list_worlds()
        names = [world.name for world in listing.worlds]
        return {"names": names, "unreachable": listing.unreachable_shards}

    def watch(self, worlds, **options):
        self.mirror = self.client.world(worlds[0]).mirror(**options)
        return self.next()

    def next(self):
        frame = self.mirror.next()
        return frame and {**MessageToDict(frame), "bodies": []}

    def body(self, body_id):
        """Puts its states into it, where the other clients keep them."""
        mirror = self.mirror
        body = MessageToDict(mirror.bodies[body_id])
        for name, states in {
            "characterState": mirror.characters,
            "vehicleState": mirror.vehicles,
            "attachmentState": mirror.attachments,
            "forcesState": mirror.forces,
            "submersion": mirror.submersions,
        }.items():
            body.pop(name, None)
            if body_id in states:
                body[name] = states[body_id]
        return body

    def state(self):
        mirror, poses = self.mirror, self.mirror.poses()
        assert poses.ids.tolist() == sorted(mirror.bodies)
        bodies = [self.body(body_id) for body_id in poses.ids]
        for row, body in enumerate(bodies):
            body.update(pose_in(poses, row), sleeping=bool(poses.sleeping[row]))
            if poses.linear_velocities is not None:
                body["linearVelocity"] = named(poses.linear_velocities[row])
                body["angularVelocity"] = named(poses.angular_velocities[row])
        return {
            "tick": mirror.tick,
            "settings": mirror.settings,
            "shapes": mirror.shapes,
            "bodies": bodies,
            "colliders": [*mirror.colliders.values()],
            "joints": [*mirror.joints.values()],
            "contacts": mirror.contacts,
        }

    def pose(self, id, tick):
        poses = self.mirror.poses(tick)
        return pose_in(poses, poses.index(id))


driver = Driver()
for line in sys.stdin:
    action, arguments = json.loads(line)
    try:
        answer = {"result": getattr(driver, action)(**arguments)}
    except physd.Error as error:
        answer = {"code": error.code.value[0], "message": str(error)}
    print(json.dumps(answer, default=MessageToDict), flush=True)
