"""The options of batches, subscriptions and new worlds, and the requests that they make."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from physd import v1
from physd._endpoint import Endpoint
from physd._messages import Fields, build, build_all


class WorldOptions(TypedDict, total=False):
    """See `CreateWorldRequest`."""

    paused: bool
    lease_seconds: float
    pause_on_lapse: bool
    durable: bool
    recover_paused: bool
    owner: str
    labels: Mapping[str, str]


class ApplyOptions(TypedDict, total=False):
    """See `ApplyCommandsRequest`. A batch with no `request_id` is given one."""

    skip_missing: bool
    tick: int
    last_tick: int
    if_late: "v1.LatePolicy | str"
    cancel_batches: Iterable[int]
    cancel_all_batches: bool
    request_id: str
    epoch: int
    player: int


class WatchOptions(TypedDict, total=False):
    """See `WatchWorldsRequest`."""

    include_velocities: bool
    every: int
    interest: v1.Interest | Fields | None
    precision: v1.Precision | Fields | None
    omit_poses: bool
    omit_states: bool
    events: v1.EventFilter | Fields | None
    idle_ticks: bool
    byte_budget: int | None
    queries: list[v1.Query | Fields]
    for_player: v1.ForPlayer | Fields | None


def apply_request(
    endpoint: Endpoint,
    world: str,
    fence: int,
    commands: Iterable[v1.Command | Fields],
    options: ApplyOptions,
) -> v1.ApplyCommandsRequest:
    built = build_all(v1.Command, commands, "commands")
    request = v1.ApplyCommandsRequest(world=world, fence=fence, commands=built, **options)
    request.request_id = request.request_id or endpoint.new_request_id()
    return request


def query_request(world: str, queries: Iterable[v1.Query | Fields]) -> v1.QueryWorldRequest:
    return v1.QueryWorldRequest(world=world, queries=build_all(v1.Query, queries, "queries"))


def watch_request(world: str, options: WatchOptions) -> v1.WatchWorldsRequest:
    return build(v1.WatchWorldsRequest, {**options, "worlds": [world]}, "options")
