"""Tokens and TLS, in every client."""

import pytest
from programs import Daemon, run
from scenes import GROUND, step
from subject import CallError

READER, WRITER = "token-that-only-reads", "token-that-also-writes"


def test_tokens(client, tmp_path):
    (tmp_path / "tokens").write_text(f"{WRITER} write\n{READER} read\n")
    with Daemon(f"--token-file={tmp_path}/tokens") as daemon:
        client.connect(server=daemon.address, token=WRITER)
        client.create(name="w", scene={"bodies": [GROUND]})
        client.connect(server=daemon.address, token=READER)
        assert client.watch("w").whole
        with pytest.raises(CallError, match=r"^PERMISSION_DENIED"):
            client.step(name="w", ticks=1)
        for token in ({}, {"token": "wrong"}):
            client.connect(server=daemon.address, **token)
            with pytest.raises(CallError, match=r"^UNAUTHENTICATED"):
                client.list()
            with pytest.raises(CallError, match=r"^UNAUTHENTICATED"):
                client.watch("w")


def test_tokens_in_a_session(client, tmp_path):
    (tmp_path / "tokens").write_text(f"{WRITER} write\n{READER} read\n")
    with Daemon(f"--token-file={tmp_path}/tokens") as daemon:
        client.connect(server=daemon.address, token=WRITER)
        client.create(name="w", scene={"bodies": [GROUND]})
        client.connect(server=daemon.address, token=READER)
        with pytest.raises(CallError, match=r"^PERMISSION_DENIED"):
            client.do(step("w"))
        assert client.subscribe("w").last.whole
        client.close_session()
        client.connect(server=daemon.address, token="wrong")
        for _ in range(2):
            with pytest.raises(CallError, match=r"^UNAUTHENTICATED"):
                client.do(step("w"))


def test_a_token_is_trimmed_and_no_error_shows_it(client):
    with Daemon(f"--token={WRITER}") as daemon:
        client.connect(server=daemon.address, token=f" {WRITER}\r\n")
        assert client.list()["names"] == []
        with pytest.raises(CallError, match=r"^(INVALID_ARGUMENT|UNAUTHENTICATED)") as refusal:
            client.connect(server=daemon.address, token=f"{WRITER}\n{READER}")
            client.list()
        assert WRITER not in str(refusal.value)


def self_signed(stem):
    cert, key = f"{stem}.crt", f"{stem}.key"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1"
    names = ["-subj", f"/CN={stem.name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", *options.split(), *names, "-out", cert, "-keyout", key)
    return cert, key


def test_tls_with_a_client_certificate(client, tmp_path):
    ca, daemon_key = self_signed(tmp_path / "daemon")
    cert, key = self_signed(tmp_path / "client")
    with Daemon(f"--tls-cert={ca}", f"--tls-key={daemon_key}", f"--tls-client-ca={cert}") as daemon:
        client.connect(server=daemon.address, ca=ca, cert=cert, key=key)
        client.create(name="w", scene={"bodies": [GROUND]})
        assert client.watch("w").whole
        for options in ({"ca": ca}, {"ca": cert, "cert": cert, "key": key}):
            client.connect(server=daemon.address, **options)
            with pytest.raises(CallError):
                client.list()
