"""Runs operations on the caller's thread."""

import abc
import threading
import time
from typing import Any

import grpc

from physd._calls import Call, Operation, Sleep, T, Wait, Work
from physd._channel import Channel
from physd._endpoint import Endpoint
from physd._errors import CancelledError

_IDLE_SECONDS = 0.25
_POLL_SECONDS = 0.002
_READY = grpc.ChannelConnectivity.READY.value[0]
_FAILED = grpc.ChannelConnectivity.TRANSIENT_FAILURE.value[0]


class BlockingChannel(Channel):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._lock = threading.Lock()

    @abc.abstractmethod
    def current(self) -> Any:
        """Returns the gRPC channel to make the next call on."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def run(self, operation: Operation[T]) -> T:
        try:
            wait = next(operation)
            while True:
                try:
                    result = self._do(wait)
                except Exception as error:
                    wait = operation.throw(error)
                else:
                    wait = operation.send(result)
        except StopIteration as end:
            value: T = end.value
            return value

    def _do(self, wait: Wait) -> Any:
        if isinstance(wait, Sleep):
            return time.sleep(wait.seconds)
        return wait.function() if isinstance(wait, Work) else self._call(wait)

    @abc.abstractmethod
    def _call(self, call: Call) -> Any: ...

    def _check_open(self) -> None:
        if self.closed:
            raise CancelledError("the client is closed")


class GrpcChannel(BlockingChannel):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._last_use = time.monotonic()
        self._grpc = self._open(grpc)

    def current(self) -> Any:
        return self._prepare()[0]

    def close(self) -> None:
        with self._lock:
            self.closed = True
        for engine in list(self.engines):
            engine.close()
        self._grpc.close()

    def _call(self, call: Call) -> Any:
        channel, state = self._prepare()
        kind = channel.unary_stream if call.streamed else channel.unary_unary
        try:
            method = kind(call.path, response_deserializer=call.response.FromString)
            result = method(call.request, timeout=call.timeout, metadata=call.metadata)
            return list(result) if call.streamed else result
        except ValueError:
            # gRPC raises this if another thread has just closed the channel.
            self._check_open()
            raise
        except grpc.RpcError as failure:
            with self._lock:
                self._check_open()
                connected = state == _READY or _state_of(channel) != _FAILED
            raise self._error_of(failure, connected) from None

    def _prepare(self) -> tuple[Any, int]:
        """Returns a gRPC channel and its state."""
        with self._lock:
            self._check_open()
            if time.monotonic() - self._last_use > _IDLE_SECONDS:
                # Between calls grpcio 1.51 reads its socket only every 5 s. This lets it see that
                # the daemon has closed the connection, so that the call is not lost on it.
                self._grpc._channel.watch_connectivity_state(_READY, time.time() + _POLL_SECONDS)
            if (state := _state_of(self._grpc)) == _FAILED:
                self._grpc = self._open(grpc)
            self._last_use = time.monotonic()
            return self._grpc, state


def _state_of(channel: Any) -> int:
    # grpcio's public way to the state, `subscribe`, runs a thread that races with `close`.
    state: int = channel._channel.check_connectivity_state(False)
    return state
