"""A gRPC channel that notices a dead connection, and finds a restarted daemon at once."""

import threading
import time
from typing import Any

import grpc

from physd._target import is_loopback, target_of
from physd.v1.world_service_pb2_grpc import WorldServiceStub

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
_IDLE_SECONDS = 0.25
_POLL_SECONDS = 0.002
_READY = grpc.ChannelConnectivity.READY.value[0]
_FAILED = grpc.ChannelConnectivity.TRANSIENT_FAILURE.value[0]


class Channel:
    def __init__(self, server: str, credentials: grpc.ChannelCredentials | None) -> None:
        self.closed = threading.Event()
        self._target = target_of(server, tls=credentials is not None)
        self._credentials = credentials
        self._lock = threading.Lock()
        self._last_use = time.monotonic()
        self._open()

    def stub(self) -> Any:
        """Returns the stub to make the next call with."""
        with self._lock:
            # A channel that could not connect fails every call until its back-off has passed,
            # and keeps the address that it looked up. A new one does neither.
            if not self.closed.is_set() and self._state() == _FAILED:
                self._open()
            self._last_use = time.monotonic()
            return self._stub

    def close(self) -> None:
        with self._lock:
            self.closed.set()
            self._channel.close()

    def _open(self) -> None:
        options = [*_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(self._target)))]
        self._channel = (
            grpc.insecure_channel(self._target, options)
            if self._credentials is None
            else grpc.secure_channel(self._target, self._credentials, options)
        )
        self._stub: Any = WorldServiceStub(self._channel)  # type: ignore[no-untyped-call]

    def _state(self) -> Any:
        # grpcio's public way to the state, `subscribe`, runs a thread that races with `close`.
        core = self._channel._channel
        if time.monotonic() - self._last_use > _IDLE_SECONDS:
            # Between calls grpcio 1.51 reads its socket only every 5 s. This lets it see that the
            # daemon has closed the connection, so that the call is not lost on it.
            core.watch_connectivity_state(_READY, time.time() + _POLL_SECONDS)
        return core.check_connectivity_state(False)
