"""The names that people give to the columns of edge and node tables, likeliest first."""

import re
from collections.abc import Iterable, Sequence

_PAIRS = [
    pair.split(":")
    for pair in """source:target from:to src:dst src:dest src:tgt src:trg source:destination
    source:dest origin:destination origin:dest node1:node2 nodea:nodeb id1:id2 vertex1:vertex2 v1:v2
    start:end head:tail sender:receiver sender:recipient parent:child u:v i:j row:col
    row:column von:nach quelle:ziel origen:destino origem:destino""".split()  # noqa: SIM905
]
#: The two ends of an edge. They count only as a pair: "target" alone is often a class label.
ENDS = [
    (source + tail, target + tail)
    for source, target in [*_PAIRS, ("srcn", "dstn")]
    for tail in ("", "id", "node", "nodeid", "name")
]
WEIGHT = ("weight", "weights", "edgeweight", "similarity", "affinity", "strength", "value", "w")
DISTANCE = """distance distances dist length len cost costs km mi mile miles metre metres meter
meters kilometres kilometers duration minutes travel traveltime latency delay kosten dauer coût
durée costo coste custo longitud jarak hops rtt seconds""".split()  # noqa: SIM905
#: These mean a distance even inside a longer word.
_DISTANCE_STEMS = re.compile(
    r"dist[aâ]n|dissimil|length|entfernung|a[bf]stand|avst[aå]nd|l(ä|ae)nge|strecke|fahrzeit"
    r"|longueur|lunghezza|lengte|comprimento|odleg|vzdál|mesafe|расстоян|длина|距|长度|거리| m$"
    r"|etäisyy|távolság|απόστασ|відстан|مسافة|מרחק|दूरी"
)
_IDS = frozenset(
    """id ids uid fid edgeid linkid osmid taxid pmid objectid index idx key code nr row rowid
    unnamed label type station sensor""".split()  # noqa: SIM905
)
_TIMES = frozenset("timestamp datetime date year jahr datum année año fecha".split())  # noqa: SIM905
#: "Day" is a time, but "calls per day" is not.
_BARE_TIMES = "time t ts timestep step start end month week day hour".split()  # noqa: SIM905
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
    return bool(set(words(name)) & set(DISTANCE) or _DISTANCE_STEMS.search(" ".join(words(name))))


def is_id(name: object) -> bool:
    """Whether a column is named like one that identifies, and does not measure."""
    return bool(_IDS.intersection(words(name)))


def is_time(name: object) -> bool:
    """Whether a column is named like a point in time."""
    parts = words(name)
    return plain(name) in _BARE_TIMES or (bool(_TIMES.intersection(parts)) and "per" not in parts)


def words(name: object) -> list[str]:
    """The words of a name, in lower case.

    >>> words("edgeID_2 (km)")
    ['edge', 'id', 'km']
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())
