"""Steps a paused world through a range of frames, and turns the poses into keyframes."""

import math
from collections.abc import Generator
from contextlib import closing

import bpy
from bpy.types import Object, Scene, ViewLayer
from mathutils import Matrix

from . import keyframes
from .changes import Cause, changes
from .link import MOST_TICK_RATE, Link, RawPose
from .model import Model, Note
from .placement import Channels, as_values, channels, local_transform, rotation_channel
from .reader import Reader, at_start, is_animated, start_frame
from .space import Units
from .status import remark_note, status

# The frames that may be sent ahead of the daemon's answers.
_LEAD = 8


class BakeError(Exception):
    pass


class Bake:
    """`run` works in short pieces, so that Blender can draw between them."""

    def __init__(self, scene: Scene, view_layer: ViewLayer, link: Link) -> None:
        self._scene, self._view_layer, self._link = scene, view_layer, link
        first = start_frame(scene)
        last = min(scene.rigidbody_world.point_cache.frame_end, scene.frame_end)
        self.frames = range(first, max(first, last) + 1)
        # The rate is raised to the next that puts a whole number of ticks in each frame.
        frame_rate = scene.render.fps / scene.render.fps_base
        wanted = math.ceil(scene.physd.tick_rate / frame_rate - 1e-6)
        self._ticks = max(min(wanted, int(MOST_TICK_RATE / frame_rate)), 1)
        self._tick_rate = self._ticks * frame_rate
        self._reader = Reader()
        self._objects = {obj.session_uid: obj for obj in bpy.data.objects}
        # What was sent for the frames that the daemon has not answered yet. With it go the
        # channels of the bodies that animation moves there, and that a later frame may release.
        self._pending: list[tuple[Model, dict[int, Channels]]] = []
        # The last that was sent.
        self._model = Model(Units.of(scene))
        self._poses: dict[int, Matrix] = {}
        self._motion: dict[int, list[Channels]] = {}
        self._simulated: set[int] = set()
        self._notes: set[Note] = set()
        self._done = 0

    def run(self) -> Generator[bool, None, int]:
        """Yields whether it is waiting for the daemon, and returns how many objects it keyed.

        Nothing is changed if it raises BakeError, or is closed before its end.
        """
        with closing(self._link), at_start(self._scene):
            try:
                yield from self._simulate()
            finally:
                status.progress = None
        return self._write()

    def _simulate(self) -> Generator[bool, None, None]:
        animated = is_animated(self._scene)
        for frame in self.frames:
            first = frame == self.frames[0]
            if first or animated:
                self._send(frame)
            self._pending.append((self._model, self._unsimulated_channels(self._model)))
            if first:
                self._record({})
            else:
                self._link.step(self._ticks)
            yield False
            while self._collect() > (0 if frame == self.frames[-1] else _LEAD):
                yield True

    def _send(self, frame: int) -> None:
        later = frame != self.frames[0]
        if later:
            self._scene.frame_set(frame)
        model = self._reader.read(self._scene, self._view_layer, self._tick_rate, later)
        self._link.apply(changes(self._model, model, Cause(by_animation=True, ticks=self._ticks)))
        self._notes.update(model.notes)
        self._model = model

    def _unsimulated_channels(self, model: Model) -> dict[int, Channels]:
        collection = self._scene.rigidbody_world.collection
        simulated = {placement.uid for placement in model.placements.values()}
        objects = collection.all_objects if collection else []
        return {o.session_uid: channels(o) for o in objects if o.session_uid not in simulated}

    def _collect(self) -> int:
        """Returns how many frames are still to be answered."""
        if self._link.failure:
            raise BakeError(self._link.failure)
        news = self._link.take_news()
        self._notes.update(remark_note(remark, self._model) for remark in news.remarks)
        for poses in news.steps:
            self._record(poses)
        return len(self._pending)

    def _record(self, raw_poses: dict[int, RawPose]) -> None:
        model, frame = self._pending.pop(0)
        self._poses |= {body: model.units.blender_pose(raw) for body, raw in raw_poses.items()}
        for body, placement in model.placements.items():
            self._poses.setdefault(body, placement.pose)
        for body, placement in model.placements.items():
            frame[placement.uid] = self._channels(body, model)
            self._simulated.add(placement.uid)
        for uid, values in frame.items():
            self._motion.setdefault(uid, []).append(values)
        self._done += 1
        status.progress = self._done / len(self.frames)

    def _channels(self, body: int, model: Model) -> Channels:
        placement = model.placements[body]
        # The first key is the object's own values, so that removing the bake restores them.
        if self._done == 0:
            return placement.channels
        obj = self._objects[placement.uid]
        location, rotation = local_transform(body, model.placements, self._poses)
        name = rotation_channel(obj)
        last = self._motion[placement.uid][-1][name]
        return {
            "location": tuple(location - placement.delta_location),
            name: as_values(obj, placement.delta_rotation.inverted() @ rotation, last),
        }

    def _write(self) -> int:
        objects: list[Object] = [self._objects[uid] for uid in self._simulated]
        linked = [obj for obj in objects if obj.library]
        self._notes.update(Note(obj.name, "Not baked, since it is linked.") for obj in linked)
        for obj in objects:
            if not obj.library:
                keyframes.write(obj, self.frames, self._motion[obj.session_uid])
            if keyframes.is_driven(obj):
                self._notes.add(Note(obj.name, "Its drivers hide some of the baked motion."))
        keyframes.mute_world(self._scene)
        self._scene.frame_set(self._scene.frame_current)
        status.set_notes(self._notes)
        return len(objects) - len(linked)
