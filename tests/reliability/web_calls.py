"""gRPC-Web by hand, so that a test can get it wrong on purpose."""

import struct
from typing import NamedTuple
from urllib.parse import unquote

PATH = "/physd.v1.WorldService/"
BINARY = {"Content-Type": "application/grpc-web+proto"}


class Outcome(NamedTuple):
    messages: list
    code: int
    text: str


def framed(request):
    return struct.pack(">BI", 0, request.ByteSize()) + request.SerializeToString()


def outcome_of(body):
    messages = []
    while body[0] == 0:
        end = 5 + int.from_bytes(body[1:5])
        messages.append(body[5:end])
        body = body[end:]
    trailers = dict(line.split(":", 1) for line in body[5:].decode().splitlines())
    return Outcome(messages, int(trailers["grpc-status"]), unquote(trailers["grpc-message"]))


def web_call(daemon, method, request, headers=None, tls=None):
    body = request if isinstance(request, bytes) else framed(request)
    status, _, body = daemon.fetch(PATH + method, body, BINARY | (headers or {}), tls=tls)
    assert status == 200, body
    return outcome_of(body)
