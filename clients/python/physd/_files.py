"""Reads what a world can start from: scenes, snapshots, and files of either."""

import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from physd import v1
from physd._calls import Caller, Operation, off_the_loop
from physd._endpoint import FilePath
from physd._errors import InvalidArgumentError, ResourceExhaustedError
from physd._messages import Fields, build

Source = v1.Scene | Fields | bytes | FilePath

_SNAPSHOT_MAGIC = b"physdsnp"
_MAX_UPLOAD_BYTES = 256 << 20


@dataclass(frozen=True)
class ImportedScene:
    """A file's scene, and what was approximated or skipped in it."""

    scene: v1.Scene
    warnings: list[str]


def fill_source(
    caller: Caller, source: Source, request: v1.CreateWorldRequest | v1.RestoreWorldRequest
) -> Operation[list[str]]:
    """Sets the request's scene or snapshot, and returns a file's warnings."""
    if isinstance(source, bytes):
        request.snapshot = source
    elif not isinstance(source, str | os.PathLike):
        request.scene.CopyFrom(build(v1.Scene, source, "scene"))
    elif _is_snapshot(Path(source)):
        request.snapshot = yield from off_the_loop(partial(_read, Path(source), _MAX_UPLOAD_BYTES))
    else:
        imported = yield from import_scene(caller, Path(source), meshes_as_static=False)
        request.scene.CopyFrom(imported.scene)
        return imported.warnings
    return []


def import_scene(caller: Caller, path: Path, meshes_as_static: bool) -> Operation[ImportedScene]:
    request = v1.ImportSceneRequest(meshes_as_static=meshes_as_static)
    omissions = yield from off_the_loop(partial(_gather, path, request))
    try:
        responses = yield from caller.download(v1.ImportSceneResponse, request, None)
    except InvalidArgumentError as error:
        text = "; ".join([f"{path}: {error}", *omissions])
        raise InvalidArgumentError(text, error.reason, error.metadata) from None
    scene = v1.Scene.FromString(b"".join(response.scene_part.data for response in responses))
    return ImportedScene(scene, [text for response in responses for text in response.warnings])


def _gather(path: Path, request: v1.ImportSceneRequest) -> list[str]:
    """Puts in a file and its buffers. Returns why any were left out, as they may be unused."""
    request.content = content = _read(path, _MAX_UPLOAD_BYTES)
    if path.suffix.lower() not in (".gltf", ".glb"):
        return []
    # A file's name need not be UTF-8, and only its ending matters.
    request.file_name = "scene" + path.suffix
    room = _MAX_UPLOAD_BYTES - len(content)
    omissions = []
    for uri in _buffer_uris(content):
        try:
            request.buffers[uri] = buffer = _read(_buffer_path(path.parent, uri), room)
            room -= len(buffer)
        except (OSError, ValueError, ResourceExhaustedError) as error:
            omissions.append(f"{uri!r} was not sent: {error}")
    return omissions


def _buffer_uris(gltf: bytes) -> list[str]:
    """A malformed file gives none; the daemon then says what is wrong with it."""
    if gltf.startswith(b"glTF"):
        # A 12-byte header, then the JSON's length, type and text.
        gltf = gltf[20 : 20 + int.from_bytes(gltf[12:16], "little")]
    try:
        uris = {buffer.get("uri", "data:") for buffer in json.loads(gltf)["buffers"]}
        return sorted(uri for uri in uris if uri[:5].lower() != "data:")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _buffer_path(folder: Path, uri: str) -> Path:
    """A downloaded glTF must not be able to send off any file that it names."""
    relative = Path(os.path.normpath(unquote(uri)))
    if relative.anchor or ".." in relative.parts or not relative.parts:
        raise ValueError("a buffer must lie in the glTF file's folder or below it")
    return folder / relative


def _is_snapshot(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SNAPSHOT_MAGIC)) == _SNAPSHOT_MAGIC


def _read(path: Path, room: int) -> bytes:
    size = path.stat().st_size
    if size > room:
        raise ResourceExhaustedError(f"{path}: an upload may be at most 256 MiB")
    with path.open("rb") as file:
        return file.read(size)
