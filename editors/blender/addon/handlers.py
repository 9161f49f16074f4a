"""Keeps previewed poses out of the user's file when it is saved, loaded or undone."""

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from . import overlay, preview
from .status import status


def _on_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if preview.running and scene == preview.running.scene:
        preview.running.notice_edit(depsgraph)


def _before_save(*_: object) -> None:
    overlay.clear_all()
    if preview.running:
        preview.running.notice_cleared_overlay(meshes_too=False)


def _after_undo(*_: object) -> None:
    """An undo step that was made during a preview holds the poses of that moment."""
    overlay.clear_all()
    if preview.running:
        preview.running.notice_cleared_overlay(meshes_too=True)


def _before_load(*_: object) -> None:
    preview.stop()
    status.reset()


def _after_load(*_: object) -> None:
    """Blender writes autosaves and its last session with no handler, so those may hold poses."""
    overlay.clear_all()


_HANDLERS = {
    "depsgraph_update_post": _on_edit,
    "save_pre": _before_save,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_pre": _before_load,
    "load_post": _after_load,
}


def register() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(persistent(handler))


def unregister() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
