"""The frames of one subscription that wait to be taken."""

import time
from collections import deque
from typing import Any, NamedTuple, Protocol

from physd import v1
from physd._errors import CancelledError, Error
from physd._flow import Flow
from physd._messages import detach


class Signal(Protocol):
    """An `Event` of threading or of asyncio."""

    def set(self) -> None: ...
    def clear(self) -> None: ...


class Arrival(NamedTuple):
    frame: v1.Frame
    # Those that it was sent for.
    options: v1.WatchWorldsRequest
    # On the clock of time.monotonic.
    time: float


class Feed:
    def __init__(
        self, number: int, options: v1.WatchWorldsRequest, news: Signal, most_waiting: int
    ) -> None:
        """A cursor in `options` is one that another process has handed over."""
        self.id = number
        self.world = options.worlds[0]
        self.news = news
        self.waiting: deque[Arrival] = deque()
        # Whether the daemon has accepted it, so that a new stream has to ask for it again.
        self.accepted = False
        # Whether an embedded engine holds one more frame, for which there was no room.
        self.behind = False
        self.ended = False
        self.error: Error | None = None
        # The tags of the program's updates that have no outcome yet.
        self.updates: set[int] = set()
        cursors = [detach(cursor) for cursor in options.cursors]
        for cursor in cursors:
            cursor.handed_over = True
        self.flow = Flow(self.complete(options), cursors, most_waiting)

    def complete(self, options: v1.WatchWorldsRequest) -> v1.WatchWorldsRequest:
        """Returns a copy of the options that is for this subscription."""
        options = detach(options)
        options.ClearField("cursors")
        options.subscription, options.share_shapes, options.in_place = self.id, True, False
        return options

    def reason_for_end(self) -> Error:
        return self.error or CancelledError(f"the subscription to {self.world!r} has ended")

    def put(self, frame: v1.Frame) -> None:
        self.waiting.append(Arrival(frame, self.flow.served, time.monotonic()))
        self.news.set()


class FrameSource(Protocol):
    """What a mirror needs of an `Engine`, which describes these."""

    has_lone_mirror: bool

    def watch(self, options: v1.WatchWorldsRequest, timeout: float | None) -> tuple[Feed, Any]: ...
    def update(self, feed: Feed, options: v1.WatchWorldsRequest, timeout: float | None) -> Any: ...
    def unsubscribe(self, feed: Feed) -> None: ...
    def take(self, feed: Feed) -> Arrival | None: ...
    def close(self) -> None: ...
