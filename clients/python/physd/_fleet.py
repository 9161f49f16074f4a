"""Finds a fleet's shards, and places, finds and lists worlds among them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from physd import v1
from physd._connection import Connection, shard_of
from physd._errors import (
    AlreadyExistsError,
    DeadlineExceededError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnavailableError,
)

_DOWN = (UnavailableError, DeadlineExceededError)
_PROBE_SECONDS = 5.0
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


def discover(connection: Connection) -> Fleet:
    fleet = Fleet()
    for shard in itertools.count():
        try:
            daemon = _get_daemon(connection, shard)
        except NotFoundError:
            break
        except _DOWN:
            # With no header any live daemon answers. If none does, this raises.
            daemon = _get_daemon(connection, None)
            if daemon.HasField("shard"):
                fleet.unreachable.append(shard)
                continue
        if _shard(daemon) != shard:
            return Fleet([daemon])
        fleet.live.append(daemon)
    if not fleet.live:
        raise UnavailableError(f"{connection.server}: no shard answers")
    return fleet


def create(connection: Connection, request: v1.CreateWorldRequest) -> v1.CreateWorldResponse:
    """Creates a world where its name says or, for a bare name, where there is most room."""
    name = request.name
    refusals = []
    for full_name in _candidate_names(connection, name):
        request.name = full_name
        try:
            return connection.call(v1.CreateWorldResponse, request, shard_of(full_name))
        except ResourceExhaustedError as error:
            # After any other failure the world may exist, so it is not tried elsewhere.
            refusals.append(str(error) if full_name == name else f"{full_name}: {error}")
    raise ResourceExhaustedError("; ".join(refusals))


def find(connection: Connection, name: str) -> str:
    """Returns a world's name with its shard."""
    if shard_of(name) is not None:
        return name
    fleet = discover(connection)
    if len(fleet.live) == 1 and not fleet.unreachable:
        return _full_name(fleet.live[0], name)
    if found := _search(connection, fleet, name):
        return found
    if fleet.unreachable:
        raise UnavailableError(f"no live shard has {name!r}, and {fleet.unreachable} are down")
    raise NotFoundError(f"no shard has a world named {name!r}")


def list_worlds(connection: Connection) -> WorldList:
    fleet = discover(connection)
    worlds = []
    for daemon in fleet.live:
        try:
            worlds += list(_worlds_of(connection, _shard(daemon)))
        except _DOWN:
            if not daemon.HasField("shard"):
                raise
            fleet.unreachable.append(daemon.shard)
    return WorldList(worlds, sorted(fleet.unreachable))


def _candidate_names(connection: Connection, name: str) -> list[str]:
    """Returns the full names to try, the best first."""
    if shard_of(name) is not None:
        return [name]
    fleet = discover(connection)
    if len(fleet.live) == 1:
        return [_full_name(fleet.live[0], name)]
    if found := _search(connection, fleet, name):
        raise AlreadyExistsError(f"name: there is already a world named {found!r}")
    willing = [daemon for daemon in fleet.live if not daemon.refusal]
    if not willing:
        raise ResourceExhaustedError("; ".join(f"shard {d.shard}: {d.refusal}" for d in fleet.live))
    willing.sort(key=lambda daemon: (int(daemon.load / _LOAD_STEP + 0.5), daemon.world_count))
    return [_full_name(daemon, name) for daemon in willing]


def _search(connection: Connection, fleet: Fleet, name: str) -> str | None:
    for daemon in fleet.live:
        request = v1.GetWorldRequest(name=_full_name(daemon, name))
        try:
            return connection.call(v1.GetWorldResponse, request, _shard(daemon)).world.name
        except (NotFoundError, PermissionDeniedError):
            # A token may reach the names of only some shards.
            continue
    return None


def _worlds_of(connection: Connection, shard: int | None) -> Iterator[v1.World]:
    for page in connection.pages(v1.ListWorldsResponse, v1.ListWorldsRequest(), shard):
        yield from page.worlds


def _get_daemon(connection: Connection, shard: int | None) -> v1.Daemon:
    timeout = min(_PROBE_SECONDS, connection.timeout or _PROBE_SECONDS)
    return connection.call(v1.GetDaemonResponse, v1.GetDaemonRequest(), shard, timeout).daemon


def _shard(daemon: v1.Daemon) -> int | None:
    return daemon.shard if daemon.HasField("shard") else None


def _full_name(daemon: v1.Daemon, name: str) -> str:
    return f"{daemon.shard}/{name}" if daemon.HasField("shard") else name
