"""Where the built programs are, and a daemon to test against."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# The folder of physd and physctl.
BIN = Path(os.environ.get("PHYSD_BIN", BUILD / "bin")).resolve()
PACKAGES = BUILD / "packages"


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("PHYSD_")}


def run(*command, **options):
    """Returns the output of a command that has to succeed."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


class Daemon:
    def __init__(self, *flags, program=BIN / "physd", environment=None):
        self.process = subprocess.Popen(
            [program, "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--threads=1", *flags],
            stdout=subprocess.PIPE,
            text=True,
            env=clean_environment() | (environment or {}),
        )
        lines = [self.process.stdout.readline().split() for _ in range(2)]
        assert all(lines), "the daemon did not start"
        self.address, self.url = lines[0][-1], lines[1][-1].rstrip("/")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
