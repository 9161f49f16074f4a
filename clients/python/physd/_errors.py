"""An exception for each status that a call can fail with."""

import grpc


class Error(Exception):
    """A call failed. Its text is the daemon's, and starts with the field at fault."""

    code: grpc.StatusCode = grpc.StatusCode.UNKNOWN


class InvalidArgumentError(Error):
    """A value is out of range, a field is unknown, or a file is broken."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(Error):
    """There is no such world, save, body, collider, joint, shape or shard."""

    code = grpc.StatusCode.NOT_FOUND


class AlreadyExistsError(Error):
    """The name or id is taken."""

    code = grpc.StatusCode.ALREADY_EXISTS


class FailedPreconditionError(Error):
    """The state is wrong for the call, as in stepping a running world."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class AbortedError(Error):
    """The world has another epoch."""

    code = grpc.StatusCode.ABORTED


class OutOfRangeError(Error):
    """The tick has been taken, or is outside the history."""

    code = grpc.StatusCode.OUT_OF_RANGE


class ResourceExhaustedError(Error):
    """A limit was reached."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class UnauthenticatedError(Error):
    """The token is missing or wrong."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(Error):
    """The token does not allow it."""

    code = grpc.StatusCode.PERMISSION_DENIED


class UnavailableError(Error):
    """The daemon cannot be reached. A write may or may not have been made."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error):
    """No answer came in time. A write may or may not have been made."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def from_grpc(failure: grpc.RpcError, server: str) -> Error:
    kind = _BY_CODE.get(failure.code(), Error)
    text = failure.details() or failure.code().name
    error = kind(f"{server}: {text}" if kind is UnavailableError else text)
    error.code = failure.code()
    return error
