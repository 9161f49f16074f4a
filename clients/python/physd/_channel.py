"""What the blocking channel and that of asyncio have in common."""

import abc
import weakref
from typing import Any

import grpc

from physd._calls import Operation, UnreachedError
from physd._endpoint import Endpoint
from physd._engine import Engine
from physd._errors import Error, UnavailableError, from_grpc

# What the fleet's proxy says of a shard that is down.
_NO_SERVER = "the proxy cannot reach the daemon"


class Channel(abc.ABC):
    """It notices a dead connection, and finds a restarted daemon at once.

    A gRPC channel that could not connect fails every call until its back-off has passed, and keeps
    the address that it looked up. A new one does neither, so such a one is replaced.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.closed = False
        self.engines: weakref.WeakSet[Engine] = weakref.WeakSet()

    @abc.abstractmethod
    def run(self, operation: Operation[Any]) -> Any:
        """Returns its result, or a coroutine that does."""

    def adopt(self, engine: Engine) -> None:
        """Makes a session end when the channel does."""
        self.engines.add(engine)
        if self.closed:
            engine.close()

    def _open(self, module: Any) -> Any:
        """`module` is grpc or grpc.aio."""
        endpoint = self.endpoint
        if endpoint.credentials is None:
            return module.insecure_channel(endpoint.target, endpoint.options)
        return module.secure_channel(endpoint.target, endpoint.credentials, endpoint.options)

    def _error_of(self, failure: grpc.RpcError, connected: bool) -> Error:
        error = from_grpc(failure, self.endpoint.server)
        if isinstance(error, UnavailableError) and (not connected or _NO_SERVER in error.message):
            return UnreachedError(error.message)
        return error
