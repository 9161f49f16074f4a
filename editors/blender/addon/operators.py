"""The commands behind the panel's buttons."""

# Blender declares a property by an annotation that is a call.
# mypy: disable-error-code="valid-type"

import time
from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator
from bpy_extras.io_utils import ExportHelper

from . import keyframes, preview, scene_file
from .bake import Bake, BakeError
from .reader import at_start
from .settings import open_link
from .status import redraw, status

# In seconds: how long a bake works before it lets Blender draw, and how often it is called.
_BAKE_SLICE, _BAKE_INTERVAL = 0.03, 0.005
_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}


class _NeedsWorld(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Give an object a Rigid Body first, in the Physics tab")
        return context.scene.rigidbody_world is not None and status.progress is None

    def fail(self, message: str) -> set[str]:
        status.failure = message
        self.report({"ERROR"}, message)
        redraw()
        return {"CANCELLED"}

    def succeed(self, message: str) -> set[str]:
        if status.notes:
            self.report({"WARNING"}, f"{message} The physd panel lists what was not carried over.")
        else:
            self.report({"INFO"}, message)
        redraw()
        return {"FINISHED"}


class _NeedsPreview(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return preview.running is not None


class Start(_NeedsWorld):
    """Simulate the scene in physd from its start, and show it in the viewport"""

    bl_idname, bl_label = "physd.start", "Start Preview"

    def execute(self, context: Context) -> set[str]:
        try:
            preview.start(context)
        except ValueError as error:
            return self.fail(str(error))
        return {"FINISHED"}


class Pause(_NeedsPreview):
    """Hold the simulation, or let it go on. While it is held, moving a body changes its start"""

    bl_idname, bl_label = "physd.pause", "Pause or Resume Preview"

    def execute(self, context: Context) -> set[str]:
        assert preview.running is not None
        preview.running.link.set_paused(not preview.running.paused)
        return {"FINISHED"}


class Stop(_NeedsPreview):
    """End the simulation and put every object back. Your edits stay"""

    bl_idname, bl_label = "physd.stop", "Stop Preview"

    def execute(self, context: Context) -> set[str]:
        preview.stop()
        return {"FINISHED"}


class BakeToKeyframes(_NeedsWorld):
    """Simulate the Rigid Body World's range of frames in physd, and key the active bodies"""

    bl_idname, bl_label = "physd.bake", "Bake to Keyframes"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        """A script gets the whole bake at once."""
        result = self._begin(context)
        while result == {"RUNNING_MODAL"}:
            time.sleep(_BAKE_INTERVAL)
            result = self._advance()
        return result

    def invoke(self, context: Context, event: Event) -> set[str]:
        result = self._begin(context)
        if result == {"RUNNING_MODAL"}:
            manager = context.window_manager
            self._timer = manager.event_timer_add(_BAKE_INTERVAL, window=context.window)
            manager.modal_handler_add(self)
        return result

    def modal(self, context: Context, event: Event) -> set[str]:
        # Other input is held back, since an edit would spoil the bake.
        if event.type not in ("TIMER", "ESC"):
            return {"PASS_THROUGH"} if event.type in _NAVIGATION else {"RUNNING_MODAL"}
        result = {"CANCELLED"}
        try:
            if event.type == "TIMER":
                result = self._advance()
        finally:
            if result != {"RUNNING_MODAL"}:
                self.cancel(context)
        redraw()
        return result

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        self._work.close()
        status.progress = None

    def _begin(self, context: Context) -> set[str]:
        preview.stop()
        status.reset()
        try:
            link = open_link(context)
        except ValueError as error:
            return self.fail(str(error))
        self._work = Bake(context.scene, context.view_layer, link).run()
        return self._advance()

    def _advance(self) -> set[str]:
        deadline = time.monotonic() + _BAKE_SLICE
        try:
            while not next(self._work) and time.monotonic() < deadline:
                pass
        except StopIteration as end:
            return self.succeed(f"Baked {end.value} objects.")
        except BakeError as error:
            return self.fail(str(error))
        return {"RUNNING_MODAL"}


class RemoveBake(_NeedsWorld):
    """Give baked objects their earlier animation back, and switch the Rigid Body World on again"""

    bl_idname, bl_label = "physd.remove_bake", "Remove Bake"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        preview.stop()
        with at_start(context.scene):
            keyframes.remove(context.scene)
        return {"FINISHED"}


class SaveScene(_NeedsWorld, ExportHelper):
    """Save the scene's start as a physd scene file, for a game server"""

    bl_idname, bl_label = "physd.save_scene", "Save Scene File"
    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def execute(self, context: Context) -> set[str]:
        status.failure = ""
        path = Path(bpy.path.abspath(self.filepath))
        try:
            status.set_notes(scene_file.save(context.scene, context.view_layer, path))
        except OSError as error:
            return self.fail(f"Cannot write {path}: {error.strerror}.")
        finally:
            if preview.running:
                preview.running.notice_cleared_overlay(meshes_too=False)
        return self.succeed(f"Saved {path.name}.")


class Select(Operator):
    """Select this object"""

    bl_idname, bl_label = "physd.select", "Select Object"
    bl_options = {"INTERNAL", "UNDO"}  # noqa: RUF012
    name: StringProperty()

    def execute(self, context: Context) -> set[str]:
        objects = context.view_layer.objects
        if self.name not in objects or context.mode != "OBJECT":
            return {"CANCELLED"}
        for obj in objects:
            obj.select_set(obj.name == self.name)
        objects.active = objects[self.name]
        return {"FINISHED"}


class CopyNotes(Operator):
    """Copy the whole list to the clipboard"""

    bl_idname, bl_label = "physd.copy_notes", "Copy List"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        context.window_manager.clipboard = "".join(f"{n.name}: {n.text}\n" for n in status.notes)
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    (Start, Pause, Stop, BakeToKeyframes, RemoveBake, SaveScene, Select, CopyNotes)
)
