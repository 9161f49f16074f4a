"""gRPC-Web, the pages, the metrics, and who may reach them."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemons import GROUND, RESTLESS, ball, eventually, refusal_to_start
from physd import v1
from web_calls import BINARY, PATH, framed, open_stream, outcome_of, web_call

CREATE = framed(v1.CreateWorldRequest(name="a"))
TEXT = {"Content-Type": "application/grpc-web-text"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Content-Type": "text/plain"},
    ],
)
def test_another_site_cannot_drive_it(start, headers):
    daemon = start()
    status, answer, _ = daemon.fetch(PATH + "CreateWorld", CREATE, BINARY | headers)
    assert status in (403, 415) and "Access-Control-Allow-Origin" not in answer
    assert not daemon.client.list_worlds().worlds


def test_listed_hosts_and_origins_may(start):
    daemon = start("--allow-hosts=a.example,Physd", "--allow-origins=http://localhost:5173/")
    for host in ("physd:8080", "LOCALHOST", "[::1]:8080"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert web_call(daemon, "ListWorlds", v1.ListWorldsRequest(), headers).code == 0
    origin = {"Origin": "http://localhost:5173"}
    asked = {"Access-Control-Request-Headers": "grpc-accept-encoding,traceparent"}
    status, headers, _ = daemon.fetch(PATH + "GetWorld", headers=origin | asked, method="OPTIONS")
    assert headers["Access-Control-Allow-Headers"] == "grpc-accept-encoding,traceparent"
    assert (status, headers["Access-Control-Allow-Origin"]) == (204, origin["Origin"])
    assert daemon.fetch("/healthz", headers={"Host": "probe.example"})[0] == 200


def test_only_the_viewers_files_are_served(start, tmp_path):
    (tmp_path / "viewer").mkdir()
    daemon = start(f"--viewer-dir={tmp_path / 'viewer'}")
    assert b"scripts/build-web" in daemon.fetch("/")[2]
    for name in ("index.html", "other.txt"):
        (tmp_path / "viewer" / name).write_text("here")
    assert daemon.fetch("/?world=a")[2] == b"here"
    assert {daemon.fetch(path)[0] for path in ("/other.txt", "/../log-0", "/viewer.js")} == {404}


def test_bad_bodies_are_named(start):
    daemon = start("--max-request-mib=1")
    for method, body, code, words in (
        ("CreateWorld", b"", 3, "no message"),
        ("CreateWorld", CREATE[:-1], 3, "one message"),
        ("CreateWorld", CREATE * 2, 3, "one message"),
        ("CreateWorld", b"\1" + CREATE[1:], 12, "compressed"),
        ("CreateWorld", b"\0\0\0\0\1\xff", 3, "cannot be parsed"),
        ("Nothing", CREATE, 12, "no such method"),
        ("GetWorld", v1.GetWorldRequest(name="é%\r\n"), 5, "there is no world"),
    ):
        outcome = web_call(daemon, method, body)
        assert outcome.code == code and words in outcome.text
    outcome = web_call(daemon, "CreateWorld", b"", {"Content-Length": str(1 << 40)})
    assert outcome.code == 8 and "--max-request-mib" in outcome.text


def test_every_one_of_many_quick_calls_has_its_message(start):
    daemon = start()
    with ThreadPoolExecutor(8) as pool:
        outcomes = pool.map(
            lambda _: web_call(daemon, "GetDaemon", v1.GetDaemonRequest()), range(1000)
        )
        assert {(outcome.code, len(outcome.messages)) for outcome in outcomes} == {(0, 1)}


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (TEXT, base64.b64encode(CREATE)),
        (
            TEXT,
            b"".join(base64.b64encode(piece) for piece in (CREATE[:1], CREATE[1:6], CREATE[6:])),
        ),
        (BINARY | {"Accept": "application/grpc-web-text"}, CREATE),
    ],
)
def test_the_text_encoding(start, headers, body):
    body = start().fetch(PATH + "CreateWorld", body, headers)[2]
    outcome = outcome_of(b"".join(map(base64.b64decode, re.findall(rb"[^=]+=*", body))))
    assert v1.CreateWorldResponse.FromString(outcome.messages[0]).world.name == "a"


def test_a_call_ends_at_its_deadline(start):
    daemon = start()
    daemon.client.create_world("a", paused=True)
    watch = v1.WatchWorldsRequest(worlds=["a"])
    assert web_call(daemon, "WatchWorlds", watch, {"grpc-timeout": "200m"}).code == 4
    eventually(lambda: daemon.metrics()["physd_subscribers"] == 0)
    for timeout, code in (("99999999H", 0), ("200", 3), ("-1S", 3)):
        headers = {"grpc-timeout": timeout}
        assert web_call(daemon, "GetDaemon", v1.GetDaemonRequest(), headers).code == code


def test_a_stream_ends_when_its_page_goes(start):
    daemon = start()
    daemon.client.create_world("a", paused=True)
    with open_stream(daemon, "a"):
        assert daemon.metrics()["physd_subscribers"] == 1
    eventually(lambda: daemon.metrics()["physd_subscribers"] == 0)


def test_metrics_follow_the_worlds(start):
    daemon = start()
    world = daemon.client.create_world("a", RESTLESS, paused=True)
    world.step(100)
    expected = {"worlds": 1, "awake_bodies": 1, "contacts": 1, "step_seconds_count": 100}
    expected['calls_total{code="OK",method="StepWorld"}'] = 1
    eventually(lambda: {key: daemon.metrics()[f"physd_{key}"] for key in expected} == expected)
    world.resume()
    eventually(lambda: daemon.metrics()["physd_tick_lateness_seconds_count"] > 0)
    world.delete()
    metrics = daemon.metrics()
    assert metrics["physd_worlds"] == metrics["physd_awake_bodies"] == daemon.status().load == 0


def test_a_chosen_port_that_is_taken_is_an_error(start):
    assert "cannot listen" in refusal_to_start(f"--http=127.0.0.1:{start().web_port}")


def test_a_slow_call_ends_at_its_deadline_and_its_work_stops(start):
    daemon = start()
    balls = [ball(position=(2 * i, 0.5, 0)) for i in range(100)]
    scene = {"settings": {"disable_sleeping": True, "substeps": 256}, "bodies": [GROUND, *balls]}
    world = daemon.client.create_world("b", scene, paused=True)
    step = v1.StepWorldRequest(name="b", ticks=1_000_000)
    assert web_call(daemon, "StepWorld", step, {"grpc-timeout": "200m"}).code == 4
    counted = 'physd_calls_total{code="DEADLINE_EXCEEDED",method="StepWorld"}'
    eventually(lambda: daemon.metrics().get(counted) == 1)
    assert world.status().tick < step.ticks


def test_an_exchange_answers_its_one_request(start):
    request = v1.ExchangeRequest(inputs=[v1.Input(tag=7), v1.Input(tag=8)])
    outcome = web_call(start(), "Exchange", request)
    responses = map(v1.ExchangeResponse.FromString, outcome.messages)
    assert [output.reply.tag for each in responses for output in each.outputs] == [7, 8]
    assert outcome.code == 0


def test_large_requests_and_responses_in_parts(start):
    daemon = start()
    bodies = [v1.Body(user_data=bytes([i % 256]) * 1000) for i in range(4000)]
    create = v1.CreateWorldRequest(name="a", paused=True, scene=v1.Scene(bodies=bodies))
    assert web_call(daemon, "CreateWorld", create).code == 0
    outcome = web_call(daemon, "ExportScene", v1.ExportSceneRequest(world="a"))
    parts = [v1.ExportSceneResponse.FromString(each).part.data for each in outcome.messages]
    assert len(parts) == 2
    assert v1.Scene.FromString(b"".join(parts)) == daemon.client.world("a").export_scene()


def test_a_call_with_a_wrong_token_is_counted(start):
    daemon = start("--token=secret")
    assert web_call(daemon, "GetDaemon", v1.GetDaemonRequest()).code == 16
    metrics = daemon.fetch("/metrics", headers={"Authorization": "Bearer secret"})[2]
    assert b'physd_calls_total{code="UNAUTHENTICATED",method="GetDaemon"} 1' in metrics
