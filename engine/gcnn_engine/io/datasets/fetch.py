"""The bytes of a data set, checked: from the user's data folder, the cache, or a download."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from platformdirs import user_cache_path

from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.base.progress import report
from gcnn_engine.io.datasets.catalogue import DATA_SETS, DataSet

_CHUNK = 2**16
_TIMEOUT = 30
_RETRIES = 2
#: Well above the largest file. A server that sends more is sending something else.
_MAX_BYTES = 128 * 2**20


def cache_folder() -> Path:
    """Where downloads and finished runs are kept: ``VIZ_GCNN_CACHE``, or the user's cache."""
    return _folder("VIZ_GCNN_CACHE") or user_cache_path("viz-gcnn", appauthor=False)


def is_local(name: str) -> bool:
    """Whether the data set ``name``, a key of `DATA_SETS`, can be opened without a download."""
    check_choice("The data set", name, DATA_SETS)
    return all(map(_find, DATA_SETS[name].checksums))


def fetch(name: str) -> dict[str, bytes]:
    """Each file of the data set ``name`` under its own name, checked against its checksum."""
    check_choice("The data set", name, DATA_SETS)
    data_set, contents = DATA_SETS[name], {}
    for path, digests in data_set.checksums.items():
        found = _find(path) or _download(data_set, path)
        try:
            data = _read(found, digests)
        except OSError as error:
            raise InputError(f"Cannot read {found}: {error.strerror}.") from None
        if data is None:
            raise InputError(
                f"{found} does not match its checksum, so it was not opened. Remove it, or replace "
                f"it with {_address(data_set, path)}, without unpacking that."
            )
        contents[found.name] = data
    return contents


def _folder(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else None


def _find(path: str) -> Path | None:
    places = [folder / path for folder in (_folder("VIZ_GCNN_DATA"), cache_folder()) if folder]
    return next(filter(os.path.exists, places), None)


def _read(file: Path, digests: set[str]) -> bytes | None:
    with file.open("rb") as stream:
        data = stream.read(_MAX_BYTES)
    return data if hashlib.sha256(data).hexdigest() in digests else None


def _address(data_set: DataSet, path: str) -> str:
    if mirror := os.environ.get("VIZ_GCNN_MIRROR"):
        return f"{mirror.rstrip('/')}/{path}"
    return data_set.address.format(PurePosixPath(path).name)


@dataclass
class _Progress:
    """The progress bar that pooch expects, passed on to `report`."""

    stage: str
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        if self.done > _MAX_BYTES:
            raise ValueError("the server sent far more than this file holds")
        report(self.stage, min(self.done / self.total, 1) if self.total else None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(data_set: DataSet, path: str) -> Path:
    import pooch

    target, own = cache_folder() / path, _folder("VIZ_GCNN_DATA")
    if own and target.resolve().is_relative_to(own.resolve()):
        raise _download_error(
            data_set, "the cache lies in VIZ_GCNN_DATA, which is never written to"
        )
    progress = _Progress(f"Downloading {target.name}")
    download = pooch.HTTPDownloader(progress, _CHUNK, timeout=_TIMEOUT)

    def checked(address: str, partial: str, _: object) -> None:
        # pooch knows one checksum a file. It moves the file into place only if this returns.
        progress.reset()
        download(address, partial, None)
        if _read(Path(partial), data_set.checksums[path]) is None:
            raise ValueError("what the server sent does not match the checksum")

    report(progress.stage)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        pooch.core.stream_download(_address(data_set, path), target, None, checked, None, _RETRIES)
    except (OSError, ValueError) as error:
        raise _download_error(data_set, _reason(error)) from error
    return target


def _reason(error: Exception) -> str:
    from requests import HTTPError, RequestException

    if isinstance(error, HTTPError):
        return f"the server answered {error.response.status_code}"
    if isinstance(error, RequestException):
        return "the server could not be reached, or broke off"
    return str(error)


def _download_error(data_set: DataSet, reason: str) -> InputError:
    folder = _folder("VIZ_GCNN_DATA") or cache_folder()
    missing = [path for path in data_set.checksums if not _find(path)]
    return InputError(
        f"Could not download {data_set.title}: {reason}. To work offline, save"
        + "".join(f"\n  {_address(data_set, path)}\n    as {folder / path}" for path in missing)
    )
