"""A client for the physd rigid-body physics daemon. `physd.v1` has the API's messages."""

from physd import aio, packed, v1
from physd._blocking import Client, Mirror, Session, Stepper, World
from physd._errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
)
from physd._files import ImportedScene
from physd._fleet import WorldList
from physd._poses import PackedPoses, Poses, decode_poses
from physd._requests import ApplyOptions, WatchOptions, WorldOptions
from physd._stepper import WorldStates

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "ApplyOptions",
    "CancelledError",
    "Client",
    "DeadlineExceededError",
    "Error",
    "FailedPreconditionError",
    "ImportedScene",
    "InvalidArgumentError",
    "Mirror",
    "NotFoundError",
    "OutOfRangeError",
    "PackedPoses",
    "PermissionDeniedError",
    "Poses",
    "ResourceExhaustedError",
    "Session",
    "Stepper",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "WatchOptions",
    "World",
    "WorldList",
    "WorldOptions",
    "WorldStates",
    "aio",
    "decode_poses",
    "packed",
    "v1",
]
