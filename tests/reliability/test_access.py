"""Tokens, TLS and shards, on both ports."""

import json
import ssl
import subprocess

import grpc
import physd
import pytest
from certificates import make_keys, tls_flags
from daemons import SERVE, ball, refusal_to_start
from physd import v1
from web_calls import web_call

TOKENS = "\ufeff# Comment\r\nsecret-all WRITE\r\n\r\nsecret-read\tread\r\nsecret-red write red-\r\n"
TOKENS += "secret-forks write red- Read blue-\r\n"
SERVICE = v1.CreateWorldRequest.DESCRIPTOR.file.services_by_name["WorldService"]
READS = ("Get", "List", "Watch", "Query", "Import", "Snapshot", "Export", "Record")
UNAUTHENTICATED, PERMISSION_DENIED = 16, 7


@pytest.fixture
def guarded(start, tmp_path):
    (tmp_path / "tokens").write_bytes(TOKENS.encode())
    daemon = start(f"--token-file={tmp_path / 'tokens'}", token="secret-all")
    for name in ("blue-1", "red-1", "red-2", "rose"):
        daemon.client.create_world(name)
    yield daemon
    assert "secret" not in daemon.log()


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return make_keys(tmp_path_factory.mktemp("keys"))


def request_for(method, world):
    request = getattr(v1, method.input_type.name)()
    for field in method.input_type.fields:
        if field.name in ("world", "name"):
            setattr(request, field.name, world)
        elif field.name == "worlds":
            request.worlds.append(world)
    return request


def codes(daemon, method, request, token):
    """From the gRPC port and the web port."""
    headers = {"authorization": f"Bearer {token}"} if token else {}
    with grpc.insecure_channel(daemon.address) as channel:
        call = channel.stream_stream(f"/{SERVICE.full_name}/{method.name}")
        responses = call(iter([request.SerializeToString()]), metadata=list(headers.items()))
        try:
            list(responses)
        except grpc.RpcError as failure:
            assert "secret" not in failure.details()
        return {responses.code().value[0], web_call(daemon, method.name, request, headers).code}


def test_every_call_checks_its_token(guarded):
    for method in SERVICE.methods:
        absent = request_for(method, "blue-9")
        for token in (None, "secret-wrong"):
            assert codes(guarded, method, absent, token) == {UNAUTHENTICATED}, method.name
        if method.name == "Exchange":
            continue
        denied = codes(guarded, method, absent, "secret-read") == {PERMISSION_DENIED}
        assert denied != method.name.startswith(READS), method.name
        denied = codes(guarded, method, absent, "secret-red") == {PERMISSION_DENIED}
        assert denied != (method.name in ("ListWorlds", "ImportScene", "GetDaemon")), method.name


def test_a_prefix_hides_other_worlds(guarded):
    client = guarded.connect(token="secret-red")
    assert [world.name for world in client.list_worlds().worlds] == ["red-1", "red-2"]
    client.world("red-1").apply({"add_body": ball()})
    with pytest.raises(physd.PermissionDeniedError):
        client.world("red-1").fork("blue-2")


def test_a_template_is_forked_with_read_access_alone(guarded):
    client = guarded.connect(token="secret-forks")
    template = client.world("blue-1")
    template.fork("red-3").apply({"add_body": ball()})
    for forbidden in (template.pause, lambda: template.fork("blue-2"), client.world("rose").status):
        with pytest.raises(physd.PermissionDeniedError):
            forbidden()


@pytest.mark.parametrize(
    ("token", "expected"), [("red", [0, 7, 7, 7, 7]), ("read", [7, 7, 0, 0, 0])]
)
def test_each_input_of_a_stream_is_checked(guarded, token, expected):
    kinds = [
        {"apply": {"world": "red-1"}},
        {"apply": {"world": "rose"}},
        {"query": {"world": "rose"}},
    ]
    kinds += [{"watch": {"worlds": ["rose"]}}, {"unwatch": "rose"}]
    request = v1.ExchangeRequest(inputs=[{"tag": tag, **kind} for tag, kind in enumerate(kinds)])
    client = guarded.connect(token=f"secret-{token}")
    responses = client.stub.Exchange(iter([request]), metadata=client.metadata())
    replies = [
        out.reply for response in responses for out in response.outputs if out.HasField("reply")
    ]
    assert sorted((reply.tag, reply.code) for reply in replies) == list(enumerate(expected))


def test_only_probes_and_the_page_need_no_token(guarded):
    statuses = {path: guarded.fetch(path)[0] for path in ("/", "/healthz", "/readyz", "/metrics")}
    assert statuses == {"/": 200, "/healthz": 200, "/readyz": 200, "/metrics": 401}
    status, _, body = guarded.fetch("/metrics", headers={"Authorization": "bearer secret-red"})
    assert status == 200 and b"blue-1" not in body


def test_a_token_from_the_environment(start):
    daemon = start(env={"PHYSD_TOKEN": "secret\n"}, token="secret")
    daemon.client.create_world("a")
    with pytest.raises(physd.UnauthenticatedError):
        daemon.connect().list_worlds()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("# secret\n", "no token"),
        ("a read\nsecret\n", "line 2"),
        ("secret read\nsecret write", "twice"),
    ],
)
def test_a_bad_token_file_is_refused_without_being_repeated(tmp_path, text, words):
    (tmp_path / "tokens").write_text(text)
    refusal = refusal_to_start(f"--token-file={tmp_path / 'tokens'}")
    assert words in refusal and "secret" not in refusal


@pytest.mark.parametrize("flag", ["--listen=0.0.0.0:0", "--http=[::]:0"])
def test_it_does_not_listen_beyond_loopback_unguarded(flag, keys):
    assert "--insecure" in refusal_to_start(flag, *tls_flags(keys))
    assert "--insecure" in refusal_to_start(flag)
    assert "needs a value" in refusal_to_start(flag, "--token=")


@pytest.mark.parametrize(
    "flag",
    ["--token-file=/no/such/file", "--tls-key=key", "--log-format=xml", "--listen=0.0.0.0:0"],
)
def test_a_mistake_in_the_settings_exits_with_2_so_that_systemd_does_not_retry(flag):
    assert subprocess.run([*SERVE, flag], capture_output=True).returncode == 2


def test_tls(start, keys):
    flags = tls_flags(keys)
    daemon = start(*flags, ca=keys / "ca.pem")
    daemon.client.create_world("a")
    with pytest.raises(physd.UnavailableError):
        daemon.connect().list_worlds()
    tls = ssl.create_default_context(cafile=keys / "ca.pem")
    assert web_call(daemon, "GetWorld", v1.GetWorldRequest(name="a"), tls=tls).code == 0
    assert "is not the key" in refusal_to_start(flags[0], f"--tls-key={keys / 'client.key'}")
    assert "both" in refusal_to_start(flags[0])


def test_mutual_tls(start, keys):
    flags = tls_flags(keys)
    daemon = start(*flags, f"--tls-client-ca={keys / 'ca.pem'}")

    def as_holder(name):
        tls = ssl.create_default_context(cafile=keys / "ca.pem")
        pair = {"cert": keys / f"{name}.pem", "key": keys / f"{name}.key"} if name else {}
        if pair:
            tls.load_cert_chain(*pair.values())
        return daemon.connect(ca=keys / "ca.pem", **pair), tls

    client, tls = as_holder("client")
    client.create_world("a")
    assert daemon.fetch("/metrics", tls=tls)[0] == 200
    client, tls = as_holder(None)
    with pytest.raises(physd.UnavailableError):
        client.list_worlds()
    assert [daemon.fetch(path, tls=tls)[0] for path in ("/metrics", "/healthz")] == [403, 200]
    client, tls = as_holder("stranger")
    with pytest.raises(physd.UnavailableError):
        client.list_worlds()
    with pytest.raises(OSError):
        daemon.fetch("/metrics", tls=tls)


def test_a_shard_holds_only_its_own_worlds(start):
    daemon = start("--shard=2")
    assert daemon.client.create_world("a").name == "2/a"
    for name, code in (("b", 3), ("1/b", 9), ("2/../b", 3), ("2/b", 0)):
        assert web_call(daemon, "CreateWorld", v1.CreateWorldRequest(name=name)).code == code
    assert web_call(daemon, "GetWorld", v1.GetWorldRequest(name="12/a")).code == 9


def test_names_reach_neither_paths_nor_logs(start, data, tmp_path):
    daemon = start(data, "--log-format=JSON")
    for name in ("../a", "a\nb", 'a"}'):
        with pytest.raises(physd.InvalidArgumentError):
            daemon.client.create_world(name, durable=True)
    script = [{"tick": 1, "commands": [{"remove_shape": {"name": 'a\n"{}'}}]}]
    daemon.client.create_world(
        "a", {"progress": {}, "script": script}, paused=True, durable=True
    ).step()
    daemon.stop()
    entries = [json.loads(line) for line in daemon.log().splitlines()]
    assert [entry["level"] for entry in entries] == ["warning", "info"]
    assert {path.name for path in (tmp_path / "data").iterdir()} <= {"physd.db", "physd.db-journal"}


def test_a_unix_socket_beside_a_port_with_tls_has_none(start, keys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    daemon = start(*tls_flags(keys), "--listen=unix:s", ca=keys / "ca.pem")
    daemon.client.create_world("a")
    with physd.Client(daemon.socket) as client:
        assert client.world("a").status().name == "a"
