"""A daemon of the add-on's own, which listens on loopback and cannot outlive Blender."""

import os
import secrets
import shutil
import subprocess

from .grpc_web import Endpoint

# The shell waits for its standard input to close, and then ends the daemon. The system closes
# that pipe when Blender goes, even by a crash. The shell first lets go of the output pipe, so
# that the end of the output means the end of the daemon.
_SUPERVISOR = '"$@" & exec >/dev/null 2>&1; read -r _; kill $!; wait'
_FLAGS = ("--listen=127.0.0.1:0", "--http=127.0.0.1:0")
_READY = "physd: viewer at "


class DaemonError(Exception):
    pass


class OwnDaemon:
    def __init__(self, program: str) -> None:
        """Starts the program without waiting for it. Raises ValueError if there is none."""
        path = shutil.which(program)
        if path is None:
            raise ValueError(
                f'There is no program "{program}". In the add-on\'s preferences, choose the '
                "physd program, or connect to a daemon that is running."
            )
        # A token keeps out the machine's other users. The user's own PHYSD_ variables are meant
        # for another daemon, and could make this one open that daemon's data folder.
        self._token = secrets.token_hex(16)
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PHYSD_")}
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SUPERVISOR, "sh", path, "serve", *_FLAGS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=variables | {"PHYSD_TOKEN": self._token},
            errors="replace",
            # Ctrl-C in Blender's terminal must not end the shell before it has done its job.
            start_new_session=True,
        )

    def wait_until_ready(self) -> Endpoint:
        """Later logs stay unread in the pipe, which the daemon is built to bear."""
        assert self._process.stdout is not None
        line = "it printed nothing"
        for line in self._process.stdout:
            if line.startswith(_READY):
                return Endpoint(line.removeprefix(_READY).strip(), self._token)
        raise DaemonError(f"The physd program did not start: {line.strip()}")

    def stop(self) -> None:
        """Tells the daemon to end, and returns at once."""
        assert self._process.stdin is not None
        self._process.stdin.close()

    def wait(self) -> None:
        assert self._process.stdout is not None
        self._process.stdout.close()
        self._process.wait()
