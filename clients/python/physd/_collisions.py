"""Keeps starts and ends paired where the daemon sends no events."""

from physd import v1
from physd._messages import detach

# Both bodies, both colliders, and whether either is a sensor.
Pair = tuple[int, int, int, int, bool]


def _pair(touch: v1.Contact | v1.CollisionEnded) -> Pair:
    return touch.body_a, touch.body_b, touch.collider_a, touch.collider_b, touch.sensor


def _add_end(frame: v1.Frame, start: v1.Contact, reason: v1.EndReason) -> None:
    end = v1.CollisionEnded(
        body_a=start.body_a,
        body_b=start.body_b,
        collider_a=start.collider_a,
        collider_b=start.collider_b,
        sensor=start.sensor,
        reason=reason,
    )
    frame.events.add(tick=frame.tick, collision_ended=end)


class CollisionTracker:
    def __init__(self) -> None:
        self.touching: dict[Pair, v1.Contact] = {}
        self._epoch = 0

    def reconcile(self, frame: v1.Frame) -> None:
        """Takes each frame in order, and adds the missing events to a whole or last one."""
        if frame.whole:
            self._add_missed_events(frame)
        self._epoch = frame.epoch
        for event in frame.events:
            if event.HasField("collision_started"):
                self.touching[_pair(event.collision_started)] = detach(event.collision_started)
            elif event.HasField("collision_ended"):
                self.touching.pop(_pair(event.collision_ended), None)
        if frame.deleted:
            for _, start in sorted(self.touching.items()):
                _add_end(frame, start, v1.END_REASON_REMOVED)
            self.touching.clear()

    def _add_missed_events(self, frame: v1.Frame) -> None:
        # In another world the same ids may be other things, so no touch goes on.
        same_world = frame.epoch == self._epoch or frame.whole == v1.WHOLE_REASON_RESTORED
        lasting = self.touching.keys() & map(_pair, frame.contacts) if same_world else set()
        colliders = {collider.id for collider in frame.colliders} if same_world else set()
        for pair in sorted(self.touching.keys() - lasting):
            start = self.touching[pair]
            both_exist = {start.collider_a, start.collider_b} <= colliders
            _add_end(frame, start, v1.END_REASON_SEPARATED if both_exist else v1.END_REASON_REMOVED)
        for contact in frame.contacts:
            if _pair(contact) not in lasting:
                frame.events.add(tick=frame.tick, collision_started=contact)
