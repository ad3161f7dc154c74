import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gcnn_engine as ge
from gcnn_engine.io import files
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.tables.read import read_table
from gcnn_engine.io.write import edge_csv, node_csv, to_csv

CLEAN = "name,size,team\n007,1.5,red\nNA,1200.25,null\nZoë,-3,red\n"
EXPECTED = {
    "name": ["007", "NA", "Zoë"],
    "size": [1.5, 1200.25, -3],
    "team": ["red", "null", "red"],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "  " + CLEAN.replace(",", "   "),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "spaces and quotes": CLEAN.replace(",", ", ").replace("red", '"red"'),
    "title": "Teams, as of May\n\n" + CLEAN,
    "padded title": "Teams,,\nRows,3,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\nNA", "\n\n,,\n   \nNA") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "comments": "# made by hand\n" + CLEAN.replace("\nNA", "\n# a, b, c, d, e\nNA"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,1198.75,\n",
    "repeated header": CLEAN.replace("\nNA", "\nname,size,team\nNA"),
    "separate accents": CLEAN.replace("ë", "e\u0308"),
    "typographic minus": CLEAN.replace("-", "−"),
}


def table(text, **options):
    return read_table(File("t.csv", text.encode()), **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return File("book.xlsx", saved.getvalue())


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way):
    assert table(SAVED[way]).frame().to_dict("list") == EXPECTED


def test_gzip_paths_and_workbooks(tmp_path):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    rows = [["Teams"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    for source in (path, str(path), workbook(Notes=[["See the next sheet"]], Data=rows)):
        assert read_table(source).frame().to_dict("list") == EXPECTED


def test_a_workbook_gives_a_graph_and_its_nodes_or_asks_for_the_sheet():
    edges, nodes = (
        [["Source", "Target"], [1, 2], [2, 3]],
        [["Id", "Age"], [3, 30], [2, 20], [1, 10]],
    )
    graph = ge.read_graph(workbook(Nodes=nodes, Edges=edges))
    assert graph.attributes["Age"].to_dict() == {3: 30, 2: 20, 1: 10}
    with pytest.raises(Ambiguous, match='sheet="May" or sheet="June"'):
        ge.read_graph(workbook(May=nodes, June=edges))
    assert ge.read_graph(workbook(May=nodes, June=edges), sheet="June").n_edges == 2


@pytest.mark.parametrize("ragged", ["", "\n   \nd,4"])
def test_a_bad_cell_is_named_by_its_row_in_the_file(ragged):
    text = f"Title\n\nname,size\na,1\n\nb,about 2\nc,3{ragged}"
    with pytest.raises(ge.InputError, match="row 6, column 'size' holds 'about 2'"):
        table(text).numbers(1)
    kept = table(text)
    assert kept.values(1).tolist()[:3] == ["1", "about 2", "3"]
    assert "row 6" in kept.notices[-1]


def test_a_number_that_reads_two_ways_is_asked_about():
    text = "name;size\na;950\nb;1.200\n"
    with pytest.raises(Ambiguous, match=r"row 3, column 'size' holds '1\.200'"):
        table(text).numbers(1)
    assert table(text, decimal=",").numbers(1).tolist() == [950, 1200]
    assert table(text, decimal=".").numbers(1).tolist() == [950, 1.2]
    assert table("name;size;cost\na;950;0,5\nb;1.200;2\n").numbers(1).tolist() == [950, 1200]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (b"source,target\n\n", "no rows"),
        (b"# only a comment\n", "no rows"),
        (b'source,target\na,"b\nc,d\n', "quotation mark opens in row 2"),
        (b"source,target\na,b\nSmith, J,c\nc,d\nd,e\n", "row 3 has more cells"),
        (b"source,target\n" + b"a,b\n" * 200 + b"a,b,c,d\n", "row 202 has 4 cells"),
        (
            "source,target\nZoë,b\n".encode("cp1252"),
            r'not UTF-8 text \(line 2\).*encoding="cp1252"',
        ),
        (b"source,target,weight\na,b,1,5\nb,c,2,5\n", "row 2 has more cells"),
        (b"a,b\n\0", "line 2 holds a NUL"),
        (gzip.compress(CLEAN.encode())[:-12], "as gzip"),
        (b"," * 200_000 + b"1\n", "too large a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_table_gets_its_cause(data, message):
    with pytest.raises(ge.InputError, match=message):
        read_table(File("t.csv", data))


def test_wide_rows_and_single_columns():
    names = [f"a long name for feature {at}" for at in range(6000)]
    wide = table(",".join(f'"{name}"' for name in names) + "\n" + ",".join(["0.5"] * 6000))
    assert (wide.columns, len(wide)) == (names, 1)
    assert table("Name\nAnn Lee\nBob Ray\n").values(0).tolist() == ["Ann Lee", "Bob Ray"]


def test_another_encoding_is_read_when_named():
    frame = read_table(File("t.csv", CLEAN.encode("utf-16")), encoding="utf-16").frame()
    assert frame.to_dict("list") == EXPECTED


def test_size_limits(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    monkeypatch.setattr(files, "MAX_MARKUP_BYTES", 1000)
    rows = b"1,2\n" * 2**19
    (tmp_path / "t.csv").write_bytes(rows)
    for source in (tmp_path / "t.csv", File("t.csv", rows)):
        with pytest.raises(ge.InputError, match="holds more than the limit of 1 MiB"):
            read_table(source)
    for packed in (File("t.gz", gzip.compress(rows)), workbook(Data=[[1, 2]])):
        with pytest.raises(ge.InputError, match="unpacks to more than"):
            read_table(packed)


def test_an_uploads_name_is_never_opened(tmp_path):
    (tmp_path / "secret.csv").write_text("a,b\n1,2\n")
    with pytest.raises(ge.InputError, match="is empty"):
        read_table(File(str(tmp_path / "secret.csv"), b""))


def test_no_text_in_a_download_starts_a_formula():
    risky = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "\r=1"]
    frame = pd.DataFrame({"=head": risky, "gain": -np.arange(7.0)})
    frame["kind"] = pd.Categorical(risky)
    header, *rows = csv.reader(io.StringIO(to_csv(frame).decode(), newline=""))
    assert header[0] == "'=head"
    assert [row[0] for row in rows] == [row[2] for row in rows] == ["'" + text for text in risky]
    assert [float(row[1]) for row in rows] == frame["gain"].tolist()


NAMES = st.text("ab07=+-@'\",;#%<é ", min_size=1, max_size=5).filter(
    lambda name: name == name.strip()
)


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(NAMES, min_size=2, max_size=8, unique=True), st.integers(0, 99))
def test_a_downloaded_graph_reads_back_as_it_was(names, seed):
    rng, n = np.random.default_rng(seed), len(names)
    upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < 0.5), 1)
    upper[0, 1] = 1
    attributes = pd.DataFrame({"heat": rng.normal(size=n)})
    graph = ge.as_graph(
        upper + upper.T, names=names, positions=rng.random((n, 2)), attributes=attributes
    )
    again = ge.read_graph(File("e.csv", edge_csv(graph)), File("n.csv", node_csv(graph)))
    assert again.names.astype(str).tolist() == names
    assert not again.directed
    np.testing.assert_array_equal(again.weights.toarray(), graph.weights.toarray())
    np.testing.assert_array_equal(again.positions, graph.positions)
    np.testing.assert_array_equal(again.attributes["heat"], attributes["heat"])


def test_station_numbers_above_readings_are_a_header():
    def table(top, line):
        rows = [top, *(line.format(day, ("dry", "wet")[day % 2]) for day in range(10, 30))]
        return read_table(File("readings.csv", "\n".join(rows).encode()))

    ids = "2201,2209,2915,3522,5600"
    for readings in ("1.5,2.5,3.5,4.5,5.5", "1,2,3,2,1"):
        clear = table(f"time,{ids},sky", f"2014-01-{{}},{readings},{{}}")
        assert (clear.columns[1], len(clear), clear.header_doubt) == ("2201", 20, None)
    assert table(ids, "1.5,2.5,3.5,4.5,5.5").header_doubt is not None
    assert table(f"{ids},dry", "{},2,3,4,5,{}").header is None
