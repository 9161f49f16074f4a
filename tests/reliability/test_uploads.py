"""What the ports hold of requests: nothing without a token, and a bounded total with one."""

import contextlib
import http.client
import select
import socket
import threading

import grpc
import pytest
from daemons import PATIENCE_SECONDS, RESTLESS, eventually, skip_if_sanitized
from physd import v1
from web_calls import BINARY, PATH, outcome_of, web_call

MIB = 1 << 20
# A quarter of it is for requests.
MEMORY = "--max-memory-mib=256"
OVER_BUDGET = "the requests under way may take at most 64 MiB"
REFLECTION = "/grpc.reflection.{}.ServerReflection/ServerReflectionInfo"


@pytest.fixture(params=["tcp", "unix"])
def start(start, request, tmp_path, monkeypatch):
    """Each test runs with gRPC on either kind of socket, whose bytes are counted differently."""

    def start_on_socket(*flags):
        daemon = start("--listen=unix:s", *flags)
        daemon.address = daemon.socket
        daemon.client = daemon.connect()
        return daemon

    monkeypatch.chdir(tmp_path)
    return start if request.param == "tcp" else start_on_socket


def connect_to(address):
    host, port = address.split(":")
    if host != "unix":
        return socket.create_connection((host, port))
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(port)
    return connection


def channel_to(address):
    return grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])


def upload(channel, path, size):
    """Zeros, which are no request."""
    return channel.stream_stream(path)(iter([bytes(size)]), timeout=PATIENCE_SECONDS)


@contextlib.contextmanager
def web_headers_only(daemon, size, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.web_port, timeout=PATIENCE_SECONDS)
    headers = BINARY | {"Content-Length": str(size)} | (headers or {})
    connection.request("POST", PATH + "CreateWorld", headers=headers)
    with contextlib.closing(connection):
        yield connection


def has_room_for(daemon, size):
    with web_headers_only(daemon, size, {"Expect": "100-continue"}) as connection:
        return connection.sock.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 100"


@contextlib.contextmanager
def stalling_channel(daemon, size):
    """A channel through a relay that passes on only this many of the client's bytes.

    Its event `stalled` is set once they have gone.
    """

    def relay(listener):
        with listener.accept()[0] as client, connect_to(daemon.address) as server:
            left = size
            while not ended.is_set():
                for source in select.select([server] + [client] * (left > 0), [], [], 0.05)[0]:
                    data = source.recv(MIB if source is server else min(left, MIB))
                    (client if source is server else server).sendall(data)
                    left -= len(data) * (source is client)
                if left == 0:
                    channel.stalled.set()

    ended = threading.Event()
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        channel_to(f"127.0.0.1:{listener.getsockname()[1]}") as channel,
    ):
        channel.stalled = threading.Event()
        listener.settimeout(PATIENCE_SECONDS)
        thread = threading.Thread(target=relay, args=[listener])
        thread.start()
        try:
            yield channel
        finally:
            ended.set()
            thread.join()


def test_a_wrong_token_is_refused_before_the_request_is_sent(start):
    daemon = start("--token=secret")
    answered = threading.Event()
    with channel_to(daemon.address) as channel:
        for method in ("CreateWorld", "ImportScene", "WatchWorlds", "Exchange"):
            call = channel.stream_stream(PATH + method)
            refused = call(iter(answered.wait, True), timeout=PATIENCE_SECONDS)
            assert refused.code().name == "UNAUTHENTICATED"
        answered.set()
        assert upload(channel, PATH + "CreateWorld", 30 * MIB).code().name == "UNAUTHENTICATED"
    with web_headers_only(daemon, 1000, {"Authorization": "Bearer wrong"}) as connection:
        assert outcome_of(connection.getresponse().read()).code == 16
    assert web_call(daemon, "CreateWorld", bytes(30 * MIB)).code == 16


@pytest.mark.parametrize("path", ["/grpc.health.v1.Health/Check", REFLECTION.format("v1")])
def test_what_needs_no_token_takes_only_small_requests(start, path):
    daemon = start("--token=secret")
    with stalling_channel(daemon, MIB) as stalling, channel_to(daemon.address) as channel:
        for call in (upload(stalling, path, 2 * MIB), upload(channel, path, 2000)):
            assert call.code().name == "RESOURCE_EXHAUSTED" and "1024 bytes" in call.details()


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection(start, version):
    name = b"physd.v1.WorldService"
    symbol = b"\x22%c%s" % (len(name), name)
    with channel_to(start("--token=secret").address) as channel:
        call = channel.stream_stream(REFLECTION.format(version))
        services, files, missing = call(iter([b"\x3a\0", symbol, b"\x1a\1x"]))
    assert name in services and b"no such thing" in missing
    assert v1.Scene.DESCRIPTOR.file.name.encode() in files and b"linear_damping" in files


@pytest.mark.parametrize("method", ["CreateWorld", "Exchange"])
def test_the_largest_upload_is_refused_and_the_rest_run_on(start, method):
    daemon = start(MEMORY)
    if method == "Exchange":
        skip_if_sanitized(daemon, "AddressSanitizer's own memory leaves no room for a new stream")
    world = daemon.client.create_world("a", RESTLESS)
    watcher = daemon.client.stub.WatchWorlds(v1.WatchWorldsRequest(worlds=["a"]))
    next(watcher)
    with stalling_channel(daemon, 45 * MIB) as first, stalling_channel(daemon, 25 * MIB) as second:
        largest = upload(first, PATH + method, 50 * MIB)
        assert first.stalled.wait(PATIENCE_SECONDS)
        other = upload(second, PATH + method, 50 * MIB)
        assert largest.code().name == "RESOURCE_EXHAUSTED" and OVER_BUDGET in largest.details()
        eventually(lambda: has_room_for(daemon, 22 * MIB))
        assert not other.done()
    eventually(lambda: has_room_for(daemon, 63 * MIB))
    world.delete()
    assert list(watcher)[-1].frames[-1].deleted


def test_both_ports_share_the_budget_and_small_requests_still_pass(start):
    daemon = start(MEMORY)
    with channel_to(daemon.address) as channel:
        with web_headers_only(daemon, 64 * MIB, {"Expect": "100-continue"}) as connection:
            assert connection.sock.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 100"
            assert OVER_BUDGET in upload(channel, PATH + "CreateWorld", 2 * MIB).details()
            assert OVER_BUDGET in web_call(daemon, "CreateWorld", bytes(2 * MIB)).text
            daemon.client.create_world("a", RESTLESS)
        eventually(lambda: has_room_for(daemon, 63 * MIB))
        # That probe holds its own share until the daemon has seen it close.
        eventually(
            lambda: "cannot be parsed" in upload(channel, PATH + "CreateWorld", 2 * MIB).details()
        )
    assert OVER_BUDGET in daemon.log()


def test_a_request_past_its_limit_is_refused_before_it_ends(start):
    daemon = start("--max-request-mib=1")
    with stalling_channel(daemon, 40 * MIB) as channel:
        assert "--max-request-mib" in upload(channel, PATH + "CreateWorld", 50 * MIB).details()
    chunks = iter([bytes(MIB)] * 3)
    outcome = outcome_of(daemon.fetch(PATH + "CreateWorld", chunks, BINARY)[2])
    assert "--max-request-mib" in outcome.text


def test_what_has_been_served_is_not_held_against_a_connection(start):
    daemon = start(MEMORY)
    ended = threading.Event()
    with channel_to(daemon.address) as channel, contextlib.ExitStack() as stack:
        stack.callback(ended.set)
        idle = channel.stream_stream(PATH + "Exchange")(iter(ended.wait, True))
        for _ in range(40):
            assert "cannot be parsed" in upload(channel, PATH + "GetWorld", 4 * MIB).details()
        eventually(lambda: has_room_for(daemon, 63 * MIB))
        ended.set()
        assert idle.code().name == "OK"
