"""The frames of one subscription that have arrived, and where to resume it from."""

import time
from collections import deque
from typing import NamedTuple, Protocol

from physd import v1
from physd._errors import CancelledError, Error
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
    def __init__(self, number: int, options: v1.WatchWorldsRequest, news: Signal) -> None:
        """A cursor in `options` is one that another process has handed over."""
        self.id = number
        self.world = options.worlds[0]
        self.news = news
        self.waiting: deque[Arrival] = deque()
        # Whether the daemon has accepted it, so that a new stream has to ask for it again.
        self.accepted = False
        self.ended = False
        self.error: Error | None = None
        self._cursors = [detach(cursor) for cursor in options.cursors]
        for cursor in self._cursors:
            cursor.handed_over = True
        self.options = self.complete(options)

    def complete(self, options: v1.WatchWorldsRequest) -> v1.WatchWorldsRequest:
        """Returns a copy of the options that is for this subscription."""
        options = detach(options)
        options.ClearField("cursors")
        options.subscription, options.share_shapes, options.in_place = self.id, True, False
        return options

    def request(self) -> v1.WatchWorldsRequest:
        """Asks for what follows the last frame that has arrived, taken or not."""
        request = detach(self.options)
        request.cursors.extend(self._cursors)
        return request

    def reason_for_end(self) -> Error:
        return self.error or CancelledError(f"the subscription to {self.world!r} has ended")

    def put(self, frame: v1.Frame) -> None:
        self._cursors = [v1.Cursor(world=self.world, epoch=frame.epoch, sequence=frame.sequence)]
        self.waiting.append(Arrival(frame, self.options, time.monotonic()))
        self.news.set()
