"""Finds a fleet's shards, and places, finds and lists worlds among them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from physd import v1
from physd._calls import Caller, Operation
from physd._endpoint import shard_of
from physd._errors import (
    AlreadyExistsError,
    CancelledError,
    DeadlineExceededError,
    Error,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnavailableError,
)

_DOWN = (UnavailableError, DeadlineExceededError)
_PROBE_SECONDS = 5.0
_MOST_SHARDS = 1024
# Loads closer than this count as equal.
_LOAD_STEP = 0.05


@dataclass(frozen=True)
class WorldList:
    """The worlds of every shard that answered, by shard and then by name."""

    worlds: list[v1.World]
    unreachable_shards: list[int]


@dataclass
class Fleet:
    """The daemons as they were a moment ago. A lone daemon is a fleet of one."""

    live: list[v1.Daemon] = field(default_factory=list)
    unreachable: list[int] = field(default_factory=list)


def discover(caller: Caller) -> Operation[Fleet]:
    fleet = Fleet()
    for shard in range(_MOST_SHARDS):
        try:
            daemon = yield from _get_daemon(caller, shard)
        except NotFoundError:
            break
        except _DOWN:
            # With no header any live daemon answers. If none does, this raises.
            daemon = yield from _get_daemon(caller, None)
            if daemon.HasField("shard"):
                fleet.unreachable.append(shard)
                continue
        if _shard(daemon) != shard:
            return Fleet([daemon])
        fleet.live.append(daemon)
    if not fleet.live:
        raise UnavailableError(f"{caller.endpoint.server}: no shard answers")
    return fleet


def create(caller: Caller, request: v1.CreateWorldRequest) -> Operation[v1.CreateWorldResponse]:
    """Creates a world where its name says or, for a bare name, where there is most room."""
    name = request.name
    refusals = []
    for full_name in (yield from _candidate_names(caller, name)):
        request.name = full_name
        try:
            return (yield from caller.call(v1.CreateWorldResponse, request, shard_of(full_name)))
        except ResourceExhaustedError as error:
            # After any other failure the world may exist, so it is not tried elsewhere.
            refusals.append(error if full_name == name else error.prefixed(full_name))
    last = refusals[-1]
    raise ResourceExhaustedError("; ".join(map(str, refusals)), last.reason, last.metadata)


def find(caller: Caller, name: str) -> Operation[str]:
    """Returns a world's name with its shard."""
    if shard_of(name) is not None:
        return name
    fleet = yield from discover(caller)
    if len(fleet.live) == 1 and not fleet.unreachable:
        return _full_name(fleet.live[0], name)
    if found := (yield from _search(caller, fleet, name)):
        return found
    if fleet.unreachable:
        raise UnavailableError(f"no live shard has {name!r}, and {fleet.unreachable} are down")
    raise NotFoundError(f"no shard has a world named {name!r}", "WORLD_NOT_FOUND")


def list_worlds(caller: Caller, labels: Mapping[str, str]) -> Operation[WorldList]:
    fleet = yield from discover(caller)
    worlds = []
    for daemon in fleet.live:
        try:
            worlds += yield from _worlds_of(caller, _shard(daemon), labels)
        except _DOWN:
            if not daemon.HasField("shard"):
                raise
            fleet.unreachable.append(daemon.shard)
    return WorldList(worlds, sorted(fleet.unreachable))


def explain_refusal(caller: Caller, shard: int | None, cause: Error) -> Operation[Error]:
    """Returns why a stream ended unanswered.

    A proxy that has no such shard says so and then resets the stream, and gRPC keeps only the
    reset. A unary call is told the reason.
    """
    if shard is not None and isinstance(cause, CancelledError):
        try:
            yield from _get_daemon(caller, shard)
        except Error as error:
            return error if isinstance(error, NotFoundError) else cause
    return cause


def _candidate_names(caller: Caller, name: str) -> Operation[list[str]]:
    """Returns the full names to try, the best first."""
    if shard_of(name) is not None:
        return [name]
    fleet = yield from discover(caller)
    if len(fleet.live) == 1:
        return [_full_name(fleet.live[0], name)]
    if found := (yield from _search(caller, fleet, name)):
        raise AlreadyExistsError(f"name: there is already a world named {found!r}")
    willing = [daemon for daemon in fleet.live if not daemon.refusal]
    if not willing:
        raise ResourceExhaustedError("; ".join(f"shard {d.shard}: {d.refusal}" for d in fleet.live))
    willing.sort(key=lambda daemon: (int(daemon.load / _LOAD_STEP + 0.5), daemon.world_count))
    return [_full_name(daemon, name) for daemon in willing]


def _search(caller: Caller, fleet: Fleet, name: str) -> Operation[str | None]:
    for daemon in fleet.live:
        request = v1.GetWorldRequest(name=_full_name(daemon, name))
        try:
            return (yield from caller.call(v1.GetWorldResponse, request, _shard(daemon))).world.name
        except (NotFoundError, PermissionDeniedError):
            # A token may reach the names of only some shards.
            continue
    return None


def _worlds_of(
    caller: Caller, shard: int | None, labels: Mapping[str, str]
) -> Operation[list[v1.World]]:
    request = v1.ListWorldsRequest(labels=labels)
    worlds: list[v1.World] = []
    while True:
        page = yield from caller.call(v1.ListWorldsResponse, request, shard)
        worlds += page.worlds
        if not page.next_page_token:
            return worlds
        request.page_token = page.next_page_token


def _get_daemon(caller: Caller, shard: int | None) -> Operation[v1.Daemon]:
    request = v1.GetDaemonRequest()
    return (yield from caller.call(v1.GetDaemonResponse, request, shard, _PROBE_SECONDS)).daemon


def _shard(daemon: v1.Daemon) -> int | None:
    return daemon.shard if daemon.HasField("shard") else None


def _full_name(daemon: v1.Daemon, name: str) -> str:
    return f"{daemon.shard}/{name}" if daemon.HasField("shard") else name
