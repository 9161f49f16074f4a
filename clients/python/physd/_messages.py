"""Builds messages from dicts in the form of scene files."""

import base64
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from google.protobuf import json_format
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from physd._errors import invalid_field

Fields = Mapping[str, Any]
M = TypeVar("M", bound=Message)

_AXES = {"physd.v1.Vector3": "xyz", "physd.v1.Quaternion": "xyzw"}


def build(kind: type[M], value: M | Fields, path: str) -> M:
    """Returns `value` as a message. An error's text starts with `path`."""
    if isinstance(value, kind):
        return value
    if not isinstance(value, Mapping):
        found = type(value).__name__
        raise invalid_field(path, f"must be a dict or a {kind.__name__}, not {found}")
    try:
        return json_format.ParseDict(_to_json(value, kind.DESCRIPTOR, path), kind())
    except (json_format.ParseError, TypeError, ValueError, OverflowError) as error:
        raise invalid_field(path, str(error)) from None


def build_all(kind: type[M], values: Iterable[M | Fields], path: str) -> list[M]:
    return [build(kind, value, f"{path}[{i}]") for i, value in enumerate(values)]


def detach(part: M) -> M:
    """Returns a copy to keep, since a part of a message keeps all of that message alive."""
    copy = type(part)()
    copy.CopyFrom(part)
    return copy


def _to_json(value: Any, descriptor: Any, path: str) -> Any:
    """Rewrites what Python has and JSON lacks. `descriptor` is None for a scalar field."""
    if isinstance(value, np.ndarray) and value.ndim > 1 and descriptor is None:
        value = value.ravel()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Message):
        return json_format.MessageToDict(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, str) and _is_mask(descriptor):
        return _mask_to_json(value.split(","))
    if isinstance(value, list | tuple):
        return _list_to_json(value, descriptor, path)
    if isinstance(value, Mapping) and descriptor is not None:
        return _mapping_to_json(value, descriptor, path)
    return value


def _is_mask(descriptor: Any) -> bool:
    return descriptor is not None and descriptor.full_name == FieldMask.DESCRIPTOR.full_name


def _mask_to_json(paths: Iterable[str]) -> str:
    """Scene files spell a mask's paths either way, where protobuf's JSON needs camel case."""
    joined = ",".join(filter(None, map(str.strip, paths)))
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), joined)


def _list_to_json(items: list[Any] | tuple[Any, ...], descriptor: Any, path: str) -> Any:
    if descriptor is None:
        return list(items)
    axes = _AXES.get(descriptor.full_name)
    if axes is None or not items or not np.isscalar(items[0]):
        return [_to_json(item, descriptor, f"{path}[{i}]") for i, item in enumerate(items)]
    if len(items) != len(axes):
        raise invalid_field(path, f"must have {len(axes)} numbers, but has {len(items)}")
    return dict(zip(axes, items))


def _mapping_to_json(fields: Fields, descriptor: Any, path: str) -> Any:
    if _is_mask(descriptor):
        return _mask_to_json(FieldMask(**fields).paths)
    if descriptor.GetOptions().map_entry:
        inner = descriptor.fields_by_name["value"].message_type
        return {key: _to_json(item, inner, f"{path}[{key!r}]") for key, item in fields.items()}
    result = {}
    for name, item in fields.items():
        field = descriptor.fields_by_name.get(name) or descriptor.fields_by_camelcase_name.get(name)
        if field is None:
            raise invalid_field(f"{path}.{name}", f"{descriptor.name} has no such field")
        result[name] = _to_json(item, field.message_type, f"{path}.{name}")
    return result
