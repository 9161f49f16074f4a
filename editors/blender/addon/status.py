"""What the panel tells the user about the latest preview, bake or export."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import bpy

from .link import Remark
from .model import Model, Note


def remark_note(remark: Remark, model: Model) -> Note:
    verb = "Left out, since the daemon refused it" if remark.refused else "The daemon warns"
    return Note(model.name(remark.id), f"{verb}: {remark.text}")


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


@dataclass
class Status:
    failure: str = ""
    # From 0 to 1 during a bake.
    progress: float | None = None
    notes: list[Note] = field(default_factory=list)
    events: deque[str] = field(default_factory=lambda: deque(maxlen=6))

    def reset(self) -> None:
        self.failure, self.progress, self.notes = "", None, []
        self.events.clear()

    def set_notes(self, notes: Iterable[Note]) -> None:
        self.notes = sorted(set(notes))


status = Status()
