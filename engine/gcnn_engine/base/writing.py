"""Writing over a file without the risk of losing it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gcnn_engine.base.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write the file or folder ``path`` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def write_whole(path: Path, text: str) -> None:
    """Put ``text`` in ``path`` as UTF-8. If that fails or is cut short, the old file stays whole.

    As with a plain write, a link is followed and the file keeps its permissions.
    """
    with writing(path):
        target = path.resolve()
        if (old := target.exists()) and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is read-only, or not an ordinary file.")
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, target.name)
            with partial.open("wb") as stream:
                stream.write(text.encode(errors="replace"))  # a file's name may not be Unicode
                stream.flush()
                os.fsync(stream.fileno())
            if old:
                shutil.copymode(target, partial)
            partial.replace(target)
