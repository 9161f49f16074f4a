"""Runs window.py in a Blender that has a window, real timers and simulated input."""

import os
import subprocess

from support import Case, blender_command


class WindowTest(Case):
    def test_buttons_dragging_undo_and_baking_in_the_window(self):
        script = f"import window; window.run({self.daemon.server!r}, {self.daemon.address!r})"
        flags = ("--enable-event-simulate", "--window-geometry", "0", "0", "1280", "720")
        screen = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24")
        command = [*screen, *blender_command(script, *flags)]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        result = subprocess.run(
            command, env=os.environ | {"TMPDIR": str(self.folder)}, timeout=1200, **output
        )
        self.assertIn("The window's checks passed", result.stdout)
        # Blender only prints what a panel, a timer or a handler raises.
        self.assertNotIn("Traceback", result.stdout)
        self.assertEqual(result.returncode, 0, result.stdout)
