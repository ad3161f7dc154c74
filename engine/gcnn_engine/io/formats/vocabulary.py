"""The names that people give to the columns of edge and node tables, likeliest first."""

import re
from collections.abc import Iterable, Sequence

_PAIRS = [
    pair.split(":")
    for pair in """source:target from:to src:dst src:dest src:tgt src:trg source:destination
    source:dest origin:destination origin:dest node1:node2 nodea:nodeb id1:id2 vertex1:vertex2 v1:v2
    start:end head:tail sender:receiver sender:recipient parent:child u:v i:j row:col
    row:column""".split()  # noqa: SIM905
]
#: The two ends of an edge. They count only as a pair: "target" alone is often a class label.
ENDS = [
    (source + tail, target + tail)
    for source, target in [*_PAIRS, ("srcn", "dstn")]
    for tail in ("", "id", "node", "nodeid", "name")
]
WEIGHT = ("weight", "weights", "edgeweight", "similarity", "affinity", "strength", "value", "w")
DISTANCE = (
    "distance",
    "distances",
    "dist",
    "length",
    "cost",
    "km",
    "miles",
    "metres",
    "meters",
    "dissimilarity",
    "duration",
    "traveltime",
)
NAME = ("id", "nodeid", "node", "vertex", "name", "names", "nodename", "label", "labels", "key")
LONGITUDE = ("longitude", "lon", "lng", "long")
LATITUDE = ("latitude", "lat")
TOTALS = ("total", "totals", "grandtotal", "sum")
AXES = [(axis, f"pos{axis}", f"{axis}pos", f"{axis}coord", f"coord{axis}") for axis in "xyz"]

KNOWN = frozenset().union(*ENDS, *AXES, WEIGHT, DISTANCE, NAME, LONGITUDE, LATITUDE)


def plain(name: object) -> str:
    """A column's name without case, punctuation or a unit in brackets.

    >>> plain("Source_ID "), plain("Weight (kg)")
    ('sourceid', 'weight')
    """
    return re.sub(r"[(\[][^()\[\]]*[)\]]|[\W_]", "", str(name).casefold())


def find(columns: Iterable[object], words: Sequence[str]) -> int | None:
    """The position of the column named by the earliest of ``words``, if there is one."""
    names = [plain(column) for column in columns]
    return next((names.index(word) for word in words if word in names), None)


def find_ends(columns: Iterable[object]) -> tuple[int, int] | None:
    """The positions of the source and target columns, if their names tell."""
    names = [plain(column) for column in columns]
    present = set(names)
    pair = next((pair for pair in ENDS if present.issuperset(pair)), None)
    return (names.index(pair[0]), names.index(pair[1])) if pair else None


def find_coordinates(columns: Sequence[object]) -> tuple[list[int], bool]:
    """The positions of the coordinate columns, and whether they are longitude and latitude."""
    longitude, latitude = find(columns, LONGITUDE), find(columns, LATITUDE)
    if longitude is not None and latitude is not None:
        return [longitude, latitude], True
    x, y, z = (find(columns, words) for words in AXES)
    if x is None or y is None:
        return [], False
    return [x, y] if z is None else [x, y, z], False


def is_distance(name: object) -> bool:
    """Whether a column is named like a distance.

    >>> is_distance("road_length"), is_distance("DistanceKm"), is_distance("district")
    (True, True, False)
    """
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(name))
    return plain(name) in DISTANCE or any(word.lower() in DISTANCE for word in words)
