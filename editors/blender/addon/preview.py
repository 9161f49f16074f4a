"""The live preview: a timer that sends the user's edits and shows the daemon's poses."""

import math
import time

import bpy
from bpy.types import Context, Depsgraph, Object, Scene, ViewLayer
from mathutils import Matrix

from . import overlay
from .changes import Cause, changes
from .drag import Drag, running_operators
from .link import Link, News
from .model import Model, Note
from .placement import local_transform
from .reader import Reader, evaluate, go_to_frame, is_animated, start_frame
from .settings import open_link
from .space import Units
from .status import redraw, remark_note, status

_INTERVAL = 1 / 60
# After reading the scene, the next reading waits this many times as long as that one took.
_REST_FACTOR = 3
# A drag ends by itself in the daemon after this many seconds with no word from Blender.
_DRAG_SECONDS = 2
# A longer step of the timeline, in seconds, is a jump. Animated bodies push nothing on their way.
_LONGEST_MOVE = 0.5


class Preview:
    """It keeps ids and never Blender's objects, since an undo replaces those."""

    def __init__(self, context: Context, link: Link) -> None:
        self.link = link
        self.paused = False
        self.model = Model(Units.of(context.scene))
        self.poses: dict[int, Matrix] = {}
        self._scene_uid = context.scene.session_uid
        self._view_layer_name = context.view_layer.name
        self._frame_before = context.scene.frame_current
        self._reader = Reader()
        self._drag = Drag(self._reader.ids)
        self._daemon_notes: dict[int, Note] = {}
        self._frame = start_frame(context.scene)
        self._edited = True
        self._animated = False
        self._overlay_cleared = False
        self._writing = False
        self._pulling = False
        self._next_reading = 0.0

    @property
    def scene(self) -> Scene | None:
        return next((s for s in bpy.data.scenes if s.session_uid == self._scene_uid), None)

    def begin(self) -> None:
        assert self.scene is not None
        overlay.mute_bullet(self.scene)
        go_to_frame(self.scene, self._frame)
        self.link.watch()
        self.tick()
        self.link.set_paused(False)

    def end(self) -> None:
        self.link.close()
        overlay.clear_all()
        if self.scene:
            go_to_frame(self.scene, self._frame_before)

    def notice_edit(self, depsgraph: Depsgraph) -> None:
        if self._writing:
            return
        self._edited = True
        for update in depsgraph.updates:
            if update.is_updated_geometry and isinstance(update.id, Object):
                self._reader.meshes.forget(update.id.original.session_uid)

    def notice_cleared_overlay(self, meshes_too: bool) -> None:
        self._edited = self._overlay_cleared = True
        self._next_reading = 0
        if meshes_too:
            self._reader.meshes.forget_all()

    def tick(self) -> str:
        """Returns why the preview cannot go on, or "" if it can."""
        scene = self.scene
        if self.link.failure:
            return self.link.failure
        if scene is None or scene.rigidbody_world is None:
            return "The scene's Rigid Body World was removed."
        view_layer = scene.view_layers.get(self._view_layer_name, scene.view_layers[0])
        # The user's changes are evaluated first, so that the add-on's own can be told from them.
        view_layer.update()
        self._writing = True
        try:
            self._exchange(scene, view_layer)
            view_layer.update()
        finally:
            self._writing = False
        return ""

    def _exchange(self, scene: Scene, view_layer: ViewLayer) -> None:
        collection = scene.rigidbody_world.collection
        objects = {obj.session_uid: obj for obj in collection.all_objects} if collection else {}
        moved = self._take(self.link.take_news())
        moved |= self._drag.bodies
        self._pull(objects)
        if self._reading_is_due(scene):
            started = time.monotonic()
            with self._drag.kept(objects):
                self._send_changes(scene, view_layer)
            self._next_reading = time.monotonic() + _REST_FACTOR * (time.monotonic() - started)
            moved = set(self.poses)
        if moved:
            self._show(objects, moved)
            evaluate(scene, view_layer)

    def _pull(self, objects: dict[int, Object]) -> None:
        # While the world is paused nothing can be pulled, and moving an object is an edit.
        if self.paused:
            self._drag.release(objects)
        springs = [] if self.paused else self._drag.springs(objects, self.model, self.poses)
        if springs or self._pulling:
            self.link.pull(springs, math.ceil(_DRAG_SECONDS * self.model.settings["tick_rate_hz"]))
        self._pulling = bool(springs)

    def _reading_is_due(self, scene: Scene) -> bool:
        if not self._animated:
            self._frame = scene.frame_current
        if not self._edited and scene.frame_current == self._frame:
            return False
        if self._overlay_cleared:
            return True
        # A duplicate starts inside its original, so it joins the world once it has been put down.
        if any(name.startswith("OBJECT_OT_duplicate") for name in running_operators()):
            return False
        # Edits wait for a slow daemon here, where later ones replace them, and not in a queue.
        waiting = self.link.busy and bool(self.model.settings) and not self._pulling
        return time.monotonic() >= self._next_reading and not waiting

    def _cause(self, scene: Scene) -> Cause:
        frames = scene.frame_current - self._frame
        seconds = frames * scene.render.fps_base / scene.render.fps
        if self.paused or not 0 <= seconds <= _LONGEST_MOVE:
            return Cause(by_animation=frames != 0)
        ticks = math.ceil((seconds or 2 * _INTERVAL) * scene.physd.tick_rate)
        return Cause(by_animation=frames != 0, ticks=ticks)

    def _send_changes(self, scene: Scene, view_layer: ViewLayer) -> None:
        cause = self._cause(scene)
        overlay.clear_objects()
        overlay.mute_bullet(scene)
        model = self._reader.read(scene, view_layer, scene.physd.tick_rate, cause.by_animation)
        edits = changes(self.model, model, cause)
        self.link.apply(edits)
        for edit in edits:
            self._daemon_notes.pop(edit.id, None)
        self.model = model
        self.poses = {body: pose for body, pose in self.poses.items() if body in model.bodies}
        self._frame, self._animated = scene.frame_current, is_animated(scene)
        self._edited = self._overlay_cleared = False
        self._list_notes()

    def _list_notes(self) -> None:
        status.set_notes([*self.model.notes, *self._daemon_notes.values()])
        redraw()

    def _take(self, news: News) -> set[int]:
        """Returns the bodies that have moved."""
        model = self.model
        for body, raw in news.poses.items():
            self.poses[body] = model.units.blender_pose(raw)
        self._log_events(news)
        for remark in news.remarks:
            if model.name(remark.id):
                self._daemon_notes[remark.id] = remark_note(remark, model)
            if remark.refused:
                model.forget(remark.id)
        if news.remarks:
            self._list_notes()
        if news.paused not in (None, self.paused):
            self.paused = bool(news.paused)
            redraw()
        return set(news.poses)

    def _log_events(self, news: News) -> None:
        name = self.model.name
        lines = [f"{name(joint)} broke" for joint in news.broken_joints if name(joint)]
        for (a, b), started in news.touches:
            body, trigger = (a, b) if b in self.model.triggers else (b, a)
            if trigger in self.model.triggers and name(body):
                lines.append(f"{name(body)} {'entered' if started else 'left'} {name(trigger)}")
        if lines:
            status.events += lines
            redraw()

    def _show(self, objects: dict[int, Object], moved: set[int]) -> None:
        placements = self.model.placements
        for body, placement in placements.items():
            stale = body in moved or placement.carrier in moved
            if stale and body in self.poses and placement.uid in objects:
                overlay.show(objects[placement.uid], *local_transform(body, placements, self.poses))


running: Preview | None = None


def start(context: Context) -> None:
    """Raises ValueError, in words for the user, if the preferences name no usable daemon."""
    global running
    stop()
    status.reset()
    running = Preview(context, open_link(context))
    bpy.app.timers.register(on_timer)
    running.begin()


def stop() -> None:
    global running
    if running is None:
        return
    preview, running = running, None
    if bpy.app.timers.is_registered(on_timer):
        bpy.app.timers.unregister(on_timer)
    preview.end()
    redraw()


def on_timer() -> float | None:
    if running is None:
        return None
    # A render reads the scene on another thread.
    if bpy.app.is_job_running("RENDER"):
        return _INTERVAL
    failure = "The add-on failed. Blender's console has the details."
    try:
        failure = running.tick()
    finally:
        if failure:
            status.failure = failure
            stop()
    return None if failure else _INTERVAL
