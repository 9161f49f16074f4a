"""Keeps starts and ends paired where the daemon sends no events."""

from collections.abc import Iterable

from physd import v1
from physd._messages import detach

# Both bodies and both colliders.
Pair = tuple[int, int, int, int]


def _pair(touch: v1.Contact | v1.CollisionEnded) -> Pair:
    return touch.body_a, touch.body_b, touch.collider_a, touch.collider_b


def _add_end(frame: v1.Frame, start: v1.Contact, reason: v1.EndReason) -> None:
    end = v1.CollisionEnded(
        body_a=start.body_a,
        body_b=start.body_b,
        collider_a=start.collider_a,
        collider_b=start.collider_b,
        sensor=start.sensor,
        reason=reason,
    )
    frame.events.add(tick=frame.tick, collision_ended=end, synthetic=True)


class CollisionTracker:
    def __init__(self, started: Iterable[v1.Contact]) -> None:
        self.touching = {_pair(contact): detach(contact) for contact in started}

    def reconcile(self, frame: v1.Frame, options: v1.WatchWorldsRequest) -> None:
        """Takes each frame in order, and adds the missing events to a whole or last one."""
        wanted = not options.HasField("events") or v1.EVENT_KIND_COLLISION in options.events.kinds
        if wanted and frame.whole and frame.whole != v1.WHOLE_REASON_HANDED_OVER:
            self._add_missed_events(frame)
        for event in frame.events:
            if event.HasField("collision_started"):
                self.touching[_pair(event.collision_started)] = detach(event.collision_started)
            elif event.HasField("collision_ended"):
                self.touching.pop(_pair(event.collision_ended), None)
        if frame.whole == v1.WHOLE_REASON_HANDED_OVER:
            # A saved cursor has only the ids of its pairs.
            self.touching = {_pair(contact): detach(contact) for contact in frame.contacts}
        if wanted and frame.deleted:
            for _, start in sorted(self.touching.items()):
                _add_end(frame, start, v1.END_REASON_REMOVED)
        if frame.deleted or not wanted:
            self.touching.clear()

    def saved(self) -> list[v1.Contact]:
        """Returns the pairs as a `SavedCursor` has them."""
        return [
            v1.Contact(body_a=a, body_b=b, collider_a=of_a, collider_b=of_b, sensor=start.sensor)
            for (a, b, of_a, of_b), start in self.touching.items()
        ]

    def _add_missed_events(self, frame: v1.Frame) -> None:
        colliders = {collider.id for collider in frame.colliders}
        for pair in sorted(self.touching.keys() - map(_pair, frame.contacts)):
            start = self.touching[pair]
            both_exist = {start.collider_a, start.collider_b} <= colliders
            _add_end(frame, start, v1.END_REASON_SEPARATED if both_exist else v1.END_REASON_REMOVED)
        for contact in frame.contacts:
            if _pair(contact) not in self.touching:
                frame.events.add(tick=frame.tick, collision_started=contact, synthetic=True)
