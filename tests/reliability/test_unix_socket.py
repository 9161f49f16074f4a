"""The daemon's Unix socket: its file, who may use it, and what goes with it."""

import contextlib
import os
import re
import socket
import stat
import subprocess
from pathlib import Path

import physd
import pytest
from daemons import PATIENCE_SECONDS, PROGRAMS, refusal_to_start
from physd import v1
from web_calls import open_stream

LISTEN = "--listen=unix:s"
SOCKET = Path("s")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextlib.contextmanager
def serving(*flags, **options):
    """Starts a daemon with no flags but these."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAMS / "physd", "serve", *flags], **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def worlds_at(address, **options):
    with physd.Client(address, timeout=PATIENCE_SECONDS, **options) as client:
        return [world.name for world in client.list_worlds().worlds]


def test_alone_it_is_private_opens_no_port_and_is_removed():
    with serving(LISTEN, umask=0) as daemon:
        assert daemon.stdout.readline() == "physd: listening on unix:s\n"
        assert stat.S_IMODE(SOCKET.stat().st_mode) == 0o600
        assert worlds_at("unix:s") == []
        daemon.terminate()
        output, log = daemon.communicate()
        assert (daemon.returncode, output) == (0, "") and "warn" not in log
    assert not SOCKET.exists()


def test_a_group_can_be_let_in():
    group = 4711 if os.geteuid() == 0 else os.getgid()
    with serving(LISTEN, f"--socket-group={group}", umask=0o077) as daemon:
        daemon.stdout.readline()
        assert (stat.S_IMODE(SOCKET.stat().st_mode), SOCKET.stat().st_gid) == (0o660, group)


def test_one_daemon_serves_both_with_the_same_tokens(start):
    daemon = start(LISTEN, "--token=secret", token="secret")
    daemon.client.create_world("a")
    assert worlds_at(daemon.socket, token="secret") == ["a"]
    with pytest.raises(physd.UnauthenticatedError):
        worlds_at(daemon.socket)


def test_the_profile_has_a_plain_address_for_each_kind_of_subscriber(start):
    daemon = start(LISTEN)
    for name in ("tcp", "unix", "web"):
        daemon.client.create_world(name, paused=True)

    def peer_of(name):
        request = v1.GetWorldRequest(name=name, include_costliest=True)
        return daemon.client.stub.GetWorld(request).world.profile.costliest_subscribers[0].peer

    with (
        physd.Client(daemon.socket) as local,
        local.world("unix").mirror(),
        daemon.client.world("tcp").mirror(),
        open_stream(daemon, "web"),
    ):
        assert peer_of("unix") == f"unix pid {os.getpid()}"
        assert all(re.fullmatch(r"127\.0\.0\.1:\d+", peer_of(name)) for name in ("tcp", "web"))


def test_a_variable_names_both():
    variables = os.environ | {"PHYSD_LISTEN": "unix:s, 127.0.0.1:0"}
    with serving("--http=off", env=variables) as daemon:
        addresses = [daemon.stdout.readline().split()[-1] for _ in range(2)]
        assert addresses[1] == "unix:s"
        assert [worlds_at(address) for address in addresses] == [[], []]


def test_a_crash_leaves_a_socket_that_one_of_its_successors_takes(start):
    start(LISTEN).kill()
    assert SOCKET.is_socket()
    with contextlib.ExitStack() as stack:
        rivals = [stack.enter_context(serving(LISTEN)) for _ in range(4)]
        assert sum(bool(rival.stdout.readline()) for rival in rivals) == 1
        assert worlds_at("unix:s") == []


def test_a_live_socket_is_never_replaced(start):
    start(LISTEN).client.create_world("a")
    assert "another process is listening" in refusal_to_start(LISTEN)
    assert worlds_at("unix:s") == ["a"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as other:
        other.bind("datagrams")
        assert "another process is listening" in refusal_to_start("--listen=unix:datagrams")


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, lambda path: path.symlink_to("absent")])
def test_no_other_file_is_replaced(make):
    make(SOCKET)
    before = SOCKET.lstat()
    assert "not a socket" in refusal_to_start(LISTEN)
    assert SOCKET.lstat() == before


def test_it_does_not_remove_its_successors_socket(start):
    first = start(LISTEN)
    SOCKET.unlink()
    start(LISTEN)
    assert first.stop() == 0
    assert worlds_at("unix:s") == []


def test_a_failure_to_start_leaves_no_file(start):
    assert "cannot listen" in refusal_to_start(LISTEN, f"--http=127.0.0.1:{start().web_port}")
    assert not SOCKET.exists()


def test_a_folder_that_it_may_not_write_to():
    Path("closed").mkdir(0o500)
    # Root is held to a folder's permissions only without this capability.
    limited = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*limited, PROGRAMS / "physd", "serve", "--listen=unix:closed/s"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert run.returncode == 1 and "Permission denied" in run.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--listen=unix:"], "unix:PATH"),
        (["--listen=unix:" + "s" * 108], "at most 107 bytes"),
        (["--listen=unix:absent/s"], "folder does not exist"),
        (["--listen=unix:a,unix:b"], "at most one"),
        (["--http=unix:s"], "HOST:PORT or off"),
        (["--socket-group=0"], "needs --listen=unix:PATH"),
        ([LISTEN, "--socket-group=no such"], "there is no group"),
    ],
)
def test_mistakes_are_named(flags, words):
    assert words in refusal_to_start(*flags)
