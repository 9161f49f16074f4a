"""Real daemons on free loopback ports, and shorthand for calling them."""

import http.client
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import physd
import pytest
from physd import v1

PROGRAMS = Path(os.environ["PHYSD_BIN"])
# Only a test that hangs meets it.
PATIENCE_SECONDS = 120
# How loaded the machine is must not decide a test.
SERVE = [PROGRAMS / "physd", "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"]
SERVE += ["--threads=2", "--max-load-percent=10000"]

GROUND = {"id": 1, "type": "BODY_TYPE_STATIC", "colliders": [{"shape": {"plane": {}}}]}
SPHERE = {"sphere": {"radius": 0.5}}


def ball(body_id=0, position=(0, 2, 0), **fields):
    return {"id": body_id, "position": position, "colliders": [{"shape": SPHERE}], **fields}


RESTLESS = {"settings": {"disable_sleeping": True}, "bodies": [GROUND, ball(2)]}


def eventually(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def skip_if_sanitized(daemon, reason):
    if "libasan" in Path(f"/proc/{daemon.process.pid}/maps").read_text():
        pytest.skip(reason)


def state(world):
    status = world.status(include_state_hash=True)
    return status.tick, status.state_hash, status.body_count


def refusal_to_start(*flags):
    run = subprocess.run([*SERVE, *flags], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert run.returncode in (1, 2)
    assert not run.stdout
    return run.stderr


class Daemon:
    def __init__(self, log_path, flags, env=None, **client_options):
        self._log_path = log_path
        self.ended = False
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*SERVE, *flags],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | (env or {}),
            )
        with self.process.stdout as output:
            lines = ""
            while "viewer" not in lines and (line := output.readline()):
                lines += line
        ports = re.findall(r":(\d+)/?$", lines, re.MULTILINE)
        assert len(ports) == 2, self.log()
        self.address, self.web_port = f"127.0.0.1:{ports[0]}", int(ports[1])
        self.socket = next(iter(re.findall(r" on (unix:.*)", lines)), None)
        self.client = self.connect(**client_options)

    def connect(self, **options):
        return physd.Client(self.address, timeout=PATIENCE_SECONDS, **options)

    def log(self):
        return self._log_path.read_text()

    def stop(self, signal_number=signal.SIGTERM):
        self.ended = True
        self.process.send_signal(signal_number)
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        assert self.stop(signal.SIGKILL) == -signal.SIGKILL, self.log()

    def fetch(self, path, body=None, headers=None, method=None, tls=None):
        """Returns the status, the headers and the body."""
        connection = (
            http.client.HTTPSConnection("127.0.0.1", self.web_port, context=tls)
            if tls
            else http.client.HTTPConnection("127.0.0.1", self.web_port, timeout=PATIENCE_SECONDS)
        )
        try:
            connection.request(
                method or ("GET" if body is None else "POST"), path, body, headers or {}
            )
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def metrics(self):
        lines = self.fetch("/metrics")[2].decode().splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}

    def status(self):
        return self.client.stub.GetDaemon(v1.GetDaemonRequest()).daemon
