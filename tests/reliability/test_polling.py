"""The threads that poll the network, and how they stop."""

import contextlib
import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from daemons import RESTLESS, eventually
from physd import v1
from web_calls import web_call


def check_health(daemon):
    with grpc.insecure_channel(daemon.address) as channel:
        return channel.unary_unary("/grpc.health.v1.Health/Check")(b"")


def step(daemon):
    daemon.client.stub.StepWorld(v1.StepWorldRequest(name="paused"))


def step_on_the_web(daemon):
    web_call(daemon, "StepWorld", v1.StepWorldRequest(name="paused"))


def download(daemon):
    list(daemon.client.stub.SnapshotWorld(v1.SnapshotWorldRequest(world="running")))


def watch_and_hang_up(daemon):
    stream = daemon.client.stub.WatchWorlds(v1.WatchWorldsRequest(worlds=["running"]))
    next(stream, None)
    stream.cancel()


def exchange(daemon):
    request = v1.ExchangeRequest(inputs=[{"query": {"world": "running"}}])
    list(daemon.client.stub.Exchange(iter([request] * 20)))


CALLS = (check_health, step, step_on_the_web, download, watch_and_hang_up, exchange)


def with_worlds(daemon):
    daemon.client.create_world("paused", RESTLESS, paused=True)
    daemon.client.create_world("running", RESTLESS)
    return daemon


def test_no_call_starts_the_callback_threads_of_grpc(start):
    daemon = with_worlds(start())
    for call in CALLS:
        call(daemon)
    tasks = Path(f"/proc/{daemon.process.pid}/task")
    names = {path.read_text().strip() for path in tasks.glob("*/comm")}
    assert "grpc_global_tim" in names and "nexting_thread" not in names


@pytest.mark.parametrize("threads", [1, 2, 8, 8, 8])
def test_it_stops_cleanly_amid_calls_of_every_kind(start, threads):
    daemon = with_worlds(start(f"--threads={threads}"))
    made = set()

    def repeat(call):
        while not daemon.ended:
            with contextlib.suppress(grpc.RpcError, OSError, http.client.HTTPException):
                call(daemon)
                made.add(call)

    with ThreadPoolExecutor(2 * len(CALLS)) as pool:
        callers = [pool.submit(repeat, call) for call in 2 * CALLS]
        try:
            eventually(lambda: made == set(CALLS))
            time.sleep(0.3)
        finally:
            status = daemon.stop()
    assert status == 0, daemon.log()
    assert not any(caller.exception() for caller in callers)
