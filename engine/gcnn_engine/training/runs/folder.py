"""Runs on disk: a folder, or the same files in a zip archive. docs/runs.md gives the format."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import torch
from filelock import FileLock, Timeout

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.base.progress import report
from gcnn_engine.io import files
from gcnn_engine.io.files import File, Source
from gcnn_engine.training.effects import unused
from gcnn_engine.training.runs import record
from gcnn_engine.training.runs.archive import (
    Writer,
    check_unpacked,
    pack,
    to_json,
    unpack,
    write_together,
)
from gcnn_engine.training.runs.saved import SavedRun
from gcnn_engine.training.settings import Settings

FORMAT = "viz-gcnn run"
VERSION = 2
PARTS = MANIFEST, GRAPH, CHECKPOINT, METRICS = (
    "run.json",
    "graph.npz",
    "checkpoint.npz",
    "metrics.json",
)


def save_run(run: SavedRun, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write ``run`` into ``folder``, which must not hold one already unless ``overwrite``."""
    with claimed(Path(folder)) as path:
        if holds_run(path) and not overwrite:
            replacing = Remedy("replace it", "overwrite", True)
            raise InputError(f"{path} holds a run. Choose another folder.", replacing)
        write_run(run, path, anew=True)


def zip_run(run: SavedRun) -> bytes:
    """The files of ``run`` as a zip archive."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, write in _parts(run).items():
            with archive.open(name, "w", force_zip64=True) as member:
                write(member)
    return packed.getvalue()


def load_run(source: Source) -> SavedRun:
    """The run at ``source``: a folder, or a zip archive of one. Nothing in it is executed."""
    manifest = _manifest_of(source)
    report("Reading the run")
    with _part(source, GRAPH) as graph_part:
        fixed = unpack(GRAPH, *graph_part)
    with _part(source, CHECKPOINT) as checkpoint:
        state = unpack(CHECKPOINT, *checkpoint)
    with files.parsing(File("this", b""), "a saved run"):
        graph = record.graph_from(fixed)
        schema = record.schema_from(manifest["task"], fixed, graph.n_nodes)
        history = record.history_from(state.pop("history"), state.pop("untrained"), schema)
        state = _tensors(state) | {"step": history.latest.step, "seconds": float(state["seconds"])}
        moments = state["optimizer"]["state"]
        state["optimizer"]["state"] = {int(number): moments[number] for number in moments}
        run = SavedRun(_settings(manifest), schema, graph, history, state)
        if not all(weights.sum().isfinite() for weights in run.model.parameters()):
            raise ValueError("its weights are not all numbers")
    return run


def begun_with(folder: str | os.PathLike[str]) -> Settings | None:
    """The settings of the run in ``folder``, if it has a checkpoint to carry on from."""
    if not (Path(folder).expanduser() / CHECKPOINT).exists():
        return None
    with files.parsing(File(MANIFEST, b""), "a run's settings"):
        return _settings(_manifest_of(folder))


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Make ``folder``, and keep other writers out of it. The lock ends with its process."""
    folder = folder.expanduser()
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is writing a run in {folder}.") from None
    except OSError as error:
        raise InputError(f"Cannot keep a run in {folder}: {error.strerror}.") from error
    try:
        yield folder
    finally:
        lock.release()


def holds_run(folder: Path) -> bool:
    """Whether a run was begun here. Other files under a run's names are refused, not replaced."""
    found = [name for name in PARTS if (folder / name).exists()]
    if found:
        try:
            _manifest(files.load(folder / MANIFEST))
        except InputError as problem:
            raise InputError(f"Will not replace {folder / found[0]}. {problem}") from None
    return bool(found)


def write_run(run: SavedRun, folder: Path, anew: bool) -> None:
    """Into a `claimed` folder. Unless ``anew``, it holds an earlier moment of this run."""
    parts = _parts(run)
    try:
        if anew:  # one run's weights must never lie beside another's settings
            write_together(folder, parts, remove=(CHECKPOINT, METRICS))
        else:
            write_together(folder, {name: parts[name] for name in PARTS if name != GRAPH})
    except OSError as error:
        kept = " The last checkpoint is whole." if (folder / CHECKPOINT).exists() else ""
        raise InputError(f"Cannot save the run in {folder}: {error.strerror}.{kept}") from error


def _parts(run: SavedRun) -> dict[str, Writer]:
    task, scalings = record.schema_record(run.schema)
    manifest = {"format": FORMAT, "version": VERSION, "settings": asdict(run.settings)}
    idle = list(unused(run.settings, run.schema))
    history, untrained = record.history_record(run.history), run.history.first.responses
    curves = {name: history[name] for name in record.CURVES}
    return {
        MANIFEST: lambda stream: stream.write(
            to_json(manifest | {"unused": idle, "task": task}, 2)
        ),
        GRAPH: lambda stream: pack(record.graph_record(run.graph) | scalings)(stream),
        CHECKPOINT: pack(
            run.state | {"history": history, "untrained": untrained and vars(untrained)}
        ),
        METRICS: lambda stream: stream.write(to_json(run.metrics | {"curves": curves})),
    }


def _tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tensors(each) for key, each in value.items()}
    return torch.from_numpy(value).contiguous() if isinstance(value, np.ndarray) else value


def _settings(manifest: dict[str, Any]) -> Settings:
    return replace(Settings(**manifest["settings"]), device="auto")


def _manifest_of(source: Source) -> dict[str, Any]:
    with _part(source, MANIFEST) as (stream, _):
        return _manifest(File(MANIFEST, stream.read(files.MAX_MARKUP_BYTES)))


def _manifest(file: File) -> dict[str, Any]:
    with files.parsing(file, "a run's settings"):
        manifest = dict(json.loads(file.data))
    if manifest.get("format") != FORMAT:
        raise InputError(f"This {MANIFEST} does not describe a viz-gcnn run.")
    if manifest.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"The run has format version {str(manifest.get('version'))[:20]}, and this viz-gcnn "
            f"reads up to version {VERSION}. Upgrade viz-gcnn."
        )
    return manifest


@contextmanager
def _part(source: Source, name: str) -> Iterator[tuple[IO[bytes], int]]:
    """One of a run's files, and the size of what it came in. The limits on other files do not
    apply, since a run is as large as its network."""
    part = File(name, b"")
    if not isinstance(source, File) and (folder := Path(source).expanduser()).is_dir():
        with _opened(folder / name) as found, files.parsing(part, "part of a run"):
            yield found
        return
    whole = source if isinstance(source, File) else File(Path(source).name, b"")
    with _opened(source) as (stream, size), files.parsing(whole, "a saved run"):
        with zipfile.ZipFile(stream) as archive:
            check_unpacked(whole.name, archive, size)
            # Zipping the folder itself puts its name in front.
            named = [each for each in archive.namelist() if PurePosixPath(each).name == name]
            if len(named) != 1:
                raise InputError(f"{whole.name} is not one saved run: it has {len(named)} {name}.")
            data = io.BytesIO(archive.read(named[0]))
        with data, files.parsing(part, "part of a run"):
            yield data, size


@contextmanager
def _opened(source: Source) -> Iterator[tuple[IO[bytes], int]]:
    """A stream and its size. A zip archive is read in place, and anything else by `files.load`."""
    held = io.BytesIO(source.data) if isinstance(source, File) else Path(source).expanduser()
    if not zipfile.is_zipfile(held):
        held = io.BytesIO(files.load(source).data)
    with held.open("rb") if isinstance(held, Path) else held as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        yield stream, size
