"""Protobuf's wire format, driven by the descriptors that protoc put into the add-on's zip.

Blender bundles no Protobuf library. A message is written from a dict with the protos' field
names, and with enums by name, so the same dict also makes a JSON scene file.
"""

import struct
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Json = dict[str, Any]

# The numbers of FieldDescriptorProto.Type and Label, and of the wire types.
DOUBLE, FLOAT, UINT64, INT32, BOOL, STRING, MESSAGE, BYTES = 1, 2, 4, 5, 8, 9, 11, 12
UINT32, ENUM = 13, 14
REPEATED = 3
VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5

_FORMATS = {DOUBLE: "<d", FLOAT: "<f"}
_WIRE_TYPES = (
    {DOUBLE: FIXED64, FLOAT: FIXED32}
    | dict.fromkeys((UINT64, INT32, BOOL, UINT32, ENUM), VARINT)
    | dict.fromkeys((STRING, MESSAGE, BYTES), DELIMITED)
)


class Field(NamedTuple):
    number: int
    type: int
    repeated: bool = False
    type_name: str = ""


class Schema(NamedTuple):
    """Messages and enums by full name, such as ".physd.v1.Body"."""

    messages: dict[str, dict[str, Field]]
    enums: dict[str, dict[str, int]]


def _varint(value: int) -> bytes:
    value &= 2**64 - 1
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    out.append(value)
    return bytes(out)


def _packed_varints(values: Any) -> bytes:
    """Encodes all the values at once, since a mesh may have millions of indices."""
    numbers = np.asarray(values).astype(np.uint64)
    width = len(_varint(int(numbers.max(initial=0))))
    rest = numbers[:, None] >> np.arange(0, 7 * width, 7, dtype=np.uint64)
    groups = (rest & 127).astype(np.uint8)
    groups[rest > 127] |= 128
    used = rest > 0
    used[:, 0] = True
    return bytes(groups[used].tobytes())


def _delimited(number: int, data: bytes) -> bytes:
    return _varint(number << 3 | DELIMITED) + _varint(len(data)) + data


def _encode_value(schema: Schema, field: Field, value: Any) -> bytes:
    if field.type == MESSAGE:
        return _delimited(field.number, encode(schema, field.type_name, value))
    if field.type in (STRING, BYTES):
        return _delimited(field.number, value.encode() if field.type == STRING else value)
    tag = _varint(field.number << 3 | _WIRE_TYPES[field.type])
    if field.type in _FORMATS:
        return tag + struct.pack(_FORMATS[field.type], value)
    return tag + _varint(schema.enums[field.type_name][value] if field.type == ENUM else value)


def _encode_list(schema: Schema, field: Field, values: Any) -> bytes:
    if field.type in _FORMATS:
        return _delimited(field.number, np.asarray(values, _FORMATS[field.type]).tobytes())
    if field.type in (UINT32, UINT64):
        return _delimited(field.number, _packed_varints(values))
    return b"".join(_encode_value(schema, field, value) for value in values)


def encode(schema: Schema, type_name: str, message: Mapping[str, Any]) -> bytes:
    """Raises KeyError for a field or an enum value that the protos do not have."""
    fields = schema.messages[type_name]
    return b"".join(
        (_encode_list if fields[name].repeated else _encode_value)(schema, fields[name], value)
        for name, value in message.items()
    )


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] > 127:
        value |= (data[at] & 127) << shift
        shift += 7
        at += 1
    return value | data[at] << shift, at + 1


def _unpack_varints(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = _read_varint(data, at)
        yield value


def _split(data: bytes) -> dict[int, list[Any]]:
    """Returns the values of each field number, as integers or as bytes."""
    entries: dict[int, list[Any]] = {}
    at = 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        value: int | bytes
        if tag & 7 == VARINT:
            value, at = _read_varint(data, at)
        else:
            fixed = {FIXED64: 8, FIXED32: 4}.get(tag & 7)
            size, at = (fixed, at) if fixed else _read_varint(data, at)
            value, at = data[at : at + size], at + size
        entries.setdefault(tag >> 3, []).append(value)
    return entries


class Message:
    """A received message. A field is decoded when it is read, so unread shapes cost nothing."""

    def __init__(self, schema: Schema, type_name: str, data: bytes) -> None:
        self._schema = schema
        self._fields = schema.messages[type_name]
        self._entries = _split(data)

    def __contains__(self, name: str) -> bool:
        return self._fields[name].number in self._entries

    def __getitem__(self, name: str) -> Any:
        """Returns the field's default if it is absent, and an enum as its number."""
        field = self._fields[name]
        entries = self._entries.get(field.number, [])
        if _WIRE_TYPES[field.type] == DELIMITED:
            if field.repeated:
                return [self._from_bytes(field, entry) for entry in entries]
            return self._from_bytes(field, entries[-1] if entries else b"")
        numbers = self._numbers(field, entries)
        return numbers if field.repeated else (numbers[-1] if numbers else 0)

    def _from_bytes(self, field: Field, data: bytes) -> Any:
        if field.type == MESSAGE:
            return Message(self._schema, field.type_name, data)
        return data.decode() if field.type == STRING else data

    @staticmethod
    def _numbers(field: Field, entries: list[Any]) -> list[Any]:
        if field.type in _FORMATS:
            return list(np.frombuffer(b"".join(entries), _FORMATS[field.type]).tolist())
        numbers: list[int] = []
        for entry in entries:
            numbers += [entry] if isinstance(entry, int) else _unpack_varints(entry)
        return [n - 2**64 if field.type == INT32 and n >= 2**63 else n for n in numbers]


# The part of descriptor.proto that is needed to read the descriptors themselves.
_NAME = Field(1, STRING)
_DESCRIPTORS = Schema(
    {
        "Set": {"files": Field(1, MESSAGE, True, "File")},
        "File": {
            "name": Field(2, STRING),
            "messages": Field(4, MESSAGE, True, "Message"),
            "enums": Field(5, MESSAGE, True, "Enum"),
        },
        "Message": {
            "name": _NAME,
            "fields": Field(2, MESSAGE, True, "Field"),
            "messages": Field(3, MESSAGE, True, "Message"),
            "enums": Field(4, MESSAGE, True, "Enum"),
        },
        "Field": {
            "name": _NAME,
            "number": Field(3, INT32),
            "label": Field(4, ENUM),
            "type": Field(5, ENUM),
            "type_name": Field(6, STRING),
        },
        "Enum": {"name": _NAME, "values": Field(2, MESSAGE, True, "Value")},
        "Value": {"name": _NAME, "number": Field(2, INT32)},
    },
    {},
)


def _add_types(schema: Schema, scope: Message, scope_name: str) -> None:
    for enum in scope["enums"]:
        values = {value["name"]: value["number"] for value in enum["values"]}
        schema.enums[f"{scope_name}.{enum['name']}"] = values
    for message in scope["messages"]:
        name = f"{scope_name}.{message['name']}"
        schema.messages[name] = {
            f["name"]: Field(f["number"], f["type"], f["label"] == REPEATED, f["type_name"])
            for f in message["fields"]
        }
        _add_types(schema, message, name)


@cache
def physd_schema() -> Schema:
    schema = Schema({}, {})
    data = Path(__file__).with_name("schema.binpb").read_bytes()
    for file in Message(_DESCRIPTORS, "Set", data)["files"]:
        _add_types(schema, file, "." + file["name"])
    return schema
