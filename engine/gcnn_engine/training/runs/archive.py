"""Nested values and arrays as one .npz file, which never holds a pickle."""

import json
import os
import zipfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from gcnn_engine.io import files

type Writer = Callable[[IO[bytes]], object]

_PARTIAL = ".partial"
#: Weights hardly compress, so no run unpacks to this many times its size, however it is zipped.
_MOST_COMPRESSED = 8


def check_unpacked(name: str, archive: zipfile.ZipFile, packed: int) -> None:
    """Refuse an ``archive`` that is both large and out of proportion to the ``packed`` bytes that
    it came in. What a run saves is not compressed, so it passes at any size."""
    size = sum(member.file_size for member in archive.infolist())
    limit = max(files.MAX_UNPACKED_BYTES, _MOST_COMPRESSED * packed)
    files.check_bytes(name, size, limit, "unpacks to")


def pack(tree: Mapping[str, Any]) -> Writer:
    """Each array becomes a member named by its path. The rest is JSON, in the member "index"."""
    arrays: dict[str, Any] = {}

    def index(value: Any, path: str) -> Any:
        if isinstance(value, Mapping):
            return {str(key): index(each, f"{path}{key}/") for key, each in value.items()}
        if hasattr(value, "shape") and not isinstance(value, np.generic):
            arrays[path[:-1]] = value.cpu().numpy() if hasattr(value, "cpu") else value
            return {"$array": path[:-1]}
        return value

    arrays["index"] = np.frombuffer(to_json(index(tree, "")), np.uint8)
    return lambda stream: np.savez(stream, allow_pickle=False, **arrays)


def unpack(name: str, stream: IO[bytes], packed: int) -> dict[str, Any]:
    """What `pack` wrote to ``stream``. ``name`` and ``packed`` are as for `check_unpacked`.

    >>> import io
    >>> pack({"step": 3, "model": {"w": np.ones(2)}})(stream := io.BytesIO())
    >>> unpack("state.npz", stream, stream.tell())
    {'step': 3, 'model': {'w': array([1., 1.])}}
    """
    with zipfile.ZipFile(stream) as archive:
        check_unpacked(name, archive, packed)

        @cache  # an index that names one array many times must not multiply it
        def array(path: str) -> Any:
            with archive.open(f"{path}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        def restore(found: dict[str, Any]) -> Any:
            return array(found["$array"]) if "$array" in found else found

        return dict(json.loads(array("index").tobytes(), object_hook=restore))


def to_json(value: Any, indent: int | None = None) -> bytes:
    def plain(other: Any) -> Any:
        return other.item() if isinstance(other, np.generic) else str(other)

    return json.dumps(value, indent=indent, default=plain).encode()


def write_together(folder: Path, parts: Mapping[str, Writer], remove: tuple[str, ...] = ()) -> None:
    """Put every part on the disk beside its place, and only then rename them, in order.

    So a kill or a full disk leaves each file as it was, or whole. The files to ``remove`` go just
    before the renaming. One writer at a time may use a folder.
    """
    staged = {name: folder / f".{name}{_PARTIAL}" for name in parts}
    try:
        for name, write in parts.items():
            with staged[name].open("wb") as stream:
                write(stream)
                stream.flush()
                os.fsync(stream.fileno())
        for name in remove:
            (folder / name).unlink(missing_ok=True)
        for name, path in staged.items():
            path.replace(folder / name)
    finally:
        for path in staged.values():
            path.unlink(missing_ok=True)
