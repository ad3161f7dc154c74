"""Nested values and arrays as one .npz file, which never holds a pickle."""

import io
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from gcnn_engine.io import files
from gcnn_engine.io.files import File

type Writer = Callable[[IO[bytes]], object]

_PARTIAL = ".partial"


def read_arrays(file: File) -> dict[str, Any]:
    with files.parsing(file, "an .npz archive"):
        files.check_archive(file, files.MAX_UNPACKED_BYTES)
        with np.load(io.BytesIO(file.data), allow_pickle=False) as archive:
            return {name: value for name, value in archive.items() if isinstance(value, np.ndarray)}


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


def unpack(file: File) -> dict[str, Any]:
    """What `pack` wrote.

    >>> pack({"step": 3, "model": {"w": np.ones(2)}})(stream := io.BytesIO())
    >>> unpack(File("state.npz", stream.getvalue()))
    {'step': 3, 'model': {'w': array([1., 1.])}}
    """
    arrays = read_arrays(file)

    def restore(found: dict[str, Any]) -> Any:
        return arrays[found["$array"]] if "$array" in found else found

    with files.parsing(file, "part of a run"):
        return dict(json.loads(arrays["index"].tobytes(), object_hook=restore))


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
