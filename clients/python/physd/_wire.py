"""Protobuf's packed arrays, to and from NumPy with no Python object for each number.

The format is at https://protobuf.dev/programming-guides/encoding/.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

_VARINT, _FIXED_64, _DELIMITED = 0, 1, 2


def delimited(number: int, data: bytes) -> bytes:
    """Returns a field of bytes, a message or a packed array. Joining fields merges them."""
    return _write_varint(number << 3 | _DELIMITED) + _write_varint(len(data)) + data


def split(message: bytes) -> defaultdict[int, bytes]:
    """Returns the delimited fields by number, of a message that protobuf has just written."""
    fields: defaultdict[int, bytes] = defaultdict(bytes)
    at = 0
    while at < len(message):
        key, at = _read_varint(message, at)
        if key & 7 == _DELIMITED:
            size, at = _read_varint(message, at)
            fields[key >> 3] += message[at : at + size]
            at += size
        elif key & 7 == _VARINT:
            at = _read_varint(message, at)[1]
        else:
            at += 8 if key & 7 == _FIXED_64 else 4
    return fields


def varints(data: bytes) -> NDArray[np.uint64]:
    """Each has seven bits to a byte, the lowest first, and only its last byte is below 128."""
    octets = np.frombuffer(data, np.uint8).astype(np.uint64)
    if data.isascii():
        return octets
    ends = np.flatnonzero(octets < 128) + 1
    starts = np.concatenate(([0], ends[:-1]))
    places = np.arange(len(octets)) - starts.repeat(ends - starts)
    numbers: NDArray[np.uint64] = np.add.reduceat(
        (octets & np.uint64(127)) << (7 * places).astype(np.uint64), starts
    )
    return numbers


def signed_varints(data: bytes) -> NDArray[np.int64]:
    """Undoes the zigzag encoding, in which 0, 1, 2 and 3 stand for 0, -1, 1 and -2."""
    zigzag, one = varints(data), np.uint64(1)
    return (zigzag >> one).view(np.int64) ^ -(zigzag & one).view(np.int64)


def _write_varint(value: int) -> bytes:
    octets = bytearray()
    while value >= 128:
        octets.append(value & 127 | 128)
        value >>= 7
    octets.append(value)
    return bytes(octets)


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] >= 128:
        value |= (data[at] & 127) << shift
        shift += 7
        at += 1
    return value | data[at] << shift, at + 1
