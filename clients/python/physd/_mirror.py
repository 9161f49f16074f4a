"""A subscription and its copy of the world, apart from waiting."""

import queue
import weakref
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, Unpack

from physd import v1
from physd._errors import Error, FailedPreconditionError
from physd._feed import FrameSource
from physd._messages import detach
from physd._requests import WatchOptions, watch_request
from physd._state import WorldState

# The future of an input that has no result.
Done = TypeVar("Done")


class MirrorBase(WorldState, Generic[Done]):
    def __init__(self, engine: FrameSource, start: v1.SavedCursor, timeout: float | None) -> None:
        super().__init__(start.contacts)
        for cursor in start.watch.cursors:
            self.epoch, self.sequence = cursor.epoch, cursor.sequence
        self._engine = engine
        self._feed, self._ready = engine.watch(start.watch, timeout)
        self.id = self._feed.id
        """The subscription's number in its session, which its frames repeat."""
        self.world = self._feed.world
        """The world's name."""
        self._first: v1.Frame | None = None
        self._on_end: Callable[[], object] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def ready(self) -> Done:
        """The future of the daemon's answer to the subscription. A refusal ends the frames too."""
        future: Done = self._ready
        return future

    def close(self) -> None:
        """Stops watching. What it holds stays readable."""
        if not self._ready.done():
            self._ready.seen = True
        self._engine.unsubscribe(self._feed)
        self._on_end()

    def poll(self) -> list[v1.Frame]:
        """Takes in and returns the frames that have arrived, without waiting."""
        # Counting first keeps a fast world from holding the caller here.
        count = max(1, len(self._feed.waiting) + self._feed.behind + (self._first is not None))
        try:
            return [frame for _ in range(count) if (frame := self._take()) is not None]
        except queue.Empty:
            return []

    def update(self, *, timeout: float | None = None, **options: Unpack[WatchOptions]) -> Done:
        """Replaces all its options. It goes on, and is sent only the difference."""
        future: Done = self._engine.update(self._feed, watch_request(self.world, options), timeout)
        return future

    def save_cursor(self) -> bytes:
        """Returns what `Session.take_over` needs to go on after the last frame that was taken."""
        if self.deleted:
            raise FailedPreconditionError(f"{self.world!r} was deleted, so there is no cursor")
        watch = detach(self._feed.flow.options)
        if self.epoch:
            watch.cursors.add(world=self.world, epoch=self.epoch, sequence=self.sequence)
        return v1.SavedCursor(watch=watch, contacts=self._collisions.saved()).SerializeToString()

    @classmethod
    def _alone(cls, engine: FrameSource, watch: v1.WatchWorldsRequest) -> Self:
        """Returns one that has the engine to itself, and closes it when it ends or is dropped."""
        engine.has_lone_mirror = True
        mirror = cls(engine, v1.SavedCursor(watch=watch), None)
        mirror._ready.seen = True
        mirror._on_end = weakref.finalize(mirror, engine.close)
        return mirror

    def _refusal_was_seen(self) -> bool:
        return self._ready.failure is not None and bool(self._ready.seen)

    def _take(self) -> v1.Frame | None:
        """Returns None at the end. Raises `queue.Empty` if the next frame has yet to come."""
        if self._first is not None:
            first, self._first = self._first, None
            return first
        try:
            arrival = self._engine.take(self._feed)
        except Error:
            self._ready.seen = True
            self._on_end()
            raise
        if arrival is None or arrival.frame.deleted:
            self._on_end()
        return None if arrival is None else self._apply(arrival)


M = TypeVar("M", bound=MirrorBase[Any])
