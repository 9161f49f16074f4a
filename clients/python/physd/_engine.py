"""A session's inputs, replies and frames, with no I/O. Threads or tasks move the bytes."""

import abc
import itertools
import math
import queue
import threading
import time
import weakref
from collections import OrderedDict, deque
from functools import partial
from typing import Any

import grpc

from physd import v1
from physd._endpoint import Endpoint, shard_of
from physd._errors import (
    CancelledError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    from_status,
)
from physd._feed import Arrival, Feed, Signal
from physd._futures import LoopFuture, OnError, ThreadFuture
from physd._messages import detach
from physd._stream import Pending, Stream, encode

_Code = grpc.StatusCode
# A stream that fails so would only fail again, and so would those of the other shards.
_END_THE_SESSION = {_Code.UNAUTHENTICATED, _Code.PERMISSION_DENIED, _Code.INVALID_ARGUMENT}
# There is no such shard, or what answers is not a daemon.
_END_THE_STREAM = {_Code.NOT_FOUND, _Code.UNIMPLEMENTED}
# A program has this long to ask for a failure before it is reported.
_REPORT_SECONDS = 1.0
# A subscription is suspended once this many of its frames wait.
_MOST_WAITING = 256
# A lone mirror holds up nothing else, so its stream is not read past the first of these, and the
# daemon merges what follows. Only reading for the replies to updates can take it to the second.
_LONE_READ_AHEAD, _LONE_MOST_WAITING = 64, 4096


class Engine(abc.ABC):
    """Its public methods are thread-safe. Each holds the lock by entering the engine itself."""

    def __init__(
        self, endpoint: Endpoint, on_error: OnError, reconnect_seconds: float, patient: bool
    ) -> None:
        """Unless it is `patient`, it ends if its first attempt to connect fails."""
        self.endpoint = endpoint
        self.news = self._new_signal()
        """Set when any feed has news."""
        self.deadlines = self._new_signal()
        """Set when `expire` has to be called sooner."""
        self.ended: Error | None = None
        self.has_lone_mirror = False
        self._on_error = on_error
        self._reconnect_seconds = reconnect_seconds
        self._patient = patient
        self._lock = threading.RLock()
        self._tags, self._feed_ids = itertools.count(1), itertools.count(1)
        self._streams: dict[int | None, Stream] = {}
        self._with_news: OrderedDict[Feed, None] = OrderedDict()
        self._timed: set[Pending] = set()
        self._next_expiry: float | None = None
        self._holds = 0
        self._outcomes: list[tuple[ThreadFuture | LoopFuture, object]] = []
        # Failed futures, with when each is due to be reported, and those that are due.
        self._failed: deque[tuple[float, weakref.ref[ThreadFuture | LoopFuture]]] = deque()
        self._due: list[weakref.ref[ThreadFuture | LoopFuture]] = []

    @abc.abstractmethod
    def _new_signal(self) -> Signal: ...

    @abc.abstractmethod
    def _new_future(self) -> ThreadFuture | LoopFuture: ...

    @abc.abstractmethod
    def _start_stream(self, stream: Stream) -> None:
        """Starts to connect it, and to call `next_request`, `receive` and `disconnect`."""

    @abc.abstractmethod
    def _start_timer(self) -> None:
        """Starts to call `expire`."""

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        # Futures run the user's callbacks, so they are settled without the lock.
        outcomes, self._outcomes = self._outcomes, []
        due, self._due = self._due, []
        self._lock.release()
        for future, outcome in outcomes:
            future.settle(outcome)
        for reference in due:
            if (failed := reference()) is not None:
                failed.report()

    # What a session and its mirrors call.

    def send(self, world: str, item: v1.Input, timeout: float | None) -> Any:
        """Returns the input's future."""
        item.tag = next(self._tags)
        pending = Pending(item.tag, item.WhichOneof("kind") or "", world, encode(item))
        with self:
            return self._submit(pending, timeout)

    def watch(self, options: v1.WatchWorldsRequest, timeout: float | None) -> tuple[Feed, Any]:
        with self:
            most_waiting = _LONE_MOST_WAITING if self.has_lone_mirror else _MOST_WAITING
            feed = Feed(next(self._feed_ids), options, self._new_signal(), most_waiting)
            if self.ended is None:
                self._stream_of(feed.world).feeds[feed.id] = feed
            return feed, self._submit(self._new_watch(feed), timeout)

    def update(self, feed: Feed, options: v1.WatchWorldsRequest, timeout: float | None) -> Any:
        pending = self._new_update(feed, feed.complete(options))
        with self:
            feed.updates.add(pending.tag)
            refusal = FailedPreconditionError("the subscription has ended") if feed.ended else None
            return self._submit(pending, timeout, refusal)

    def unsubscribe(self, feed: Feed) -> None:
        with self:
            self._end_feed(feed, None, tell_daemon=True)
            feed.waiting.clear()
            feed.error = None
            self._with_news.pop(feed, None)

    def take(self, feed: Feed) -> Arrival | None:
        """Returns None once it has ended. Raises its failure, or `queue.Empty`."""
        with self:
            self._with_news.pop(feed, None)
            if not feed.waiting:
                if feed.error is not None:
                    raise feed.error
                if feed.ended:
                    return None
                feed.news.clear()
                raise queue.Empty
            if len(feed.waiting) > 1 or feed.error is not None:
                self._with_news[feed] = None
            arrival = feed.waiting.popleft()
            if not feed.ended:
                stream = self._stream_of(feed.world)
                stream.readable.set()
                self._regulate(stream, feed)
            return arrival

    def feed_with_news(self) -> Feed | None:
        """Gives each its turn. Returns None if all have ended, or raises `queue.Empty`."""
        with self:
            if self._with_news:
                return next(iter(self._with_news))
            if not any(stream.feeds for stream in self._streams.values()):
                return None
            self.news.clear()
            raise queue.Empty

    def count_news(self) -> int:
        with self:
            return sum(len(feed.waiting) or 1 for feed in self._with_news)

    def hold(self, change: int) -> None:
        """Nothing is written while the sum of the changes is above 0."""
        with self:
            self._holds += change
            for stream in self._streams.values():
                stream.writable.set()

    def open_futures(self) -> list[Any]:
        with self:
            return self._open_futures()

    def close(self) -> None:
        with self:
            self._end(CancelledError("the session was closed"))

    # What the threads or tasks call.

    def next_request(self, stream: Stream, attempt: int) -> bytes | None:
        """Returns None once that connection is over. If it is empty, wait for `writable`."""
        with self:
            if stream.attempt != attempt:
                return None
            stream.writable.clear()
            return stream.next_request() if stream.connected and not self._holds else b""

    def may_read(self, stream: Stream) -> bool:
        """If not, wait for `readable`."""
        with self:
            if not self.has_lone_mirror or stream.sent or not stream.connected:
                return True
            if all(len(feed.waiting) < _LONE_READ_AHEAD for feed in stream.feeds.values()):
                return True
            stream.readable.clear()
            return False

    def receive(self, stream: Stream, response: v1.ExchangeResponse) -> None:
        """Raises an `Error` if the connection has to be given up."""
        with self:
            if stream.stopped:
                return
            if not stream.connected:
                feeds = [f for f in stream.feeds.values() if f.accepted and f.flow.reconnect()]
                stream.connect([self._new_watch(feed) for feed in feeds])
            for output in stream.reader.read(response):
                if isinstance(output, v1.Frame):
                    self._take_frame(stream, output)
                else:
                    self._take_reply(stream, output)
            if stream.unsent:
                stream.writable.set()

    def disconnect(self, stream: Stream, cause: Error) -> float | None:
        """Returns the seconds after which to connect again, or None for never."""
        with self:
            if stream.stopped:
                return None
            stream.disconnect(cause)
            patience = self._reconnect_seconds if self._patient or stream.was_connected else 0
            if cause.code in _END_THE_SESSION or stream.broken_seconds() >= patience:
                self._end(cause)
            elif cause.code in _END_THE_STREAM:
                self._end_stream(stream, cause)
            return None if stream.stopped else stream.delay()

    def expire(self) -> float | None:
        """Fails late inputs and reports failures. Returns the seconds until there are more."""
        with self:
            now = time.monotonic()
            for late in [pending for pending in self._timed if pending.deadline <= now]:
                what = f"the {late.kind} of {late.world!r}"
                done = "was not sent" if late.first_sent > now else "may or may not have been done"
                self._finish(late, DeadlineExceededError(f"{what} is late, and {done}"))
            self._report_until(now)
            if self.ended is None:
                self.deadlines.clear()
            times = [each.deadline for each in self._timed]
            times.append(self._failed[0][0] if self._failed else math.inf)
            self._next_expiry = min(times)
            return self._next_expiry - now if self._next_expiry < math.inf else None

    def abort(self, error: Exception) -> None:
        """Ends the session after a fault in the client itself, so that nobody waits for ever."""
        failure = Error(f"the session failed: {error!r}")
        failure.__cause__ = error
        with self:
            self._end(failure)

    # The rest needs the lock.

    def _open_futures(self) -> list[Any]:
        inputs = [p for s in self._streams.values() for p in (*s.sent.values(), *s.unsent)]
        return [pending.future for pending in inputs if pending.future is not None]

    def _stream_of(self, world: str) -> Stream:
        shard = shard_of(world)
        if shard not in self._streams:
            self._streams[shard] = Stream(shard, self._new_signal, self._finish)
            self._start_stream(self._streams[shard])
        return self._streams[shard]

    def _submit(self, pending: Pending, timeout: float | None, refusal: Error | None = None) -> Any:
        pending.future = future = self._new_future()
        future.on_error = self._on_error
        if (refusal := refusal or self.ended) is not None:
            self._finish(pending, refusal)
            return future
        future.add_done_callback(partial(self._note_cancelling, pending))
        if timeout is not None and timeout < math.inf:
            pending.deadline = time.monotonic() + timeout
            self._timed.add(pending)
            self._expire_by(pending.deadline)
        stream = self._stream_of(pending.world)
        stream.unsent.append(pending)
        stream.writable.set()
        return future

    def _report_until(self, now: float) -> None:
        while self._failed and self._failed[0][0] <= now:
            self._due.append(self._failed.popleft()[1])

    def _expire_by(self, deadline: float) -> None:
        if self._next_expiry is None:
            self._start_timer()
        if self._next_expiry is None or deadline < self._next_expiry:
            self._next_expiry = deadline
            self.deadlines.set()

    def _note_cancelling(self, pending: Pending, _: object) -> None:
        if not pending.ended:
            with self:
                self._finish(pending, CancelledError(f"the {pending.kind} was cancelled"))

    def _finish(self, pending: Pending, outcome: object) -> None:
        if pending.ended:
            return
        if pending.future is not None:
            self._outcomes.append((pending.future, outcome))
            if isinstance(outcome, Error) and self.ended is None:
                self._note_failure(pending)
        pending.ended, pending.future, pending.data = True, None, b""
        self._timed.discard(pending)
        if (feed := pending.feed) is None:
            return
        if pending.tag in feed.updates:
            feed.updates.remove(pending.tag)
        elif isinstance(outcome, Error) and pending.kind == "watch":
            self._end_feed(feed, outcome, tell_daemon=True)

    def _note_failure(self, pending: Pending) -> None:
        self._failed.append((time.monotonic() + _REPORT_SECONDS, weakref.ref(pending.future)))
        self._expire_by(self._failed[-1][0])
        # It may have been a large input, which held back those after it.
        if (stream := self._streams.get(shard_of(pending.world))) is not None:
            stream.writable.set()

    def _take_reply(self, stream: Stream, reply: v1.Reply) -> None:
        error = from_status(reply.code, reply.message, reply.error) if reply.code else None
        if error is not None and error.code == _Code.UNAVAILABLE:
            # The daemon is stopping, so the input is one for the next stream.
            raise error
        if (pending := stream.sent.pop(reply.tag, None)) is None:
            return
        kind = reply.WhichOneof("result")
        self._finish(pending, error or (kind and detach(getattr(reply, kind))))
        if (feed := pending.feed) is None:
            return
        if pending.kind == "unsubscribe":
            feed.flow.note_unsubscribed()
        elif error is None and pending.options is not None:
            feed.flow.note_updated(pending.options)
        elif error is None:
            feed.accepted = True
            feed.flow.note_watched()
        self._regulate(stream, feed)

    def _take_frame(self, stream: Stream, frame: v1.Frame) -> None:
        if (feed := stream.feeds.get(frame.subscription)) is None:
            return
        if feed.flow.admit(frame, len(feed.waiting)):
            feed.put(frame)
            self._with_news[feed] = None
            self.news.set()
            if frame.deleted:
                self._end_feed(feed, None, tell_daemon=False)
        self._regulate(stream, feed)

    def _regulate(self, stream: Stream, feed: Feed) -> None:
        """Sends what suspends or resumes a feed, if anything is due."""
        action = feed.flow.next_action(len(feed.waiting), bool(feed.updates))
        if action is None or feed.ended or not stream.connected:
            return
        if action == "update":
            stream.unsent.append(self._new_update(feed, feed.flow.options))
        else:
            stream.unsent.append(self._new_unsubscribe(feed))
        if action == "resume":
            stream.unsent.append(self._new_watch(feed))
        stream.writable.set()

    def _new_watch(self, feed: Feed) -> Pending:
        return Pending(next(self._tags), "watch", feed.world, feed=feed)

    def _new_update(self, feed: Feed, options: v1.WatchWorldsRequest) -> Pending:
        item = v1.Input(tag=next(self._tags), watch=options)
        item.watch.in_place = True
        return Pending(item.tag, "watch", feed.world, encode(item), feed=feed, options=options)

    def _new_unsubscribe(self, feed: Feed) -> Pending:
        end = v1.Unsubscribe(world=feed.world, subscription=feed.id)
        item = v1.Input(tag=next(self._tags), unsubscribe=end)
        return Pending(item.tag, "unsubscribe", feed.world, encode(item), feed=feed)

    def _end_feed(self, feed: Feed, error: Error | None, tell_daemon: bool) -> None:
        if feed.ended:
            return
        feed.ended, feed.error = True, error
        if error is not None:
            self._with_news[feed] = None
        feed.news.set()
        self.news.set()
        if (stream := self._streams.get(shard_of(feed.world))) is None:
            return
        del stream.feeds[feed.id]
        stream.readable.set()
        if tell_daemon and stream.connected:
            stream.unsent.append(self._new_unsubscribe(feed))
            stream.writable.set()

    def _end_stream(self, stream: Stream, error: Error) -> None:
        stream.stop()
        for feed in list(stream.feeds.values()):
            self._end_feed(feed, None if isinstance(error, CancelledError) else error, False)
        for pending in (*stream.sent.values(), *stream.unsent):
            self._finish(pending, error)
        stream.sent.clear()
        stream.unsent.clear()
        del self._streams[stream.shard]

    def _end(self, error: Error) -> None:
        if self.ended is None:
            self.ended = error
            self._report_until(math.inf)
            self._due += map(weakref.ref, self._open_futures())
            for stream in list(self._streams.values()):
                self._end_stream(stream, error)
            for late in list(self._timed):
                self._finish(late, error)
            self.deadlines.set()
