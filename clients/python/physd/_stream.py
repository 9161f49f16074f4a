"""One shard's Exchange stream: what to write next, and what is safe to write again."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from physd import _wire, v1
from physd._calls import RETRY_SECONDS, backoff
from physd._errors import Error, ResourceExhaustedError, UnavailableError
from physd._feed import Feed, Signal
from physd._frames import FrameReader

# A stream opens with this, and gets no input until it is answered. So an input counts as written
# only if a daemon was there to read it.
GREETING = v1.ExchangeRequest(inputs=[v1.Input()]).SerializeToString()

_MOST_INPUTS = 10_000
# Every daemon takes a request of this size. A larger input may end the stream, so it travels alone,
# once all before it are answered, and nothing follows it that could not be sent again.
_REQUEST_BYTES = 1 << 20
_REQUEST_LIMIT = re.compile(r"a request may take at most (\d+) bytes")
# A proxy may lose the daemon's refusal, so a large input is given up after this many breaks.
_MOST_BREAKS = 3
# The daemon cannot tell whether it has done one of these before.
_UNREPEATABLE = {"step", "save", "restore", "pause"}


@dataclass(eq=False, slots=True)
class Pending:
    """An input that has had no reply."""

    tag: int
    kind: str
    world: str
    # As a request of its own. It is empty for a new watch, whose cursor may yet move.
    data: bytes = b""
    # None for the session's own inputs, and once it has ended.
    future: Any = None
    feed: Feed | None = None
    # For an update, those that the feed has if it succeeds.
    options: v1.WatchWorldsRequest | None = None
    deadline: float = math.inf
    first_sent: float = math.inf
    # In bytes, once it has been written.
    size: int = 0
    breaks: int = 0
    ended: bool = False


def encode(item: v1.Input) -> bytes:
    return _wire.delimited(v1.ExchangeRequest.INPUTS_FIELD_NUMBER, item.SerializeToString())


class Stream:
    def __init__(
        self,
        shard: int | None,
        new_signal: Callable[[], Signal],
        fail: Callable[[Pending, Error], None],
    ) -> None:
        self.shard = shard
        self.readable, self.writable, self.stopping = new_signal(), new_signal(), new_signal()
        self.reader = FrameReader()
        self.feeds: dict[int, Feed] = {}
        self.unsent: deque[Pending] = deque()
        # By tag, in the order of writing. One that has ended stays, for what it did to the world.
        self.sent: dict[int, Pending] = {}
        # The last large input to be written.
        self._large: Pending | None = None
        self.connected = False
        self.was_connected = False
        self.stopped = False
        # Counts the connections, so that the writer of an old one can tell.
        self.attempt = 0
        self._broken_since: float | None = None
        self._opened = time.monotonic()
        self._fail = fail

    def connect(self, watches: list[Pending]) -> None:
        """The greeting was answered. `watches` resume the feeds, before any other input."""
        self.connected = self.was_connected = True
        self._broken_since = None
        self.unsent.extendleft(reversed(watches))
        self.writable.set()

    def next_request(self) -> bytes:
        """Returns as many of the inputs as fit one request, which then count as written."""
        pieces: list[bytes] = []
        size, now = 0, time.monotonic()
        while self.unsent and len(pieces) < _MOST_INPUTS:
            pending = self.unsent.popleft()
            if not self._may_send(pending, now):
                continue
            data = _data_of(pending)
            size += len(data)
            if (size > _REQUEST_BYTES and self.sent) or (
                pending.kind in _UNREPEATABLE and self._large and self._large.tag in self.sent
            ):
                self.unsent.appendleft(pending)
                break
            pending.first_sent, pending.size = min(pending.first_sent, now), len(data)
            self.sent[pending.tag] = pending
            pieces.append(data)
            if pending.size > _REQUEST_BYTES:
                self._large = pending
        self.readable.set()
        return b"".join(pieces)

    def disconnect(self, cause: Error) -> None:
        """Puts back the unanswered inputs that are safe to send again, and fails the others."""
        self.connected = False
        self.attempt += 1
        self.reader = FrameReader()
        if self._large and self._large.tag in self.sent:
            self._judge_large(self._large, cause)
        sent, self.sent = list(self.sent.values()), {}
        unsafe = set(_unsafe(sent))
        inputs, now = [*sent, *self.unsent], time.monotonic()
        self.unsent.clear()
        for pending in inputs:
            # The session's own inputs were for the old stream.
            if pending.future is None:
                continue
            if pending in unsafe:
                self._fail(pending, UnavailableError(_in_doubt(pending, cause.message)))
            elif self._may_send(pending, now):
                self.unsent.append(pending)
        self.writable.set()

    def broken_seconds(self) -> float:
        now = time.monotonic()
        if self._broken_since is None:
            self._broken_since = now
        return now - self._broken_since

    def delay(self) -> float:
        """Returns the seconds until the next attempt: none after a connection that had lasted."""
        now, seconds = time.monotonic(), self.broken_seconds()
        delay = max(0, self._opened + backoff(seconds) - now)
        self._opened = now + delay
        return delay

    def stop(self) -> None:
        self.stopped, self.connected = True, False
        self.attempt += 1
        for signal in (self.readable, self.writable, self.stopping):
            signal.set()

    def _judge_large(self, large: Pending, cause: Error) -> None:
        """Fails an unanswered large input if it would end the next stream too."""
        large.breaks += 1
        limit = _REQUEST_LIMIT.match(cause.message)
        if limit is not None and large.size > int(limit[1]):
            self._fail(large, cause)
        elif large.breaks == _MOST_BREAKS:
            guess = f"its {large.size} bytes may be past the daemon's --max-request-mib"
            why = f"the stream ended each time that it was sent, so {guess}: {cause.message}"
            self._fail(large, ResourceExhaustedError(_in_doubt(large, why)))

    def _may_send(self, pending: Pending, now: float) -> bool:
        # The engine hears of these two a little later, and ends the input then.
        if now >= pending.deadline or (pending.future is not None and pending.future.cancelled()):
            return False
        if pending.kind == "apply" and now - pending.first_sent > RETRY_SECONDS:
            self._fail(pending, UnavailableError(_in_doubt(pending, "it is too old to send again")))
        elif pending.kind == "watch" and pending.feed is not None and pending.feed.ended:
            self._fail(pending, pending.feed.reason_for_end())
        return not pending.ended


def _data_of(pending: Pending) -> bytes:
    if pending.feed is None or pending.data:
        return pending.data
    return encode(v1.Input(tag=pending.tag, watch=pending.feed.flow.request()))


def _unsafe(sent: list[Pending]) -> Iterator[Pending]:
    """Yields the inputs that could be done twice, or out of order, if they were sent again."""
    # A restore makes the daemon forget the request ids of the batches before it.
    restored = {pending.world for pending in sent if pending.kind == "restore"}
    in_doubt = set()
    for pending in sent:
        if pending.kind in _UNREPEATABLE:
            in_doubt.add(pending.world)
        if pending.world in in_doubt or (pending.kind == "apply" and pending.world in restored):
            yield pending


def _in_doubt(pending: Pending, cause: str) -> str:
    what = f"the {pending.kind} of {pending.world!r}"
    return f"{what} had no reply, and may or may not have been done: {cause}"
