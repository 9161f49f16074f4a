"""A world in a daemon, served by threads of its own so that Blender never waits for the network.

Nothing here touches Blender's data. The main thread queues work, and collects what has arrived.
"""

import queue
import re
import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from . import grpc_web
from .daemon import DaemonError, OwnDaemon
from .grpc_web import CallError, Channel, Endpoint
from .protobuf import Json, Message, physd_schema

LEASE_SECONDS = 20
# The daemon's limit, in ticks a second.
MOST_TICK_RATE = 10_000
_RENEW_SECONDS = 2
# A call may have a large mesh to build. A stream has a heartbeat at least every ten seconds.
_CALL_TIMEOUT, _STREAM_TIMEOUT = 120, 25
_KEPT_TOUCHES = 1000
# Each refusal means sending the batch again. Past this many, the whole batch has failed.
_MOST_REFUSALS = 20
_GONE = "Another program deleted or reset the world."
# The daemon's words about a command, as in "commands[3].add_body.mass: must be from 0 to 1e+18".
_AT_FAULT = re.compile(r"commands\[(?P<index>\d+)\](?:\.\w+)?(?P<field>[^ ]*): (?P<text>.*)")

# In physd's axes: x, y and z of the position, and then x, y, z and w of the rotation.
RawPose = tuple[float, ...]


class Edit(NamedTuple):
    """The commands for one body or joint, and the command that takes it out if they are refused."""

    id: int
    commands: list[Json]
    removal: Json | None = None


class Remark(NamedTuple):
    """What the daemon said about an edit."""

    id: int
    text: str
    refused: bool


class Touch(NamedTuple):
    bodies: tuple[int, int]
    started: bool


@dataclass
class News:
    """What has arrived since the main thread last looked."""

    poses: dict[int, RawPose] = field(default_factory=dict)
    steps: list[dict[int, RawPose]] = field(default_factory=list)
    touches: deque[Touch] = field(default_factory=lambda: deque(maxlen=_KEPT_TOUCHES))
    broken_joints: list[int] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    paused: bool | None = None


def _words(fault: re.Match[str]) -> str:
    """Names the field at fault as words, such as "revolute limit max"."""
    field_name = " ".join(re.findall("[a-z]+", fault["field"]))
    return f"{field_name}: {fault['text']}" if field_name else fault["text"]


def _poses(frame: Message) -> dict[int, RawPose]:
    poses = {}
    for body in frame["bodies"]:
        position, rotation = body["position"], body["rotation"]
        poses[body["id"]] = (*(position[k] for k in "xyz"), *(rotation[k] for k in "xyzw"))
    packed = frame["poses"]
    positions, rotations = packed["positions"], packed["rotations"]
    for i, body_id in enumerate(packed["ids"]):
        poses[body_id] = (*positions[3 * i : 3 * i + 3], *rotations[4 * i : 4 * i + 4])
    return poses


def _frames(responses: Iterator[Message]) -> Iterator[Message]:
    parts = []
    for response in responses:
        yield from response["frames"]
        if "frame_part" in response:
            part = response["frame_part"]
            parts.append(part["data"])
            if part["last"]:
                yield Message(physd_schema(), ".physd.v1.Frame", b"".join(parts))
                parts.clear()


class Link:
    """Makes an empty, paused world, and deletes it on `close`. Work is done in order."""

    def __init__(self, daemon: Endpoint | OwnDaemon, name_prefix: str) -> None:
        self.world = name_prefix + secrets.token_hex(4)
        self.endpoint = daemon if isinstance(daemon, Endpoint) else None
        # Set once the link has failed, to words for the user. It does no more work then.
        self.failure = ""
        self._own_daemon = daemon if isinstance(daemon, OwnDaemon) else None
        self._epoch = 0
        self._tick = 0
        self._closed = False
        self._news = News()
        self._lock = threading.Lock()
        self._jobs: queue.Queue[Callable[[], object]] = queue.Queue()
        self._wanted_springs: tuple[list[Json], int] | None = None
        self._spring_removals: list[Json] = []
        self._expiry_batch = 0
        self._overlaps: dict[tuple[int, int], int] = {}
        self._thread = threading.Thread(target=self._work, name="physd calls", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._jobs.unfinished_tasks > 0

    def take_news(self) -> News:
        with self._lock:
            news, self._news = self._news, News()
        return news

    def apply(self, edits: list[Edit]) -> None:
        if edits:
            self._jobs.put(lambda: self._apply(edits))

    def step(self, ticks: int) -> None:
        """Adds an entry to `News.steps`, with the poses that changed."""
        self._jobs.put(lambda: self._step(ticks))

    def watch(self) -> None:
        self._jobs.put(threading.Thread(target=self._watch, name="physd frames", daemon=True).start)

    def set_paused(self, paused: bool) -> None:
        method = "PauseWorld" if paused else "ResumeWorld"
        self._jobs.put(lambda: self._call(method, {"name": self.world}))

    def pull(self, springs: list[Json], ticks: int) -> None:
        """Replaces the joints that drag bodies. The daemon removes them after so many ticks."""
        with self._lock:
            # On a slow network only the newest call matters.
            if self._wanted_springs is None:
                self._jobs.put(self._pull)
            self._wanted_springs = (springs, ticks)

    def close(self) -> None:
        self._closed = True
        self._jobs.put(lambda: None)
        if self._own_daemon:
            self._own_daemon.stop()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    @contextmanager
    def _catching_failure(self) -> Iterator[None]:
        try:
            yield
        except (CallError, DaemonError) as error:
            self.failure = self.failure or self._explain(error)
        except Exception as error:
            self.failure = self.failure or f"The add-on failed: {error!r}"
            raise

    def _explain(self, error: CallError | DaemonError) -> str:
        if isinstance(error, DaemonError):
            return str(error)
        assert self.endpoint is not None
        if error.code == grpc_web.UNAVAILABLE:
            verb = "Lost" if self._epoch else "Cannot reach"
            return f"{verb} the daemon at {self.endpoint.address} ({error})."
        if error.code == grpc_web.UNIMPLEMENTED:
            return f"No daemon is at {self.endpoint.address}. Try it with nothing after the port."
        if error.code in (grpc_web.UNAUTHENTICATED, grpc_web.PERMISSION_DENIED):
            return f"The daemon refused the token in the add-on's preferences ({error})."
        if error.code in (grpc_web.NOT_FOUND, grpc_web.ABORTED):
            return _GONE
        return f"The daemon refused: {error}"

    def _work(self) -> None:
        with self._catching_failure():
            if self._own_daemon:
                self.endpoint = self._own_daemon.wait_until_ready()
            assert self.endpoint is not None
            with closing(Channel(self.endpoint, _CALL_TIMEOUT)) as self._channel:
                self._serve()
        if self._own_daemon:
            self._own_daemon.wait()

    def _serve(self) -> None:
        request = {"name": self.world, "paused": True, "lease_seconds": LEASE_SECONDS}
        self._epoch = self._channel.call("CreateWorld", request)["world"]["epoch"]
        try:
            while not (self._closed or self.failure):
                self._do_next_job()
        finally:
            # If this fails too, the lease ends the world.
            with suppress(CallError):
                self._call("DeleteWorld", {"name": self.world})

    def _do_next_job(self) -> None:
        try:
            job = self._jobs.get(timeout=_RENEW_SECONDS)
        except queue.Empty:
            self._call("RenewLease", {"world": self.world})
        else:
            job()
            self._jobs.task_done()

    def _call(self, method: str, request: Json) -> Message:
        return self._channel.call(method, request | {"epoch": self._epoch})

    def _send(self, commands: list[Json], **options: object) -> Message:
        # A joint may have broken, and a body may have been refused.
        request = {"world": self.world, "commands": commands, "skip_missing": True}
        response = self._call("ApplyCommands", request | options)
        if "tick" not in options or response["late"]:
            self._tick = response["tick"]
        return response

    def _apply(self, edits: list[Edit]) -> None:
        """Sends one batch. What the daemon refuses is taken out, so that the rest still runs."""
        for attempts_left in range(_MOST_REFUSALS, -1, -1):
            owners = [i for i, edit in enumerate(edits) for _ in edit.commands]
            try:
                response = self._send([command for edit in edits for command in edit.commands])
                break
            except CallError as error:
                fault = _AT_FAULT.match(str(error))
                if not fault or not attempts_left:
                    raise
                owner = owners[int(fault["index"])]
                if (edit := edits[owner]).removal is None:
                    raise
                edits[owner] = Edit(edit.id, [edit.removal])
                self._remark(Remark(edit.id, _words(fault), refused=True))
        for warning in filter(None, map(_AT_FAULT.match, response["warnings"])):
            edit = edits[owners[int(warning["index"])]]
            self._remark(Remark(edit.id, _words(warning), refused=False))

    def _remark(self, remark: Remark) -> None:
        with self._lock:
            self._news.remarks.append(remark)

    def _step(self, ticks: int) -> None:
        request = {"name": self.world, "ticks": ticks, "max_response_bytes": 2**31 - 1}
        response = self._call("StepWorld", request)
        if response["too_large"]:
            raise CallError(grpc_web.RESOURCE_EXHAUSTED, "it has no memory for a frame's poses")
        poses = _poses(response["frame"])
        with self._lock:
            self._news.steps.append(poses)

    def _pull(self) -> None:
        with self._lock:
            assert self._wanted_springs is not None
            (springs, ticks), self._wanted_springs = self._wanted_springs, None
        removals = [{"remove_joint": {"id": spring["id"]}} for spring in springs]
        stale = [removal for removal in self._spring_removals if removal not in removals]
        self._spring_removals = removals
        # The removal is queued before the springs are added, so none is ever without one. The
        # last known tick may be long past, and then the answer tells the present one.
        while self._queue_expiry(stale + removals, ticks)["late"]:
            pass
        self._send(stale + removals + [{"add_joint": spring} for spring in springs])

    def _queue_expiry(self, removals: list[Json], ticks: int) -> Message:
        response = self._send(
            removals,
            tick=self._tick + ticks,
            if_late="LATE_POLICY_APPLY_NOW",
            cancel_batches=[self._expiry_batch] if self._expiry_batch else [],
        )
        self._expiry_batch = response["batch_id"]
        return response

    def _watch(self) -> None:
        assert self.endpoint is not None
        request = {
            "worlds": [self.world],
            "share_shapes": True,
            "omit_states": True,
            "events": {"kinds": ["EVENT_KIND_COLLISION", "EVENT_KIND_JOINT_BROKEN"]},
        }
        with self._catching_failure(), closing(Channel(self.endpoint, _STREAM_TIMEOUT)) as channel:
            for frame in _frames(channel.stream("WatchWorlds", request)):
                if self._closed or frame["deleted"] or frame["epoch"] != self._epoch:
                    raise CallError(grpc_web.ABORTED, _GONE)
                self._take_frame(frame)

    def _count_overlap(self, bodies: tuple[int, int], started: bool) -> bool:
        """Returns whether this pair of colliders is the first to meet, or the last to part."""
        count = self._overlaps.pop(bodies, 0) + (1 if started else -1)
        if count > 0:
            self._overlaps[bodies] = count
        return count == (1 if started else 0)

    def _take_frame(self, frame: Message) -> None:
        if frame["whole"]:
            self._overlaps.clear()
        poses, touches, broken = _poses(frame), [], []
        pairs = [(contact, True) for contact in frame["contacts"]]
        for event in frame["events"]:
            if "joint_broken" in event:
                broken.append(event["joint_broken"]["joint"])
            else:
                started = "collision_started" in event
                pairs.append(
                    (event["collision_started" if started else "collision_ended"], started)
                )
        for pair, started in pairs:
            bodies = (pair["body_a"], pair["body_b"])
            if pair["sensor"] and self._count_overlap(bodies, started):
                touches.append(Touch(bodies, started))
        with self._lock:
            self._news.poses |= poses
            self._news.touches += touches
            self._news.broken_joints += broken
            self._news.paused = bool(frame["paused"])
