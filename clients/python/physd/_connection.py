"""The channel to a daemon or a fleet's proxy, and the headers of each call."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from physd._channel import Channel
from physd._errors import InvalidArgumentError, from_grpc

FilePath = str | os.PathLike[str]
Response = TypeVar("Response", bound=Message)


def shard_of(name: str) -> int | None:
    """Returns 2 for "2/match", and None for "match"."""
    match = re.match(r"([0-9]{1,10})/", name)
    return int(match[1]) if match else None


def tls_credentials(
    ca: FilePath | None, cert: FilePath | None, key: FilePath | None
) -> grpc.ChannelCredentials:
    if (cert is None) != (key is None):
        raise InvalidArgumentError("cert and key must be given together")
    return grpc.ssl_channel_credentials(
        *(None if path is None else Path(path).read_bytes() for path in (ca, key, cert))
    )


class Connection:
    def __init__(
        self,
        server: str,
        token: str | None,
        credentials: grpc.ChannelCredentials | None,
        timeout: float | None,
    ) -> None:
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidArgumentError("token: must be printable ASCII")
        self.server = server
        self.timeout = timeout
        self.channel = Channel(server, credentials)
        self._authorization = [("authorization", f"Bearer {token}")] if token else []

    def metadata(self, shard: int | None) -> list[tuple[str, str]]:
        return self._authorization + ([] if shard is None else [("physd-shard", str(shard))])

    def call(
        self,
        response: type[Response],
        request: Message,
        shard: int | None,
        timeout: float | None = None,
    ) -> Response:
        """Makes the unary call that returns a `response`."""
        try:
            result: Response = self._start(response, request, shard, timeout)
        except grpc.RpcError as failure:
            raise from_grpc(failure, self.server) from None
        return result

    def pages(
        self, response: type[Response], request: Any, shard: int | None
    ) -> Iterator[Response]:
        """Makes a list's call for each of its pages."""
        while True:
            page: Any = self.call(response, request, shard)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def download(
        self, response: type[Response], request: Message, shard: int | None
    ) -> Iterator[Response]:
        """Makes the call that returns a finite stream of `response`."""
        try:
            yield from self._start(response, request, shard, None)
        except grpc.RpcError as failure:
            raise from_grpc(failure, self.server) from None

    def _start(
        self, response: type[Message], request: Message, shard: int | None, timeout: float | None
    ) -> Any:
        method = getattr(self.channel.stub(), response.__name__.removesuffix("Response"))
        return method(request, metadata=self.metadata(shard), timeout=timeout or self.timeout)
