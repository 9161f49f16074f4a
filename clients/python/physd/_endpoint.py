"""Where a client connects to, and the options and headers of its channel and calls."""

import itertools
import os
import re
import secrets
from pathlib import Path

import grpc

from physd._errors import InvalidArgumentError
from physd._target import is_loopback, target_of

FilePath = str | os.PathLike[str]

MAX_RESPONSE_BYTES = 2**31 - 1
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    # Or a new channel would inherit the failed one's connection, and its back-off.
    ("grpc.use_local_subchannel_pool", 1),
    # For a stub that the program has kept. By default gRPC waits up to two minutes to try again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # A silent connection is given up after 25 s. The daemon allows a ping every 5 s.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    # Newer releases of grpcio wait this long for the answer instead, by default a minute.
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def shard_of(name: str) -> int | None:
    """Returns 2 for "2/match", and None for "match"."""
    match = re.match(r"([0-9]{1,10})/", name)
    return int(match[1]) if match else None


def path_of(method: str) -> str:
    return f"/physd.v1.WorldService/{method}"


def tls_credentials(
    ca: FilePath | None, cert: FilePath | None, key: FilePath | None
) -> grpc.ChannelCredentials:
    if (cert is None) != (key is None):
        raise InvalidArgumentError("cert and key must be given together")
    return grpc.ssl_channel_credentials(
        *(None if path is None else Path(path).read_bytes() for path in (ca, key, cert))
    )


class Endpoint:
    def __init__(
        self,
        server: str,
        token: str | None,
        credentials: grpc.ChannelCredentials | None,
        timeout: float | None,
    ) -> None:
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidArgumentError("token: must be printable ASCII")
        self.server = server
        self.timeout = timeout
        self.credentials = credentials
        self.target = target_of(server, tls=credentials is not None)
        self.options = [*_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(self.target)))]
        self._authorization = [("authorization", f"Bearer {token}")] if token else []
        self._id_prefix = secrets.token_urlsafe(9)
        self._id_numbers = itertools.count()

    def metadata(self, shard: int | None) -> list[tuple[str, str]]:
        return self._authorization + ([] if shard is None else [("physd-shard", str(shard))])

    def new_request_id(self) -> str:
        # A forked process inherits the prefix and the count, so its own id tells them apart.
        return f"{self._id_prefix}{os.getpid():x}.{next(self._id_numbers):x}"
