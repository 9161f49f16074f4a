"""What every client does when its connection dies, its daemon restarts, or a proxy is set."""

import contextlib
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from network import Relay, port_of
from programs import Daemon
from scenes import GROUND, add, endless_scene
from subject import CallError, Server, Subject, wait_until

# Longer than any client waits on a connection that gives no sign of life.
LONG_CALL_SECONDS = 32
# For so long after it was first sent, a batch may be sent again.
RETRY_SECONDS = 25


def test_silence_ends_only_dead_connections(drivers, daemon, server):
    """It takes half a minute, so every client meets every case at the same time."""
    server.CreateWorld(name="busy", scene=endless_scene(), paused=True)

    def mirror_resumes(client, relay):
        world = client.create(name=f"w{port_of(relay.address)}", scene={})["name"]
        client.watch(world)
        relay.silence(new_connections=False)
        server.ApplyCommands(world=world, commands=[{"add_body": {}}])
        frame = client.take(client.next())
        assert not frame.whole

    def session_resumes(client, relay):
        world = client.create(name=f"w{port_of(relay.address)}", scene={})["name"]
        subscription = client.subscribe(world)
        relay.silence(new_connections=False)
        server.ApplyCommands(world=world, commands=[{"add_body": {}}])
        assert not subscription.take(subscription.next()).whole

    def old_batch_is_not_sent_again(client, relay):
        world = client.create(name=f"w{port_of(relay.address)}", scene={})["name"]
        client.do(add(world, "first"))
        relay.lose_replies()
        [ticket] = client.send(add(world, "old"))
        wait_until(lambda: len(server.names(world)) == 2)
        with relay.down():
            time.sleep(RETRY_SECONDS + 1)
        with pytest.raises(CallError, match=r"^UNAVAILABLE.*may or may not"):
            client.wait(ticket)
        client.do(add(world, "new"))
        assert server.names(world) == ["first", "old", "new"]

    def old_call_is_not_delivered_late(client, relay):
        """A connection opens in time for a retry, but carries nothing until the id is forgotten."""
        world = client.create(name=f"w{port_of(relay.address)}", scene={})["name"]
        relay.lose_replies()
        with ThreadPoolExecutor() as pool:
            call = pool.submit(client.apply, **add(world, "once")["apply"])
            wait_until(lambda: server.names(world))
            with relay.down():
                time.sleep(RETRY_SECONDS - 5)
            with relay.cut():
                time.sleep(11)
            assert isinstance(call.exception(), CallError) or call.result()["repeated"]
        time.sleep(0.5)
        assert server.names(world) == ["once"]

    def call_on_an_open_connection_fails(client, relay):
        client.list()
        relay.silence(new_connections=True)
        with pytest.raises(CallError, match=r"^UNAVAILABLE"):
            client.create(name="0/lost", scene={})

    def call_that_has_to_connect_fails(client, relay):
        relay.silence(new_connections=True)
        with pytest.raises(CallError, match=r"^UNAVAILABLE"):
            client.create(name="0/lost", scene={})

    def long_call_goes_on(client, _):
        with pytest.raises(CallError, match=r"^NOT_FOUND"):
            client.step(name="busy", ticks=1_000_000)

    def run(case, client, relay):
        start = time.monotonic()
        case(client, relay)
        return time.monotonic() - start

    cases = [
        mirror_resumes,
        call_on_an_open_connection_fails,
        call_that_has_to_connect_fails,
        long_call_goes_on,
    ]
    session_cases = [session_resumes, old_batch_is_not_sent_again, old_call_is_not_delivered_late]
    with contextlib.ExitStack() as stack:
        ready = {}
        for name, command in drivers.items():
            # A browser has no sessions, and sends no batch again.
            for case in cases if name == "web" else [*cases, *session_cases]:
                target, scheme = (daemon.url, "http://") if name == "web" else (daemon.address, "")
                relay = stack.enter_context(contextlib.closing(Relay(target)))
                client = stack.enter_context(Subject(command))
                client.connect(server=scheme + relay.address)
                ready[f"{name}: {case.__name__}"] = case, client, relay
        pool = stack.enter_context(ThreadPoolExecutor(len(ready)))
        runs = {label: pool.submit(run, *arguments) for label, arguments in ready.items()}
        time.sleep(LONG_CALL_SECONDS)
        server.DeleteWorld(name="busy")
        for label, finished in runs.items():
            print(f"{label} after {finished.exception() or f'{finished.result():.1f} s'}")
        assert not [label for label, finished in runs.items() if finished.exception()]


def test_the_first_call_finds_a_restarted_daemon(client, daemon):
    client.connect(server=daemon.address)
    client.list()
    daemon.stop()
    for _ in range(5):
        with pytest.raises(CallError):
            client.list()
    with Daemon(f"--listen={daemon.address}"):
        assert client.create(name="w", scene={})["name"] == "w"


def test_an_idle_client_loses_no_call_to_a_restart(client, daemon):
    client.connect(server=daemon.address)
    client.list()
    daemon.stop()
    # On a busy machine a client may miss the end of its connection, but not every time.
    for _ in range(4):
        with Daemon(f"--listen={daemon.address}"):
            time.sleep(0.3)
            with contextlib.suppress(CallError):
                assert client.list()["names"] == []
                return
            client.list()
    pytest.fail("the first call after each restart was lost")


def test_a_mirror_outlasts_a_restart(client, tmp_path):
    with Daemon(f"--data-dir={tmp_path}") as first:
        scene = {"bodies": [GROUND]}
        Server(first.address).CreateWorld(name="w", scene=scene, paused=True, durable=True)
        client.connect(server=first.address)
        client.watch("w")
    with Daemon(f"--data-dir={tmp_path}", f"--listen={first.address}"):
        assert client.take(client.next()).whole
        assert len(client.state()["bodies"]) == 1


def test_proxy_variables_do_not_capture_loopback(language, drivers, daemon):
    hosts = ["127.0.0.1", "localhost", "LocalHost"]
    if language in ("cpp", "python", "asyncio"):
        hosts += ["dns:///localhost", "ipv4:127.0.0.1"]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        variables = dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy"], proxy)
        with Subject(drivers[language], variables | {"no_proxy": ""}) as client:
            for host in hosts:
                client.connect(server=f"{host}:{port_of(daemon.address)}")
                assert client.list()["names"] == []
