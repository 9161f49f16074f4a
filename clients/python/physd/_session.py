"""A session's inputs and subscriptions, apart from waiting."""

import asyncio
import concurrent.futures
import contextlib
import functools
import queue
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, Generic, NamedTuple, Self, Unpack, overload

from google.protobuf.message import DecodeError

from physd import v1
from physd._calls import Awaiting, Blocking, P, T
from physd._engine import Engine
from physd._errors import invalid_field
from physd._messages import Fields
from physd._mirror import M
from physd._requests import ApplyOptions, WatchOptions, apply_request, query_request, watch_request
from physd._world import Handle, handle_of

# How long the end of a `with` block waits for replies.
LINGER_SECONDS = 5.0


class Sending(NamedTuple, Generic[T]):
    """An input whose reply has a T."""

    world: str
    item: v1.Input
    timeout: float | None


class sends(Generic[P, T]):  # noqa: N801
    """Makes a method that sends the input which a function describes, and returns its future."""

    def __init__(self, function: Callable[Concatenate[Any, P], Sending[T]]) -> None:
        @functools.wraps(function)
        def method(session: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            return session._engine.send(*function(session, *args, **kwargs))

        self._method: Any = method

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: Blocking, kind: type) -> Callable[P, concurrent.futures.Future[T]]: ...
    @overload
    def __get__(self, owner: Awaiting, kind: type) -> Callable[P, asyncio.Future[T]]: ...
    def __get__(self, owner: object, kind: type) -> Any:
        return self._method.__get__(owner, kind)


class SessionBase(Generic[M]):
    """A `world` is a handle, whose fence goes with each write, or a name with its shard."""

    _mirror_type: type[M]

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._mirrors: dict[int, M] = {}

    def close(self) -> None:
        """Ends its subscriptions, and fails its open inputs with `CancelledError`."""
        self._engine.close()

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """Holds back the inputs made in its block, so that they travel in one request.

        Do not wait for a reply in the block.
        """
        self._engine.hold(1)
        try:
            yield
        finally:
            self._engine.hold(-1)

    @sends
    def apply(
        self,
        world: Handle | str,
        *commands: v1.Command | Fields,
        timeout: float | None = None,
        **options: Unpack[ApplyOptions],
    ) -> Sending[v1.ApplyCommandsResponse]:
        """Applies all the commands between two steps, or none, and never twice."""
        world = handle_of(world)
        request = apply_request(self._engine.endpoint, world.name, world.fence, commands, options)
        return Sending(world.name, v1.Input(apply=request), timeout)

    @sends
    def query(
        self, world: Handle | str, *queries: v1.Query | Fields, timeout: float | None = None
    ) -> Sending[v1.QueryWorldResponse]:
        """Answers all the queries from one state, which the inputs before have left."""
        name = handle_of(world).name
        return Sending(name, v1.Input(query=query_request(name, queries)), timeout)

    @sends
    def step(
        self, world: Handle | str, ticks: int = 1, *, epoch: int = 0, timeout: float | None = None
    ) -> Sending[v1.Moment]:
        """Steps a paused world. Its frames go to the world's subscriptions."""
        return _write("step", world, timeout, epoch=epoch, ticks=ticks)

    @sends
    def save(
        self, world: Handle | str, save: str, *, epoch: int = 0, timeout: float | None = None
    ) -> Sending[v1.Moment]:
        """Keeps a snapshot in the daemon under a name."""
        return _write("save", world, timeout, epoch=epoch, save=save)

    @sends
    def restore(
        self, world: Handle | str, save: str = "", *, epoch: int = 0, timeout: float | None = None
    ) -> Sending[v1.Moment]:
        """Puts a world back as it was in a save or, with none, at its start."""
        return _write("restore", world, timeout, epoch=epoch, save=save)

    @sends
    def pause(
        self, world: Handle | str, *, epoch: int = 0, timeout: float | None = None
    ) -> Sending[v1.Moment]:
        """Stops a world's clock."""
        return _write("pause", world, timeout, epoch=epoch)

    @sends
    def resume(
        self, world: Handle | str, *, epoch: int = 0, timeout: float | None = None
    ) -> Sending[v1.Moment]:
        """Lets a world run in real time."""
        return _write("pause", world, timeout, epoch=epoch, resume=True)

    def watch(
        self, world: Handle | str, *, timeout: float | None = None, **options: Unpack[WatchOptions]
    ) -> M:
        """Subscribes to a world, without waiting. The mirror is empty until it takes a frame."""
        start = v1.SavedCursor(watch=watch_request(handle_of(world).name, options))
        return self._subscribe(start, timeout)

    def take_over(self, cursor: bytes, *, timeout: float | None = None) -> M:
        """Goes on from a mirror's `save_cursor`. The first frame has every event since then."""
        try:
            start = v1.SavedCursor.FromString(cursor)
        except DecodeError:
            start = v1.SavedCursor()
        if len(start.watch.worlds) != 1:
            raise invalid_field("cursor", "must be what a mirror has saved")
        return self._subscribe(start, timeout)

    def poll(self) -> list[tuple[M, v1.Frame]]:
        """Takes in the frames that have arrived for all its mirrors, without waiting."""
        taken: list[tuple[M, v1.Frame]] = []
        with contextlib.suppress(queue.Empty):
            for _ in range(self._engine.count_news()):
                # A failure is raised by itself, so that it loses no frame that has been taken.
                feed = self._engine.feed_with_news()
                if feed is None or (taken and not feed.waiting) or (pair := self._take()) is None:
                    break
                taken.append(pair)
        return taken

    def _subscribe(self, start: v1.SavedCursor, timeout: float | None) -> M:
        # With the lock, no other thread can see its first frame before the mirror is listed.
        with self._engine:
            mirror = self._mirror_type(self._engine, start, timeout)
            self._mirrors[mirror.id] = mirror
            mirror._on_end = functools.partial(self._mirrors.pop, mirror.id, None)
        return mirror

    def _take(self) -> tuple[M, v1.Frame] | None:
        """Returns None if no subscription is left. Raises `queue.Empty` if none has a frame."""
        while (feed := self._engine.feed_with_news()) is not None:
            if (mirror := self._mirrors.get(feed.id)) is None:
                continue
            if mirror._refusal_was_seen():
                mirror.close()
            elif (frame := mirror._take()) is not None:
                return mirror, frame
        return None


def _write(
    kind: str, world: Handle | str, timeout: float | None, **fields: object
) -> Sending[v1.Moment]:
    world = handle_of(world)
    arguments: dict[str, Any] = {kind: {"world": world.name, "fence": world.fence, **fields}}
    return Sending(world.name, v1.Input(**arguments), timeout)
