"""A file as a name and bytes, whether it came from a path or an upload, within the size limits."""

import gzip
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.progress import report
from gcnn_engine.io.questions import Ambiguous, Question

MAX_FILE_BYTES = 2**30
MAX_UNPACKED_BYTES = 2**30
#: For XML, JSON, GML and workbooks, whose parsers need some twenty times the file's size.
MAX_MARKUP_BYTES = 2**28

_PIECE = 2**24
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_ENCODINGS = {"Western European Windows": "cp1252", "UTF-16": "utf-16"}


@dataclass(frozen=True)
class File:
    """Bytes under a name. The name is a label and a hint of the format: it is never opened."""

    name: str
    data: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem if self.suffix[1:].isalnum() else self.name

    @property
    def start(self) -> bytes:
        """The first bytes, to tell a format by: no byte-order mark, and plain line ends."""
        return self.data[:8192].removeprefix(b"\xef\xbb\xbf").lstrip().replace(b"\r", b"\n")

    def text(self, encoding: str = "utf-8") -> str:
        """The content with plain line ends, no byte-order mark and accents in one spelling."""
        try:
            text = io.TextIOWrapper(io.BytesIO(self.data), encoding).read()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            cause = f"{self.name} is not {encoding.upper()} text (line {line:,})."
            # Only an encoding that works is offered, so that no answer brings the question back.
            others = {label: name for label, name in _ENCODINGS.items() if self.is_text_in(name)}
            if others:
                text = f"{cause} Save it as UTF-8, or say which encoding it has."
                raise Ambiguous(Question(text, "encoding", others)) from None
            if _BINARY.search(self.data[:8192].decode("latin-1")):
                raise InputError(f"{self.name} is binary, in no format that is read.") from None
            raise InputError(f"{cause} Save it as UTF-8.") from None
        except (LookupError, UnicodeError):
            raise InputError(f"Cannot read {self.name} with the encoding {encoding!r}.") from None
        if (at := text.find("\0")) >= 0:
            line = text.count("\n", 0, at) + 1
            raise InputError(f"{self.name} is not plain text: line {line:,} holds a NUL character.")
        return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))

    def is_text_in(self, encoding: str) -> bool:
        try:
            return not _BINARY.search(io.TextIOWrapper(io.BytesIO(self.data), encoding).read())
        except UnicodeError:
            return False


type Source = str | os.PathLike[str] | File


def load(source: Source) -> File:
    """The content of a path or an upload, unpacked if it is gzipped."""
    if not isinstance(source, str | os.PathLike | File):
        raise InputError(
            f"Expected the path of a file, not a {type(source).__name__}. "
            "For a graph or tables already in memory, use as_graph."
        )
    file = source if isinstance(source, File) else _from_disk(Path(source))
    check_bytes(file.name, len(file.data), MAX_FILE_BYTES)
    if file.data.startswith(b"\x1f\x8b"):
        file = _gunzip(file)
    if not file.data or file.data.isspace():
        raise InputError(f"{file.name} is empty.")
    return file


def check_bytes(name: str, size: int, limit: int, verb: str = "holds") -> None:
    if size > limit:
        raise InputError(f"{name} {verb} more than the limit of {limit / 2**20:,.0f} MiB.")


def check_archive(file: File, limit: int) -> None:
    """Refuse a zip archive (xlsx, npz) that unpacks to more than ``limit`` bytes."""
    if not zipfile.is_zipfile(io.BytesIO(file.data)):
        raise InputError(f"Cannot read {file.name}: this zip archive is cut off. Get it again.")
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_bytes(file.name, size, limit, "unpacks to")


@contextmanager
def parsing(file: File, form: str) -> Iterator[None]:
    """Turn a parser's failure into an `InputError`. On bad input they raise almost anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # These speak of the parser's own workings, and would tell the user nothing.
        internal = isinstance(error, LookupError | TypeError | AttributeError)
        detail = "" if internal else str(error).strip()[:300].rstrip(".")
        raise InputError(
            f"Cannot read {file.name} as {form}{f': {detail}' if detail else ''}. It is damaged, "
            "cut short, or uses a part of the format that is not read. Save it again."
        ) from error


def _from_disk(path: Path) -> File:
    try:
        path = path.expanduser()
        check_bytes(path.name, path.stat().st_size, MAX_FILE_BYTES)
        with path.open("rb") as stream:
            # A pipe has no size to check beforehand.
            return File(path.name, stream.read(-1 if path.is_file() else MAX_FILE_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from None


def _gunzip(file: File) -> File:
    unpacked = io.BytesIO()
    with parsing(file, "gzip"), gzip.open(io.BytesIO(file.data)) as stream:
        while piece := stream.read(_PIECE):
            report(f"Unpacking {file.name}")
            size = unpacked.tell() + len(piece)
            if len(piece) == _PIECE:
                # The trailer states the size, which spares unpacking the rest to find it out.
                size = max(size, int.from_bytes(file.data[-4:], "little"))
            check_bytes(file.name, size, MAX_UNPACKED_BYTES, "unpacks to")
            unpacked.write(piece)
    return File(file.name[:-3] if file.suffix == ".gz" else file.name, unpacked.getvalue())
