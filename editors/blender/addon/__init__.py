"""Live preview, baking and scene files with physd. The manual is docs/editors/blender.md."""

import signal
import sys

from . import handlers, operators, panels, preview, settings

# How many seconds Blender waits, as it quits, for the daemon to delete the world.
_PARTING_SECONDS = 2


def register() -> None:
    # Python normally does this, but not inside Blender, where a write to a daemon that has died
    # would end the whole program with its unsaved work.
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    settings.register()
    operators.register()
    panels.register()
    handlers.register()


def unregister() -> None:
    """Blender also calls this as it quits."""
    if running := preview.running:
        preview.stop()
        running.link.join(_PARTING_SECONDS)
    handlers.unregister()
    panels.unregister()
    operators.unregister()
    settings.unregister()
