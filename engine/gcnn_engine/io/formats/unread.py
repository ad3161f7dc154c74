"""The formats that are recognised but not read, and what to convert each to."""

import re

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.files import File

LOCS = "EEGLAB's .locs, with polar angles and radii. Save the electrodes as CSV: name, x, y, z"
GEOJSON = (
    "GeoJSON or another kind of map, which is not read. Save its points as CSV (name, "
    "longitude, latitude), or its neighbours as CSV (source, target)"
)
_AS_CSV = "Save its edges as CSV: source, target, weight"
#: Suffixes, what the start of such a file looks like, and what it is.
_UNREAD = (
    (
        ".pkl .pickle .gpickle .pt .pth",
        rb"\x80[\x02-\x05]",
        "a pickle, which could run code and is never opened. Load it yourself and pass the object "
        "to as_graph",
    ),
    (
        ".xls .xlsb .ods .numbers",
        rb"\xd0\xcf\x11\xe0",
        "a kind of workbook that is not read. Save it as xlsx or CSV",
    ),
    (
        ".zip .tar .tgz .bz2 .xz .7z .zst .rar",
        rb"BZh\d1AY|\xfd7zXZ|7z\xbc|.{257}ustar",
        "an archive. Unpack it first",
    ),
    (
        ".png .jpg .jpeg .pdf .docx",
        rb"\x89PNG|\xff\xd8\xff|%PDF-",
        "a picture or a document, not a graph",
    ),
    (
        ".dot .gv",
        rb"(strict )?(di)?graph[\w\" ]*\s*\{",
        "in Graphviz's language, which is not read. Convert it with gv2gml",
    ),
    (
        ".geojson .topojson .shp .gpkg .kml",
        rb'\{(?!.*"nodes").*"type"\s*:\s*"(Feature|FeatureCollection|Topology)"',
        GEOJSON,
    ),
    (
        ".gal .gwt",
        # A count, then in turn "id n" and a line of n neighbours, where some n is not 2.
        rb"([2-9]|\d\d+|0 \d+ [A-Za-z]\S* \S+) *\n+(\S+ \d+ *\n+[^\n]+\n+)*?"
        rb"\S+ (1 *\n+\S+|3 *\n+\S+ \S+ \S+|4 *\n+\S+( \S+){3}|5 *\n+\S+( \S+){4}) *\n",
        f"a GAL or GWT file of spatial weights, which is not read. {_AS_CSV}",
    ),
    (".locs .loc .eloc", None, LOCS),
    (
        ".multiline_adjlist",
        rb"(#[^\n]*\n+)*[^\n{]+ \d+\n+(\S+|\([^\n]*\)) \{['}]",
        "networkx's multiline adjacency list. Save it with write_edgelist",
    ),
    (".xgmml .cys .cx .cyjs", None, "a Cytoscape file that is not read. Export it as GraphML"),
    (
        ".dl .gdf .tgf .gr .dimacs .tlp .vna .g6",
        rb"<\?xml(?!.*(graphml|gexf))|nodedef>|(?i:dl\s+n\s*=)",
        f"in a format of graphs or of XML that is not read. {_AS_CSV}",
    ),
    (".feather .arrow", rb"ARROW1", "an Arrow (Feather) table. Save it as Parquet or CSV"),
    (
        ".rds .rda .rdata",
        rb"RD[AX]\d\n|X\n+\0\0\0",
        f"R's own format, which is not read. {_AS_CSV}",
    ),
    (".sqlite .db", rb"SQLite format", f"an SQLite database. {_AS_CSV}"),
)


def refuse_unread(file: File) -> None:
    """Refuse, by name, a file whose suffix or content shows one of these formats."""
    start = file.start
    for suffixes, signature, what in _UNREAD:
        if file.suffix in suffixes.split() or (signature and re.match(signature, start, re.DOTALL)):
            raise InputError(f"{file.name} is {what}.")
