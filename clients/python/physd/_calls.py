"""Operations that are written once, for the blocking client and for asyncio.

An operation is a generator that does no I/O. It yields each thing that it has to wait for, and a
channel sends back the result or throws in the error.
"""

import functools
import math
import random
import time
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar, overload

from google.protobuf.message import Message

from physd._endpoint import Endpoint, path_of
from physd._errors import DeadlineExceededError, UnavailableError

P = ParamSpec("P")
T = TypeVar("T")
Response = TypeVar("Response", bound=Message)

# For so long after it was first sent, a batch may be sent again. Its id is remembered for 30 s.
RETRY_SECONDS = 25.0
_SHORTEST_DELAY_SECONDS = 0.01
_LONGEST_DELAY_SECONDS = 0.5


class Call(NamedTuple):
    path: str
    request: bytes
    response: type[Message]
    metadata: list[tuple[str, str]]
    timeout: float | None
    # The result is then the list of the stream's responses.
    streamed: bool


class Sleep(NamedTuple):
    seconds: float


class Work(NamedTuple):
    """Something slow, such as reading a file, that must not hold up an event loop."""

    function: Callable[[], Any]


Wait = Call | Sleep | Work
Operation = Generator[Wait, Any, T]


class UnreachedError(UnavailableError):
    """No connection could be made, so no daemon saw the call."""


def off_the_loop(function: Callable[[], T]) -> Operation[T]:
    result: T = yield Work(function)
    return result


def backoff(broken_seconds: float) -> float:
    """Returns the seconds before the next attempt. Each doubles the time that has passed."""
    delay = min(max(broken_seconds, _SHORTEST_DELAY_SECONDS), _LONGEST_DELAY_SECONDS)
    return delay * random.uniform(0.5, 1)


class Caller:
    """Makes the calls of one operation, which share its deadline."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self.endpoint = endpoint
        timeout = endpoint.timeout if timeout is None else timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout

    def call(
        self,
        response: type[Response],
        request: Message | bytes,
        shard: int | None,
        longest: float = math.inf,
    ) -> Operation[Response]:
        """Makes the unary call that returns a `response`, for at most `longest` seconds."""
        result: Response = yield self._describe(response, request, shard, longest, streamed=False)
        return result

    def download(
        self, response: type[Response], request: Message, shard: int | None
    ) -> Operation[list[Response]]:
        """Makes the call that returns a finite stream of `response`."""
        results: list[Response] = yield self._describe(response, request, shard, math.inf, True)
        return results

    def call_with_retries(
        self, response: type[Response], request: Message, shard: int | None
    ) -> Operation[Response]:
        """For a request with an id. It is not retried if the first attempt found no daemon."""
        data, start, in_doubt = request.SerializeToString(), time.monotonic(), False
        give_up = start + RETRY_SECONDS
        while True:
            try:
                # A retry ends in time, since a connection that is slow to open would deliver it
                # after the daemon has forgotten the id.
                longest = give_up - time.monotonic() if in_doubt else math.inf
                return (yield from self.call(response, data, shard, longest))
            except UnavailableError as error:
                if isinstance(error, UnreachedError) and not in_doubt:
                    raise
                in_doubt, failure = True, error
            except DeadlineExceededError:
                if not in_doubt or self._deadline <= give_up:
                    raise
            now = time.monotonic()
            if now + (delay := backoff(now - start)) >= give_up:
                raise UnavailableError(f"{failure}; the batch may or may not have been done")
            yield Sleep(max(0, min(delay, self._deadline - now)))

    def _describe(
        self,
        response: type[Message],
        request: Message | bytes,
        shard: int | None,
        longest: float,
        streamed: bool,
    ) -> Call:
        left = min(longest, self._deadline - time.monotonic())
        if left <= 0:
            raise DeadlineExceededError("the deadline has passed")
        return Call(
            path_of(response.__name__.removesuffix("Response")),
            request if isinstance(request, bytes) else request.SerializeToString(),
            response,
            self.endpoint.metadata(shard),
            None if left == math.inf else left,
            streamed,
        )


class Blocking:
    """Marks a class whose operations return their results."""


class Awaiting:
    """Marks a class whose operations return coroutines."""


class operation(Generic[P, T]):  # noqa: N801
    """Makes a method of an operation. Its object's `_channel` runs it."""

    def __init__(self, function: Callable[Concatenate[Any, P], Operation[T]]) -> None:
        @functools.wraps(function)
        def method(owner: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return owner._channel.run(function(owner, *args, **kwargs))

        self._method: Any = method

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: Blocking, kind: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, owner: Awaiting, kind: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, owner: object, kind: type) -> Any:
        return self._method.__get__(owner, kind)
