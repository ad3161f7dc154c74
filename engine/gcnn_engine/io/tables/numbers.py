"""Numbers as people write them: decimal commas, grouped thousands, degrees and minutes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcnn_engine.base.arrays import Bools, Floats

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?", ".")

_SPACES = " '’\u00a0\u202f\u2009"
_PATTERNS = {
    mark: rf"^[-+−]?(([0-9]+|[1-9][0-9]{{0,2}}([{group}{_SPACES}][0-9]{{3}})+)([{mark}][0-9]*)?"
    rf"|[{mark}][0-9]+)([eE][-+]?[0-9]+|[dD][-+][0-9]+)?$|^[-+]?[iI]nf(inity)?$"
    for mark, group in (".,", ",.")
}
_ANY = re.compile("|".join(_PATTERNS.values()))
_PART = r"(\d+(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"([-NSEW]?)\s*{_PART}\s*[°º]?\s*(?:(?<=[°º\s]){_PART}\s*['′’]?\s*)?"
    rf"(?:(?<=['′’\s]){_PART}\s*(?:[\"″”]|'')?\s*)?([NSEW]?)"
)


def is_number(cell: str) -> bool:
    return bool(_ANY.match(cell))


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a way of saying that there is none."""
    return cell.lower() not in MISSING and not is_number(cell)


def matches(cells: pa.ChunkedArray, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def missing(cells: pa.ChunkedArray) -> Bools:
    return np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING)))


def decimal_mark(cells: pa.ChunkedArray) -> str | None:
    """The mark that makes numbers of more cells, or None if both do equally well.

    >>> [decimal_mark(pa.chunked_array([[cell]])) for cell in ("1,5", "1,234.5", "1,234")]
    [',', '.', None]
    """
    point, comma = (matches(cells, _PATTERNS[mark]).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def parse(cells: pa.ChunkedArray, mark: str) -> Floats:
    """Each cell's value under this decimal mark; NaN where it is not a number."""
    cells = pc.if_else(matches(cells, _PATTERNS[mark]), cells, "nan")
    cells = pc.replace_substring_regex(cells, f"[{',' if mark == '.' else '.'}{_SPACES}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")
    cells = pc.replace_substring_regex(cells, "[dD]", "e")  # Fortran's exponent
    return np.asarray(pc.cast(cells, pa.float64()))


def parse_angle(cell: str) -> float:
    """Degrees from degrees, minutes and seconds, negative to the south and west; else NaN.

    >>> parse_angle("48°30'36N"), parse_angle("3.5 W")
    (48.51, -3.5)
    """
    if not (found := _ANGLE.fullmatch(cell)):
        return np.nan
    before, *parts, after = found.groups("0")
    degrees, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
    if minutes >= 60 or seconds >= 60:
        return np.nan
    sign = -1 if {before, after} & set("-SW") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)
