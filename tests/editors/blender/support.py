"""Daemons of the tests' own, and checks that go to them by physctl and not through the add-on."""

import json
import math
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import bpy
from bl_ext.user_default.physd import preview
from bl_ext.user_default.physd.status import status
from mathutils import Matrix, Quaternion, Vector
from scenes import assign, corners

BIN = Path(os.environ["PHYSD_BIN"])
TOKEN = "a-token-for-the-tests"
PATIENCE = 120
TO_Z_UP = Matrix.Rotation(math.pi / 2, 4, "X")


def set_preferences(**values):
    assign(bpy.context.preferences.addons["bl_ext.user_default.physd"].preferences, **values)


def notes():
    by_name = {}
    for name, text in status.notes:
        by_name[name] = f"{by_name.get(name, '')} {text}".strip()
    return by_name


def blender_command(script, *flags):
    folder = str(Path(__file__).parent)
    path = f"import sys; sys.dont_write_bytecode = True; sys.path.append({folder!r})"
    return [
        os.environ["BLENDER"],
        *flags,
        "--python-exit-code",
        "1",
        "--python-expr",
        f"{path}\n{script}",
    ]


def pose_matrix(body):
    position = Vector([body.get("position", {}).get(axis, 0) for axis in "xyz"])
    rotation = Quaternion([body["rotation"].get(axis, 0) for axis in "wxyz"])
    return TO_Z_UP @ Matrix.LocRotScale(position, rotation, None) @ TO_Z_UP.inverted()


def distance(first, second):
    """How far apart two matrices put the origin and the ends of the axes."""
    return max((a - b).length for a, b in zip(corners(first), corners(second)))


class Client:
    def __init__(self, server):
        self.server = server

    def ask(self, *words):
        command = [BIN / "physctl", f"--server={self.server}", f"--token={TOKEN}", "--json", *words]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        return [json.loads(line) for line in output.splitlines()]

    def items(self, kind, world=None):
        pages = self.ask("get", world or preview.running.link.world, f"--{kind}")
        return {item.get("name", ""): item for page in pages for item in page.get(kind, [])}

    def bodies(self, world=None):
        return self.items("bodies", world)

    def worlds(self):
        return [world for page in self.ask("list") for world in page.get("worlds", [])]

    def mismatch(self):
        """The greatest distance between an object and its body in the daemon."""
        errors = []
        for name, body in self.bodies().items():
            position, rotation, _ = bpy.data.objects[name].matrix_world.decompose()
            errors.append(distance(Matrix.LocRotScale(position, rotation, None), pose_matrix(body)))
        return max(errors)


class Daemon(Client):
    def __init__(self, *flags):
        addresses = ["--listen=127.0.0.1:0", "--http=127.0.0.1:0"]
        self.process = subprocess.Popen(
            [BIN / "physd", "serve", *addresses, "--threads=1", f"--token={TOKEN}", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        super().__init__(self.process.stdout.readline().split()[-1])
        self.address = self.process.stdout.readline().split()[-1]

    def close(self):
        self.process.kill()
        self.process.communicate()


class Case(unittest.TestCase):
    """Each test has an empty file, and a daemon with a token to which the add-on connects."""

    maxDiff = None

    def setUp(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.use_daemon()
        self.addCleanup(preview.stop)

    def use_daemon(self, *flags):
        self.daemon = Daemon(*flags)
        self.addCleanup(self.daemon.close)
        set_preferences(daemon="CONNECT", address=self.daemon.address, token=TOKEN)

    def wait(self, condition, may_fail=False):
        """Blender runs no timers in the background, so this calls the add-on's."""
        deadline = time.monotonic() + PATIENCE
        while True:
            preview.on_timer()
            if not may_fail:
                self.assertEqual(status.failure, "")
            if condition():
                return
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.05)

    def start(self):
        self.assertEqual(bpy.ops.physd.start(), {"FINISHED"})
        self.wait(lambda: preview.running.poses and not preview.running.link.busy)
        self.wait(lambda: not preview.running.paused)

    def pause(self):
        bpy.ops.physd.pause()
        self.wait(lambda: preview.running.paused)

    def assert_near(self, actual, expected, tolerance):
        error = (Vector(actual) - Vector(expected)).length
        self.assertLess(error, tolerance, f"{tuple(actual)} is not {tuple(expected)}")
