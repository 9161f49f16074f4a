"""Bounds the frames that wait in a subscription, by suspending it and resuming from its cursor."""

import enum
from typing import Literal

from physd import v1
from physd._messages import detach

_MOST_SKIMMED_EVENTS = 100_000

# To resume is to unsubscribe and then watch, so that every older frame comes before the reply.
Action = Literal["unsubscribe", "resume", "update"]


class _State(enum.Enum):
    LIVE = enum.auto()
    # Only the events of its frames are kept. A paused world may be stepped for longer than a cursor
    # lasts, so its subscription stays open.
    SKIMMING = enum.auto()
    # Likewise, until the reply to its unsubscribe.
    LEAVING = enum.auto()
    # Its frames are dropped.
    SUSPENDED = enum.auto()
    # Likewise, until the reply to its watch.
    RESUMING = enum.auto()


class Flow:
    def __init__(
        self, options: v1.WatchWorldsRequest, cursors: list[v1.Cursor], most_waiting: int
    ) -> None:
        # The last that the program asked for and the daemon accepted.
        self.options = options
        # Those that frames now come for. A cursor is good only with the options of its frame.
        self.served = self._cursor_options = options
        self._cursors = cursors
        self._most_waiting = most_waiting
        self._state = _State.LIVE
        # It has the events of the frames that were skimmed, if any were.
        self._skimmed: v1.Frame | None = None
        self._must_unsubscribe = self._must_update = False

    def request(self) -> v1.WatchWorldsRequest:
        """Asks for what follows the last frame that was kept or skimmed."""
        request = detach(self._cursor_options)
        request.cursors.extend(self._cursors)
        if self._skimmed is not None and not self._is_skimming():
            # The mirror has missed the rest of those frames, so it needs a whole one.
            request.cursors[0].handed_over = True
        return request

    def admit(self, frame: v1.Frame, waiting: int) -> bool:
        """Returns whether to keep a frame that has arrived, and adds any skimmed events to it."""
        if self._state is _State.LIVE and waiting >= self._most_waiting and not frame.deleted:
            self._state = _State.SKIMMING
        if self._is_skimming():
            self._skim(frame)
        if self._state is not _State.LIVE:
            return False
        self._move_cursor(frame)
        skimmed, self._skimmed = self._skimmed, None
        # Any other whole frame follows a gap, and is compared with the pairs of the mirror.
        if skimmed is not None and (not frame.whole or frame.whole == v1.WHOLE_REASON_HANDED_OVER):
            skimmed.events.extend(frame.events)
            del frame.events[:]
            frame.events.extend(skimmed.events)
        return True

    def next_action(self, waiting: int, updating: bool) -> Action | None:
        """Returns what to send now. `updating` says that an update has yet to be answered."""
        if self._state is _State.LIVE and self._must_update and not updating:
            self._must_update = False
            return "update"
        if self._state is _State.SKIMMING and not waiting:
            self._state = _State.LEAVING
            return "unsubscribe"
        if self._state is _State.SUSPENDED and not waiting:
            self._state = _State.RESUMING
            return "resume"
        if self._state is _State.SUSPENDED and self._must_unsubscribe:
            self._must_unsubscribe = False
            return "unsubscribe"
        return None

    def reconnect(self) -> bool:
        """Returns whether a new stream should watch it."""
        if self._state is _State.LEAVING:
            self._state = _State.RESUMING
        return self._state is not _State.SUSPENDED

    def note_watched(self) -> None:
        self.served = self._cursor_options
        self._must_update = self.served is not self.options
        if self._state is _State.RESUMING:
            self._state = _State.LIVE

    def note_updated(self, options: v1.WatchWorldsRequest) -> None:
        self.options = self.served = options
        self._must_update = False
        # The daemon takes the update of a suspended subscription for a new one.
        self._must_unsubscribe = self._state is _State.SUSPENDED

    def note_unsubscribed(self) -> None:
        if self._state is _State.LEAVING:
            self._state = _State.SUSPENDED

    def _is_skimming(self) -> bool:
        return self._state in (_State.SKIMMING, _State.LEAVING)

    def _skim(self, frame: v1.Frame) -> None:
        skimmed = v1.Frame() if self._skimmed is None else self._skimmed
        if frame.whole or not frame.paused or len(skimmed.events) >= _MOST_SKIMMED_EVENTS:
            self._state, self._must_unsubscribe = _State.SUSPENDED, True
            return
        skimmed.events.extend(frame.events)
        self._skimmed = skimmed
        self._move_cursor(frame)

    def _move_cursor(self, frame: v1.Frame) -> None:
        self._cursors = [v1.Cursor(world=frame.world, epoch=frame.epoch, sequence=frame.sequence)]
        self._cursor_options = self.served
