"""Both ports, and the probes, when connections or descriptors run out."""

import contextlib
import http.client
import resource
import socket

import daemons
import grpc
import pytest
from certificates import make_keys, tls_flags, web_context
from daemons import PATIENCE_SECONDS, eventually, skip_if_sanitized
from physd import v1
from web_calls import open_stream, web_call

DESCRIPTORS = 128


@pytest.fixture
def few_descriptors(monkeypatch):
    monkeypatch.setattr(daemons, "SERVE", ["prlimit", f"--nofile={DESCRIPTORS}", *daemons.SERVE])


@contextlib.contextmanager
def idle_connections(port, count):
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        yield


def refusals(daemon, limit):
    return daemon.metrics()[f'physd_port_refusals_total{{limit="{limit}"}}']


def takes_a_new_client(daemon, ca=None):
    options = [("grpc.use_local_subchannel_pool", 1)]
    with (
        grpc.secure_channel(daemon.address, grpc.ssl_channel_credentials(ca.read_bytes()), options)
        if ca
        else grpc.insecure_channel(daemon.address, options)
    ) as channel:
        call = channel.unary_unary("/physd.v1.WorldService/ListWorlds")
        return call.future(b"", timeout=PATIENCE_SECONDS).code().name == "OK"


@pytest.mark.parametrize("secure", [False, True])
def test_the_grpc_port_outlasts_too_many_clients(few_descriptors, start, data, tmp_path, secure):
    keys = make_keys(tmp_path / "keys")
    ca, tls = (keys / "ca.pem", web_context(keys)) if secure else (None, None)
    daemon = start(data, *tls_flags(keys), ca=ca) if secure else start(data)
    world = daemon.client.create_world("a", durable=True)
    with idle_connections(int(daemon.address.split(":")[1]), DESCRIPTORS + 10):
        eventually(lambda: "128 open files" in daemon.log())
        assert not takes_a_new_client(daemon, ca)
        assert daemon.fetch("/healthz", tls=tls)[0] == 200
        eventually(lambda: daemon.fetch("/readyz", tls=tls)[0] == 503)
        world.apply({"add_body": {}})
    eventually(lambda: takes_a_new_client(daemon, ca))
    eventually(lambda: daemon.fetch("/readyz", tls=tls)[0] == 200)


def test_probes_fail_while_the_grpc_port_cannot_accept(start):
    daemon = start()
    skip_if_sanitized(daemon, "UndefinedBehaviorSanitizer needs a pipe to check a virtual call")
    probe = http.client.HTTPConnection("127.0.0.1", daemon.web_port, timeout=PATIENCE_SECONDS)

    def answer(path):
        probe.request("GET", path)
        response = probe.getresponse()
        return response.status, b"cannot accept" in response.read()

    assert answer("/healthz") == (200, False)
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with idle_connections(int(daemon.address.split(":")[1]), 1):
        eventually(lambda: answer("/healthz") == answer("/readyz") == (503, True))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
    assert takes_a_new_client(daemon)
    eventually(lambda: answer("/healthz") == (200, False))
    assert "Too many open files" in daemon.log()
    probe.close()


def test_probes_answer_beside_any_number_of_web_clients(few_descriptors, start):
    daemon = start()
    world = daemon.client.create_world("a", paused=True)
    with contextlib.ExitStack() as stack:
        pages = [stack.enter_context(open_stream(daemon, "a")) for _ in range(DESCRIPTORS // 2)]
        stack.enter_context(idle_connections(daemon.web_port, 2 * DESCRIPTORS))
        assert [daemon.fetch(path)[0] for path in ("/healthz", "/readyz")] == [200, 200]
        outcome = web_call(daemon, "GetDaemon", v1.GetDaemonRequest())
        assert outcome.code == 8 and "at most 64 calls" in outcome.text
        assert refusals(daemon, "web_calls") == 1 and refusals(daemon, "web_idle") > DESCRIPTORS
        assert "at most 64 calls" in daemon.log()
        assert takes_a_new_client(daemon)
        assert world.status().subscriber_count == len(pages)
    eventually(lambda: daemon.metrics()["physd_web_connections"] == 1)
    assert web_call(daemon, "GetDaemon", v1.GetDaemonRequest()).code == 0


def test_the_web_port_holds_as_many_streams_as_the_daemon(start):
    daemon = start("--max-streams=600")
    world = daemon.client.create_world("a", paused=True)
    with contextlib.ExitStack() as stack:
        for _ in range(600):
            stack.enter_context(open_stream(daemon, "a"))
        assert daemon.fetch("/healthz")[0] == 200
        assert world.status().subscriber_count == 600
        outcome = web_call(daemon, "WatchWorlds", v1.WatchWorldsRequest(worlds=["a"]))
        assert "--max-streams" in outcome.text


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_all_addresses_means_both_families(start, host):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    daemon = start(f"--listen={host}:0", f"--http={host}:0", "--token=secret")
    for port in (int(daemon.address.split(":")[1]), daemon.web_port):
        for address in ("127.0.0.1", "::1"):
            socket.create_connection((address, port)).close()
