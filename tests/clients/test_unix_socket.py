"""Every client, and the programs built on them, over the daemon's Unix socket."""

import contextlib
import socket
import subprocess

import pytest
from programs import BIN, BUILD, clean_environment, run
from scenes import GROUND, crate
from subject import CallError, Subject


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path_factory, monkeypatch):
    """Its path is short enough for a socket's."""
    folder = tmp_path_factory.mktemp("unix")
    monkeypatch.chdir(folder)
    return folder


@contextlib.contextmanager
def daemon_at(address, *flags):
    command = [BIN / "physd", "serve", f"--listen={address}", "--threads=1", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=clean_environment()) as process:
        try:
            assert process.stdout.readline().startswith(b"physd: listening on unix:")
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "spelling", ["unix:{}/s", "unix://{}/s", "unix:s", "unix:./s", "unix:50051", "unix:é %41?#"]
)
def test_each_spelling_means_the_same_to_all(client, in_an_empty_folder, spelling):
    address = spelling.format(in_an_empty_folder)
    with daemon_at(address):
        client.connect(server=address)
        client.create(name="w", scene={"bodies": [GROUND, crate(2, 0, 2)]})
        assert client.watch("w").whole
        client.step(name="w", ticks=1)
        assert client.take(client.next()).poses.ids == [2]


def test_a_mirror_outlasts_a_restart(client):
    with daemon_at("unix:s", "--data-dir=data") as first:
        client.connect(server="unix:s")
        client.create(name="w", scene={"bodies": [GROUND]})
        client.watch("w")
        first.terminate()
        assert first.wait() == 0
    with pytest.raises(CallError, match=r"^UNAVAILABLE"):
        client.list()
    with daemon_at("unix:s", "--data-dir=data"):
        client.apply(world="w", commands=[{"add_body": {}}])
        while len(client.state()["bodies"]) < 2:
            client.take(client.next())


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"server": "unix:absent"}, "^UNAVAILABLE.*([Nn]o such file|ENOENT)"),
        ({"server": "unix:" + "s" * 108}, "^INVALID_ARGUMENT.*at most 107 bytes"),
        ({"server": "unix://host/s"}, "^INVALID_ARGUMENT.*unix:PATH"),
        ({"server": "unix:s", "ca": __file__}, "^INVALID_ARGUMENT.*no TLS"),
    ],
)
def test_errors_name_the_cause(client, options, error):
    with pytest.raises(CallError, match=error):
        client.connect(**options)
        client.list()


def test_a_mirror_does_not_wait_for_an_address_that_cannot_work(client):
    with pytest.raises(CallError, match=r"^INVALID_ARGUMENT"):
        client.connect(server="unix:" + "s" * 108)
        client.watch("w")


def test_proxy_variables_are_ignored(language, drivers):
    with socket.socket() as refusing, daemon_at("unix:s"):
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        variables = dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy"], proxy)
        with Subject(drivers[language], variables | {"no_proxy": ""}) as client:
            client.connect(server="unix:s")
            assert client.list()["names"] == []


@pytest.mark.parametrize("language", ["cpp"])
def test_physctl_and_the_game_server(language):
    with daemon_at("unix:s"):
        run(BIN / "physctl", "health", "--server=unix:s")
        assert "3 batches" in run(BUILD / "bin/game_server", "unix:s", "3")
