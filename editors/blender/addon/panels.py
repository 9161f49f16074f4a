"""The physd tab of the viewport's sidebar, and the add-on's other places in the interface."""

import textwrap

import bpy
from bpy.types import Context, Menu, Panel, UILayout

from . import preview
from .keyframes import is_baked
from .status import status

_NAMES_SHOWN = 6
# In pixels at a resolution scale of 1: a letter's usual width, and a box's margins.
_LETTER, _MARGINS = 5.8, 60


def _paragraph(layout: UILayout, context: Context, text: str) -> None:
    width = context.region.width / context.preferences.system.ui_scale - _MARGINS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int(width / _LETTER), 10)):
        column.label(text=line, translate=False)


class _Sidebar(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "physd"


class MainPanel(_Sidebar):
    bl_idname, bl_label = "PHYSD_PT_main", "physd"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if status.progress is not None:
            layout.progress(factor=status.progress, text="Baking. Esc cancels.")
            return
        self._draw_preview(context)
        if status.failure:
            box = layout.box()
            box.alert = True
            _paragraph(box, context, status.failure)
        layout.prop(context.scene.physd, "tick_rate")
        column = layout.column(align=True)
        column.operator("physd.bake", icon="KEYINGSET")
        if context.scene.physd.bake_muted_world or any(map(is_baked, context.scene.objects)):
            column.operator("physd.remove_bake", icon="X")
        column.operator("physd.save_scene", text="Save Scene File...", icon="EXPORT")

    def _draw_preview(self, context: Context) -> None:
        row, running = self.layout.row(align=True), preview.running
        row.scale_y = 1.4
        if running is None:
            row.operator("physd.start", icon="PLAY")
            return
        text, icon = ("Resume", "PLAY") if running.paused else ("Pause", "PAUSE")
        row.operator("physd.pause", text=text, icon=icon)
        row.operator("physd.start", text="Restart", icon="FILE_REFRESH")
        row.operator("physd.stop", text="Stop", icon="SNAP_FACE")
        counts = f"Bodies: {len(running.model.bodies)}. Joints: {len(running.model.joints)}."
        state = f"World {running.link.world}. {counts}" if running.poses else "Starting..."
        _paragraph(self.layout, context, state)


class EventsPanel(_Sidebar):
    bl_idname, bl_label, bl_parent_id = "PHYSD_PT_events", "Events", MainPanel.bl_idname

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(status.events)

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for line in status.events:
            column.label(text=line, translate=False)


class NotesPanel(_Sidebar):
    bl_idname, bl_label, bl_parent_id = "PHYSD_PT_notes", "Not Carried Over", MainPanel.bl_idname

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(status.notes)

    def draw(self, context: Context) -> None:
        names_by_text: dict[str, list[str]] = {}
        for note in status.notes:
            names_by_text.setdefault(note.text, []).append(note.name)
        for text, names in names_by_text.items():
            box = self.layout.box()
            column = box.column(align=True)
            for name in names[:_NAMES_SHOWN]:
                button = column.operator("physd.select", text=name, icon="ERROR", translate=False)
                button.name = name
            if len(names) > _NAMES_SHOWN:
                column.label(text=f"and {len(names) - _NAMES_SHOWN} more")
            _paragraph(box, context, text)
        self.layout.operator("physd.copy_notes", icon="COPYDOWN")


class ObjectPanel(Panel):
    bl_idname, bl_label, bl_parent_id = "PHYSD_PT_object", "physd", "PHYSICS_PT_rigid_body"
    bl_space_type, bl_region_type, bl_context = "PROPERTIES", "WINDOW", "physics"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.object and context.object.rigid_body)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(context.object.physd, "trigger")


def _export_item(menu: Menu, context: Context) -> None:
    menu.layout.operator("physd.save_scene", text="physd Scene (.json)")


_register_panels, _unregister_panels = bpy.utils.register_classes_factory(
    (MainPanel, EventsPanel, NotesPanel, ObjectPanel)
)


def register() -> None:
    _register_panels()
    bpy.types.TOPBAR_MT_file_export.append(_export_item)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_export_item)
    _unregister_panels()
