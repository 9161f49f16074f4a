"""An exception for each status that a call can fail with."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from physd import v1


class Error(Exception):
    """A call failed. Its text is the daemon's, and starts with the field at fault."""

    code: grpc.StatusCode = grpc.StatusCode.UNKNOWN

    def __init__(
        self, message: str, reason: str = "", metadata: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.metadata = dict(metadata or {})
        """What goes with the reason, as `ErrorInfo` lists it."""
        self._reason = reason

    @property
    def reason(self) -> str:
        """The cause, for a program: such as "FENCED", or else the name of the code."""
        return self._reason or self.code.name

    @property
    def field(self) -> str:
        """The path of the field at fault, or empty."""
        return self.metadata.get("field", "")

    def prefixed(self, text: str) -> "Error":
        """Returns a copy whose message starts with `text`."""
        error = type(self)(f"{text}: {self.message}", self._reason, self.metadata)
        error.code = self.code
        return error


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
    """The world has another epoch, or another owner."""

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


class UnimplementedError(Error):
    """There is no such call or option here, as for one that an embedded engine lacks."""

    code = grpc.StatusCode.UNIMPLEMENTED


class UnavailableError(Error):
    """The daemon cannot be reached. A write may or may not have been made."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error):
    """No answer came in time. A write may or may not have been made."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class CancelledError(Error):
    """Its session or client was closed. A write may or may not have been made."""

    code = grpc.StatusCode.CANCELLED


def invalid_field(path: str, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{path}: {problem}", metadata={"field": path})


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}
_CODES = {code.value[0]: code for code in grpc.StatusCode}


def from_status(number: int, message: str, info: v1.ErrorInfo) -> Error:
    """Returns the error for a status that came in a message, such as a `Reply`."""
    code = _CODES.get(number, grpc.StatusCode.UNKNOWN)
    error = _BY_CODE.get(code, Error)(message or code.name, info.reason, info.metadata)
    error.code = code
    return error


def from_grpc(failure: grpc.RpcError, server: str) -> Error:
    text = failure.details() or failure.code().name
    if failure.code() == grpc.StatusCode.UNAVAILABLE:
        text = f"{server}: {text}"
    return from_status(failure.code().value[0], text, _info_in(failure.trailing_metadata() or ()))


def _info_in(trailers: Iterable[tuple[str, Any]]) -> v1.ErrorInfo:
    with contextlib.suppress(DecodeError):
        for key, value in trailers:
            if key != "grpc-status-details-bin":
                continue
            for detail in v1.ErrorStatus.FromString(value).details:
                if detail.type_url.endswith("/google.rpc.ErrorInfo"):
                    return v1.ErrorInfo.FromString(detail.value)
    return v1.ErrorInfo()
