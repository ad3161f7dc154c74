"""Files as Gephi, Pajek, Fortran, pandas, MATLAB and spreadsheets save them."""

import io
import json
import pickle
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.tables.read import read_table
from tests.files import read, saved

pytestmark = pytest.mark.filterwarnings("ignore::gcnn_engine.io.questions.AssumptionWarning")

ARCS = np.array([[0, 2, 0], [0, 0, 5], [0, 0, 0.0]])


def test_graphml_with_nesting_defaults_and_both_directions():
    text = """<graphml><key id="w" attr.name="weight" attr.type="double"><default>5</default></key>
    <graph edgedefault="undirected"><node id="a"/>
      <node id="g"><graph edgedefault="directed"><node id="b"/>
        <node id="h"><graph edgedefault="directed"><node id="c"/></graph></node>
        <edge source="b" target="c"/></graph></node>
      <edge source="a" target="b"><data key="w">2</data></edge><edge source="b" target="a"/>
      <edge source="c" target="a" directed="true"><data key="w">1</data></edge>
    </graph></graphml>"""
    graph = read("g.graphml", text)
    assert graph.names.tolist() == list("agbhc")
    assert graph.arcs.toarray()[::2, ::2].tolist() == [[0, 7, 0], [7, 0, 5], [1, 0, 0]]


def test_gexf_13():
    text = """<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">
    <graph defaultedgetype="directed"><attributes class="node">
      <attribute id="0" title="rank" type="byte"><default>9</default></attribute>
      <attribute id="1" title="mass" type="bigdecimal"/>
      <attribute id="2" title="tags" type="listinteger"/></attributes>
    <nodes><node id="0" label="a"><viz:color hex="#FF7700" alpha="0.5"/><attvalues>
      <attvalue for="0" value="3"/><attvalue for="1" value="0.25"/>
      <attvalue for="2" value="[1, 2]"/></attvalues>
      <nodes><node id="1" label="b"/></nodes></node><node id="2" label="c"/></nodes>
    <edges><edge id="7" source="0" target="1" weight="2.0"/>
      <edge id="8" source="1" target="2" type="undirected"/></edges></graph></gexf>"""
    graph = read("g.gexf", text)
    assert graph.arcs.toarray().tolist() == [[0, 2, 0], [0, 0, 1], [0, 1, 0]]
    assert graph.attributes["rank"].to_dict() == {"a": 3, "b": 9, "c": 9}
    assert graph.attributes.loc["a", "mass"] == 0.25


@pytest.mark.parametrize("number", ["1.0D+02", "1.d2", "0.1+003", "100"])
@pytest.mark.parametrize("field", ["real", "integer"])
def test_matrix_market_from_fortran(number, field):
    text = f"%%MatrixMarket matrix coordinate {field} symmetric\n3 3 2\n2 1 {number}\n3 2 2.5\n"
    assert read("g.mtx", text).degrees.tolist() == [100, 102.5, 2.5]


def test_a_pajek_project_gives_its_network():
    other = "*{} x\n*Vertices 3\n1\n2\n1\n"
    network = '*Network n\n*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n1 2 2\n2 3 5\n'
    text = other.format("Vector") + other.format("Partition") + network + other.format("Vector")
    np.testing.assert_array_equal(read("g.txt", text).arcs.toarray(), ARCS)


def test_pytorch_geometric_temporal():
    series = np.arange(12.0).reshape(4, 3)
    content = {"edges": [[0, 1], [1, 2]], "weights": [2, 5], "FX": series.tolist()}
    graph = read("g.json", json.dumps(content | {"node_ids": {"c": 2, "a": 0, "b": 1}}))
    np.testing.assert_array_equal(graph.arcs.toarray(), ARCS)
    np.testing.assert_array_equal(graph.attributes.loc[["a", "b", "c"]], series.T)
    stops = [{"bus_stop": 50 + at, "lon": 5e5 + at, "lat": 6e6, "y": [1, 2]} for at in range(3)]
    links = [{"source": 50, "target": 52, "weight": 3}]
    graph = read("g.json", json.dumps({"nodes": stops, "links": links}))
    assert dict(zip(graph.names, graph.degrees, strict=True)) == {50: 3, 51: 0, 52: 3}
    assert (graph.positions[2].tolist(), graph.geographic) == ([500_002, 6e6], False)


def test_parquet_edges_nodes_and_matrices():
    edges = pd.DataFrame({"src": ["007", "7"], "dst": ["7", "c"], "calls": [2, 5]}, [4, 9])
    edges["route"] = [[1, 2], [3]]
    nodes = pd.DataFrame({"age": [1, 2, 3]}, pd.Index(["007", "7", "c"], name="id"))
    graph = read("e.parquet", edges.to_parquet(), nodes=File("n", nodes.to_parquet()))
    np.testing.assert_array_equal(graph.arcs.toarray(), ARCS)
    assert graph.attributes["age"].to_dict() == {"007": 1, "7": 2, "c": 3}
    matrix = pd.DataFrame(ARCS, list("abc"), list("abc")).to_parquet()
    np.testing.assert_array_equal(read("m.parquet", matrix).arcs.toarray(), ARCS)


def test_an_array_with_a_value_for_each_edge_is_the_weight():
    arrays = {"edge_index": [[0, 1], [1, 2]], "flow": [2, 5]}
    graph = read("g.npz", saved(lambda stream: np.savez(stream, **arrays)))
    np.testing.assert_array_equal(graph.arcs.toarray(), ARCS)


def hdf5(fill, matlab=False):
    h5py = pytest.importorskip("h5py", reason="h5py has no wheels for Python 3.15")
    with h5py.File(stream := io.BytesIO(), "w", userblock_size=512 if matlab else 0) as root:
        fill(root)
    return b"MATLAB 7.3" + stream.getvalue()[10:] if matlab else stream.getvalue()


def put(group, name, values=None, **attributes):
    item = group.create_group(name) if values is None else group.create_dataset(name, data=values)
    for key, value in attributes.items():
        item.attrs[key] = np.bytes_(value) if isinstance(value, str) else value
    return item


def test_hdf5_arrays():
    def fill(root):
        root["graph/adjacency"], root["graph/names"] = ARCS, ["a", "b", "Zoë"]
        root["pos"], root["version"] = np.eye(3, 2), 2

    graph = read("g.bin", hdf5(fill))
    np.testing.assert_array_equal(graph.arcs.toarray(), ARCS)
    np.testing.assert_array_equal(graph.positions, np.eye(3, 2))
    assert graph.names.tolist() == ["a", "b", "Zoë"]


@pytest.mark.parametrize("dense", [True, False])
def test_matlab_73(dense):
    def fill(root):
        struct, matrix = put(root, "G", MATLAB_class="struct"), sparse.csc_array(ARCS)
        if dense:
            put(struct, "W", ARCS.T, MATLAB_class="double")
        else:
            group = put(struct, "W", MATLAB_class="double", MATLAB_sparse=3)
            group.update(
                data=matrix.data, ir=np.uint64(matrix.indices), jc=np.uint64(matrix.indptr)
            )
        texts = {name: np.uint16([[ord(letter)] for letter in name]) for name in ("a", "bb", "ë")}
        cells = [put(root, f"#refs#/{key}", texts[key], MATLAB_class="char").ref for key in texts]
        put(root, "labels", [cells], MATLAB_class="cell")
        put(root, "heat", [[1.0, 2, 3]], MATLAB_class="double")

    graph = read("g.mat", hdf5(fill, matlab=True), variable="G.W")
    np.testing.assert_array_equal(graph.arcs.toarray(), ARCS)
    assert graph.attributes["heat"].to_dict() == {"a": 1, "bb": 2, "ë": 3}


def fixed_frame(root):
    frame = put(root, "df", pandas_type="frame")
    put(frame, "axis0", np.array([b"from", b"weight", b"to"]), kind="string")
    put(frame, "axis1", [0, 1], kind="integer")
    put(frame, "block0_items", np.array([b"weight"]), kind="string")
    put(frame, "block0_values", [[2.0], [5.0]], transposed=1)
    put(frame, "block1_items", np.array([b"from", b"to"]), kind="string")
    put(frame, "block1_values", [[0, 1], [1, 2]], transposed=1)


def test_pandas_fixed_table():
    np.testing.assert_array_equal(read("g.h5", hdf5(fixed_frame)).arcs.toarray(), ARCS)
    assert read_table(File("t.h5", hdf5(fixed_frame))).columns == ["from", "weight", "to"]


def test_hdf5_opens_no_pickle_and_no_other_file(tmp_path):
    h5py = pytest.importorskip("h5py", reason="h5py has no wheels for Python 3.15")
    (other := tmp_path / "other").write_bytes(ARCS.tobytes())

    def pickled(root):
        fixed_frame(root)
        block = root.create_dataset("df/block2_values", (1,), h5py.vlen_dtype(np.uint8))
        block[0] = np.frombuffer(pickle.dumps(["a", "b"]), np.uint8)

    for fill, cause in [
        (pickled, "pandas pickles"),
        (lambda root: root.update(W=h5py.ExternalLink(other, "W")), "other files"),
        (lambda root: root.create_dataset("W", (3, 3), "f8", external=other), "other files"),
        (lambda root: root.create_dataset("W", (10**6, 10**6), "f8", chunks=True), "unpacks to"),
    ]:
        with pytest.raises(ge.InputError, match=cause):
            read("g.h5", hdf5(fill))


def workbook(old=b"", new=b""):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["source", "target", "weight"], ["a", "b", "=1+1"], ["b", "c", 5]):
        book.active.append(row)
    source = zipfile.ZipFile(io.BytesIO(saved(book.save)))
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(
                name, source.read(name).replace(b"<v />", b"<v></v>").replace(old, new)
            )
    return stream.getvalue()


def test_workbooks_that_cannot_be_read_say_why():
    assert read("g.xlsx", workbook(b"<v></v>", b"<v>2</v>")).degrees.tolist() == [2, 7, 5]
    strict = b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"
    for data, cause in [
        (workbook(), "1 formula .* in C2"),
        (workbook(b"<v></v>", b"<v>0</v>"), "1 formula .* in C2"),
        (workbook(*strict), "Strict Open XML"),
        (workbook()[:-200], "cut off"),
    ]:
        with pytest.raises(ge.InputError, match=cause):
            read("g.xlsx", data)


WHEEL = nx.wheel_graph(7)
GAL = "".join(f"{at} {len(WHEEL[at])}\n{' '.join(map(str, WHEEL[at]))}\n" for at in WHEEL)
LOCS = "".join(f"{at + 1}\t{36 * at - 162}\t0.{at % 5 + 1}1\tE{at}.\n" for at in range(10))
NAMED = [
    ("g.json", '{"name": "a", "type": "FeatureCollection", "features": []}', "GeoJSON"),
    ("g.txt", "7\n" + GAL, "GAL"),
    ("g.txt", "0 7 counties FIPS\r\n" + GAL.replace("\n", "\r\n"), "GAL"),
    ("g.txt", "3\n1 1\n2\n2 2\n1 3\n3 1\n2\n", "GAL"),
    ("g.locs", LOCS, "EEGLAB"),
    ("g.txt", LOCS, "EEGLAB"),
    ("g.csv", "labels,theta,radius\nFz,0,0.25\nC3,-90,0.26\n", "EEGLAB"),
    ("g.xml", '<?xml version="1.0"?><graph><node id="1"/></graph>', "XML that is not read"),
    ("g.dat", pickle.dumps({}), "a pickle"),
    ("g.dat", np.random.default_rng(0).bytes(500), "is binary"),
    ("g.csv", np.arange(50.0).tobytes(), "is binary"),
    ("g.h5", b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
    ("g.parquet", b"PAR1" + bytes(99), "Parquet"),
    ("g.npz", saved(lambda stream: np.savez(stream, W=ARCS))[:-40], "cut off"),
    ("g.json", '{"edge_mapping": {}, "y": []}', "change with time"),
    ("g.clu", "*Vertices 3\n1\n2\n1\n", "no Pajek network"),
    ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1,5\n", "line 3.*'1,5'"),
    ("g.graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
    ("g.gexf", "<gexf><graph><node/></graph></gexf>", r"as GEXF\. It is damaged"),
]


@pytest.mark.parametrize(("name", "content", "cause"), NAMED, ids=[case[2] for case in NAMED])
def test_what_is_not_read_is_named(name, content, cause):
    with pytest.raises(ge.InputError, match=cause) as caught:
        read(name, content)
    assert not isinstance(caught.value, Ambiguous)
