"""A client for the physd rigid-body physics daemon. `physd.v1` has the API's messages."""

from physd import v1
from physd._client import Client
from physd._errors import (
    AbortedError,
    AlreadyExistsError,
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
)
from physd._files import ImportedScene
from physd._fleet import WorldList
from physd._mirror import Mirror
from physd._poses import Poses, decode_poses
from physd._world import World

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "Client",
    "DeadlineExceededError",
    "Error",
    "FailedPreconditionError",
    "ImportedScene",
    "InvalidArgumentError",
    "Mirror",
    "NotFoundError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "Poses",
    "ResourceExhaustedError",
    "UnauthenticatedError",
    "UnavailableError",
    "World",
    "WorldList",
    "decode_poses",
    "v1",
]
