"""Reaching a daemon, starting one, and losing one."""

import os
import signal
import subprocess
from pathlib import Path
from unittest import mock

import bpy
from bl_ext.user_default.physd.grpc_web import CallError, Channel, Endpoint
from bl_ext.user_default.physd.link import Link
from scenes import playground, position, transforms
from support import BIN, PATIENCE, TOKEN, Case, blender_command, preview, set_preferences, status

PREVIEW_THEN = """
import bpy, scenes, support, sys, time
support.set_preferences(**{preferences!r})
scenes.playground()
bpy.ops.physd.start()
while not support.preview.running.poses:
    time.sleep(0.05)
    support.preview.on_timer()
print("running", flush=True)
sys.stdin.readline()
"""


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return children + [other for child in children for other in descendants(child)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


class DaemonTest(Case):
    def setUp(self):
        super().setUp()
        playground()
        self.before = transforms()

    def assert_fails(self, words):
        self.wait(lambda: preview.running is None, may_fail=True)
        self.assertIn(words, status.failure)
        self.assertEqual(transforms(), self.before)

    def test_a_wrong_token(self):
        set_preferences(token="wrong")
        bpy.ops.physd.start()
        self.assert_fails("refused the token")

    def test_the_token_can_come_from_a_variable(self):
        set_preferences(token="")
        with mock.patch.dict(os.environ, PHYSD_TOKEN=TOKEN):
            self.start()
        self.assertEqual(len(self.daemon.worlds()), 1)

    def test_tls(self):
        key, certificate = self.folder / "key.pem", self.folder / "certificate.pem"
        request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=test"]
        request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run(request, check=True, capture_output=True)
        self.use_daemon(f"--tls-key={key}", f"--tls-cert={certificate}")
        bpy.ops.physd.start()
        self.assert_fails("certificate")
        with mock.patch.dict(os.environ, SSL_CERT_FILE=str(certificate)):
            self.start()

    def test_the_grpc_port_in_place_of_the_web_port(self):
        set_preferences(address=self.daemon.server)
        bpy.ops.physd.start()
        self.assert_fails(f"Cannot reach the daemon at {self.daemon.server}")

    def test_the_address_of_a_page(self):
        set_preferences(address=self.daemon.address + "index.html")
        bpy.ops.physd.start()
        self.assert_fails("nothing after the port")

    def test_an_address_that_is_none(self):
        set_preferences(address="http://127.0.0.1:port")
        with self.assertRaisesRegex(RuntimeError, "is not an address"):
            bpy.ops.physd.start()
        self.assert_fails("is not an address")

    def test_a_daemon_that_dies(self):
        self.start()
        self.wait(lambda: position("Ball").z < 2)
        self.daemon.process.kill()
        self.assert_fails("Lost the daemon")

    def test_writing_to_a_daemon_that_has_died_does_not_kill_blender(self):
        channel = Channel(Endpoint(self.daemon.address, TOKEN), PATIENCE)
        channel.call("GetDaemon", {})
        self.daemon.process.kill()
        self.daemon.process.wait()
        with self.assertRaises(CallError):
            channel.call("CreateWorld", {"snapshot": bytes(10_000_000)})

    def test_a_daemon_that_hangs_holds_up_nothing(self):
        self.start()
        self.daemon.process.send_signal(signal.SIGSTOP)
        bpy.data.objects["Ball"].rigid_body.mass = 2
        self.wait(lambda: preview.running.link.busy)
        self.assert_fails("timed out")

    def test_a_world_that_is_deleted(self):
        self.start()
        self.daemon.ask("delete", preview.running.link.world)
        self.assert_fails("deleted")

    def test_a_program_that_is_missing_or_fails(self):
        program = self.folder / "physd"
        set_preferences(daemon="START", program=str(program))
        with self.assertRaisesRegex(RuntimeError, "There is no program"):
            bpy.ops.physd.start()
        program.write_text("#!/bin/sh\necho out of order >&2\n")
        program.chmod(0o700)
        bpy.ops.physd.start()
        self.assert_fails("did not start: out of order")

    def test_its_own_daemon_is_on_loopback_needs_a_token_and_ends_with_the_preview(self):
        set_preferences(daemon="START", program=str(BIN / "physd"))
        others = set(descendants(os.getpid()))
        self.start()
        started = set(descendants(os.getpid())) - others
        endpoint = preview.running.link.endpoint
        self.assertEqual(endpoint.url.hostname, "127.0.0.1")
        link = Link(Endpoint(endpoint.address, ""), "tokenless-")
        self.wait(lambda: "token" in link.failure)
        bpy.ops.physd.stop()
        self.assertTrue(started)
        self.wait(lambda: not any(map(is_alive, started)))

    def other_blender(self, **preferences):
        command = blender_command(PREVIEW_THEN.format(preferences=preferences), "--background")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        blender = self.enterContext(subprocess.Popen(command, **pipes))
        self.assertIn("running\n", blender.stdout)
        return blender

    def test_its_own_daemon_ends_when_blender_is_killed(self):
        blender = self.other_blender(daemon="START", program=str(BIN / "physd"))
        started = descendants(blender.pid)
        blender.kill()
        self.assertTrue(started)
        self.wait(lambda: not any(map(is_alive, started)))

    def test_quitting_leaves_no_world(self):
        blender = self.other_blender(daemon="CONNECT", address=self.daemon.address, token=TOKEN)
        blender.communicate("\n")
        self.assertEqual(blender.returncode, 0)
        self.wait(lambda: not self.daemon.worlds())

    def test_the_lease_ends_a_killed_blenders_world_and_keeps_a_living_ones(self):
        self.start()
        blender = self.other_blender(daemon="CONNECT", address=self.daemon.address, token=TOKEN)
        self.assertEqual(len(self.daemon.worlds()), 2)
        blender.kill()
        self.wait(lambda: len(self.daemon.worlds()) == 1)
        self.assertEqual(self.daemon.worlds()[0]["name"], preview.running.link.world)
