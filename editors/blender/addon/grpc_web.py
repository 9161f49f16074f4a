"""Calls to a daemon's web port. They block, so Blender's main thread never makes one."""

import http.client
import ipaddress
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from .protobuf import Json, Message, encode, physd_schema

NOT_FOUND, PERMISSION_DENIED, RESOURCE_EXHAUSTED = 5, 7, 8
ABORTED, UNIMPLEMENTED, UNAVAILABLE, UNAUTHENTICATED = 10, 12, 14, 16

_FRAME_HEADER = struct.Struct(">BI")
_TRAILER_FLAG = 0x80


class CallError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Endpoint:
    """Raises ValueError for an address or a token that cannot be used."""

    address: str
    token: str = field(repr=False)

    def __post_init__(self) -> None:
        try:
            valid = self.url.scheme in ("http", "https") and bool(self.url.hostname)
            valid = valid and self.url.port != 0 and " " not in self.address
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(f'"{self.address}" is not an address such as http://127.0.0.1:8080.')
        if not (self.token.isascii() and self.token.isprintable()):
            raise ValueError("The token may hold only printable ASCII characters.")

    @property
    def url(self) -> SplitResult:
        return urlsplit(self.address if "://" in self.address else "http://" + self.address)

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.url.hostname or "").is_loopback
        except ValueError:
            return self.url.hostname == "localhost"


class Channel:
    """One connection, for one thread. A call fails after `timeout` seconds of silence."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        secure = endpoint.url.scheme == "https"
        connection = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        self._connection = connection(endpoint.url.netloc, timeout=timeout)

    def close(self) -> None:
        self._connection.close()

    def call(self, method: str, request: Json) -> Message:
        (response,) = self.stream(method, request)
        return response

    def stream(self, method: str, request: Json) -> Iterator[Message]:
        schema = physd_schema()
        data = encode(schema, f".physd.v1.{method}Request", request)
        try:
            for payload in _payloads(self._post(method, data)):
                yield Message(schema, f".physd.v1.{method}Response", payload)
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise CallError(UNAVAILABLE, _describe(error)) from error

    def _post(self, method: str, data: bytes) -> http.client.HTTPResponse:
        headers = {"content-type": "application/grpc-web+proto"}
        if self._endpoint.token:
            headers["authorization"] = f"Bearer {self._endpoint.token}"
        path = f"{self._endpoint.url.path.rstrip('/')}/physd.v1.WorldService/{method}"
        self._connection.request("POST", path, _FRAME_HEADER.pack(0, len(data)) + data, headers)
        response = self._connection.getresponse()
        if not response.getheader("content-type", "").startswith("application/grpc-web"):
            raise ConnectionError(f"it answers with HTTP status {response.status}")
        return response


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, http.client.IncompleteRead):
        return "the connection was closed"
    return "that is not a web port"


def _read(response: http.client.HTTPResponse, size: int) -> bytes:
    data = response.read(size)
    if len(data) < size:
        raise http.client.IncompleteRead(data)
    return data


def _payloads(response: http.client.HTTPResponse) -> Iterator[bytes]:
    """Yields each message of a response, and raises CallError if the trailer holds a failure."""
    while True:
        flags, size = _FRAME_HEADER.unpack(_read(response, _FRAME_HEADER.size))
        payload = _read(response, size)
        if flags & _TRAILER_FLAG:
            break
        yield payload
    # The connection can take another call only once the body has been read to its end.
    response.read()
    trailers = dict(line.split(":", 1) for line in payload.decode().splitlines())
    if code := int(trailers["grpc-status"]):
        raise CallError(code, unquote(trailers.get("grpc-message", "")).strip())
