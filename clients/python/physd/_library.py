"""The shared library of the embedded engine. physd/embedded.h describes its functions."""

import ctypes
import os
import sys
import weakref
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from physd import v1
from physd._endpoint import FilePath
from physd._errors import FailedPreconditionError, from_status, invalid_field
from physd._poses import PackedPoses

_FILE_NAME = "libphysd.dll" if sys.platform == "win32" else "libphysd.so"


class _Poses(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_size_t),
        ("ids", ctypes.c_void_p),
        ("positions", ctypes.c_void_p),
        ("rotations", ctypes.c_void_p),
        ("linear_velocities", ctypes.c_void_p),
        ("angular_velocities", ctypes.c_void_p),
    )


_POINTER, _BYTES, _SIZE = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
# The type of each function's result, and those of its arguments.
_FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "physd_open": (_POINTER, []),
    "physd_close": (None, [_POINTER]),
    "physd_call": (ctypes.c_int, [_POINTER, _BYTES, _BYTES, _SIZE]),
    "physd_response": (_POINTER, [_POINTER]),
    "physd_response_size": (_SIZE, [_POINTER]),
    "physd_read_poses": (ctypes.c_int, [_POINTER, _BYTES, ctypes.POINTER(_Poses)]),
}


class NativeEngine:
    """One thread at a time may use it. Other threads run while it computes."""

    def __init__(self, library: FilePath | None) -> None:
        self._library = _load(_locate(library))
        self._handle = self._library.physd_open()
        self.close = weakref.finalize(self, self._library.physd_close, self._handle)
        # A daemon thread may still be in a call when the program exits.
        cast(Any, self.close).atexit = False

    def call(self, method: str, request: bytes) -> bytes:
        self._check(self._library.physd_call(self._handle, method.encode(), request, len(request)))
        return self._response()

    def read_poses(self, world: str) -> PackedPoses:
        if "\0" in world:
            raise invalid_field("world", "must have no null character")
        poses = _Poses()
        self._check(self._library.physd_read_poses(self._handle, world.encode(), poses))
        return PackedPoses(
            _copy(poses.ids, np.int64, poses.count),
            _copy(poses.positions, np.float64, poses.count, 3),
            _copy(poses.rotations, np.float32, poses.count, 4),
            _copy(poses.linear_velocities, np.float32, poses.count, 3),
            _copy(poses.angular_velocities, np.float32, poses.count, 3),
        )

    def _response(self) -> bytes:
        size = self._library.physd_response_size(self._handle)
        return ctypes.string_at(self._library.physd_response(self._handle), size)

    def _check(self, code: int) -> None:
        if code:
            reply = v1.Reply.FromString(self._response())
            raise from_status(code, reply.message, reply.error)


def _locate(library: FilePath | None) -> str:
    """Returns a path, or a bare name for the system to look for."""
    if named := library or os.environ.get("PHYSD_LIBRARY"):
        return os.path.abspath(named)
    beside = Path(__file__).with_name(_FILE_NAME)
    return str(beside) if beside.exists() else _FILE_NAME


def _load(path: str) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(path)
        for name, types in _FUNCTIONS.items():
            function = getattr(library, name)
            function.restype, function.argtypes = types
    except (OSError, AttributeError) as error:
        raise FailedPreconditionError(
            f"cannot load the embedded engine: {error}. Build it with scripts/build-embedded, "
            f"and set PHYSD_LIBRARY to the path of build/lib/{_FILE_NAME}"
        ) from None
    return library


def _copy(address: int, kind: type[np.generic], *shape: int) -> NDArray[Any]:
    """The engine's own array lasts only until the next call."""
    array = np.empty(shape, kind)
    if array.size:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array
