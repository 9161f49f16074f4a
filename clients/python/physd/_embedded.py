"""A channel whose calls go to the engine in this process, and what feeds its mirrors."""

import contextlib
import itertools
import queue
import threading
from collections import deque
from collections.abc import Iterator
from typing import Any, NoReturn

from google.protobuf.message import Message

from physd import v1
from physd._blocking_channel import BlockingChannel
from physd._calls import Call
from physd._endpoint import Endpoint, FilePath
from physd._engine import Engine
from physd._errors import Error, FailedPreconditionError, UnimplementedError
from physd._feed import Arrival, Feed
from physd._futures import ThreadFuture, log_error
from physd._library import NativeEngine
from physd._poses import PackedPoses

# Once this many frames wait for a mirror, the engine merges the rest, as the daemon would.
_WAITING_FRAMES = 64
# The methods after which a mirror may have a frame: each one's request, and its world's field.
_WRITES: dict[str, tuple[type[Message], str]] = {
    "ApplyCommands": (v1.ApplyCommandsRequest, "world"),
    "StepWorld": (v1.StepWorldRequest, "name"),
    "RestoreWorld": (v1.RestoreWorldRequest, "world"),
    "DeleteWorld": (v1.DeleteWorldRequest, "name"),
}


class EmbeddedChannel(BlockingChannel):
    """The engine's subscriptions are polled, so it asks for a world's frames after each write."""

    def __init__(self, library: FilePath | None) -> None:
        super().__init__(Endpoint("embedded", None, None, None))
        self._engine = NativeEngine(library)
        self._feed_ids = itertools.count(1)
        # Those that have not ended, by world.
        self._feeds: dict[str, list[Feed]] = {}
        # The collector may drop a mirror in the middle of a call, so the next call ends its feed.
        self.dropped: deque[Feed] = deque()

    def current(self) -> NoReturn:
        raise UnimplementedError("the stub needs a daemon, and this client is embedded")

    def adopt(self, engine: Engine) -> NoReturn:
        raise UnimplementedError("a session needs a daemon, and this client is embedded")

    def close(self) -> None:
        with self._lock:
            self.closed = True
            for feed in list(itertools.chain(*self._feeds.values())):
                self._end(feed)
            self._engine.close()

    def read_poses(self, world: str) -> PackedPoses:
        with self._turn():
            return self._engine.read_poses(world)

    def subscribe(self, options: v1.WatchWorldsRequest) -> Feed:
        with self._turn():
            feed = Feed(next(self._feed_ids), options, threading.Event(), _WAITING_FRAMES)
            self._fetch(feed)
            self._feeds.setdefault(feed.world, []).append(feed)
            return feed

    def change_options(self, feed: Feed, options: v1.WatchWorldsRequest) -> None:
        """The feed starts anew with a whole frame, which has the velocities that it may lack."""
        with self._turn():
            if feed.ended:
                raise FailedPreconditionError("the subscription has ended")
            options = feed.complete(options)
            frames = self._poll(options)
            feed.flow.options = feed.flow.served = options
            for frame in frames:
                feed.put(frame)
            self._unsubscribe(feed)
            self._fetch(feed)

    def catch_up(self, feed: Feed) -> None:
        with self._lock:
            if not feed.ended:
                self._fetch(feed)

    def unsubscribe(self, feed: Feed) -> None:
        with self._lock:
            self._leave(feed)
            feed.waiting.clear()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            self._check_open()
            while self.dropped:
                self._leave(self.dropped.popleft())
            yield

    def _call(self, call: Call) -> Any:
        with self._turn():
            data = self._answer(call.path.rpartition("/")[2], call.request)
        response = call.response.FromString(data)
        return [response] if call.streamed else response

    # The rest needs the lock.

    def _answer(self, method: str, request: bytes) -> bytes:
        if method == "GetDaemon":
            # A daemon with no shard is a fleet of one.
            return v1.GetDaemonResponse(daemon=v1.Daemon()).SerializeToString()
        feeds = self._feeds_written_by(method, request)
        if feeds and method == "DeleteWorld":
            return self._delete(request, feeds)
        try:
            return self._engine.call(method, request)
        finally:
            # A call that fails may have taken some of its steps.
            for feed in feeds:
                feed.behind = len(feed.waiting) >= _WAITING_FRAMES
                if feed.behind:
                    feed.news.set()
                else:
                    self._fetch(feed)

    def _feeds_written_by(self, method: str, request: bytes) -> list[Feed]:
        if not self._feeds or method not in _WRITES:
            return []
        kind, field = _WRITES[method]
        return list(self._feeds.get(getattr(kind.FromString(request), field), ()))

    def _delete(self, request: bytes, feeds: list[Feed]) -> bytes:
        for feed in feeds:
            self._fetch(feed)
        status = v1.GetWorldRequest(name=feeds[0].world).SerializeToString()
        world = v1.GetWorldResponse.FromString(self._engine.call("GetWorld", status)).world
        response = self._engine.call("DeleteWorld", request)
        for feed in feeds:
            last = v1.Frame(world=world.name, subscription=feed.id, paused=True, deleted=True)
            last.epoch, last.sequence, last.tick = world.epoch, world.sequence + 1, world.tick
            feed.put(last)
            self._end(feed)
        return response

    def _poll(self, options: v1.WatchWorldsRequest) -> list[v1.Frame]:
        data = self._engine.call("WatchWorlds", options.SerializeToString())
        return list(v1.WatchWorldsResponse.FromString(data).frames)

    def _fetch(self, feed: Feed) -> None:
        for frame in self._poll(feed.flow.options):
            feed.put(frame)
        feed.behind = False

    def _unsubscribe(self, feed: Feed) -> None:
        request = v1.Unsubscribe(world=feed.world, subscription=feed.id)
        self._engine.call("Unsubscribe", request.SerializeToString())

    def _leave(self, feed: Feed) -> None:
        if not feed.ended:
            self._unsubscribe(feed)
            self._end(feed)

    def _end(self, feed: Feed) -> None:
        self._feeds[feed.world].remove(feed)
        if not self._feeds[feed.world]:
            del self._feeds[feed.world]
        feed.ended = True
        feed.news.set()


class EmbeddedFrames:
    """The `FrameSource` of one mirror. Taking a frame waits for no call, unless it is behind."""

    has_lone_mirror = True

    def __init__(self, channel: EmbeddedChannel) -> None:
        self._channel = channel

    def watch(self, options: v1.WatchWorldsRequest, timeout: float | None) -> tuple[Feed, Any]:
        self._feed = self._channel.subscribe(options)
        return self._feed, _settled(None)

    def update(self, feed: Feed, options: v1.WatchWorldsRequest, timeout: float | None) -> Any:
        try:
            self._channel.change_options(feed, options)
        except Error as error:
            return _settled(error)
        return _settled(None)

    def unsubscribe(self, feed: Feed) -> None:
        self._channel.unsubscribe(feed)

    def take(self, feed: Feed) -> Arrival | None:
        # In this order, nothing is missed that another thread adds meanwhile.
        feed.news.clear()
        if feed.behind:
            self._channel.catch_up(feed)
        ended = feed.ended
        with contextlib.suppress(IndexError):
            return feed.waiting.popleft()
        if not ended:
            raise queue.Empty
        return None

    def close(self) -> None:
        self._channel.dropped.append(self._feed)


def _settled(outcome: Error | None) -> ThreadFuture:
    future = ThreadFuture()
    future.on_error = log_error
    future.settle(outcome)
    return future
