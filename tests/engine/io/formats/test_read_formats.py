"""Graphs from every format that is not a table, and from real files."""

import gzip
import json
import pickle
import struct
import zlib

import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy import sparse

import gcnn_engine as ge
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.write import edge_csv
from tests.files import read, saved
from tests.graphs import random_graph

SQUARE = [[0, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]
CORNERS = "0 0 0\n1 0 0\n1 1 0\n0 1 1\n"
PLY = (
    "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    "property uchar red\nelement face 1\nproperty list uchar int vertex_index\nend_header\n"
)
HUGE = 10**12


def write_json(graph, stream):
    stream.write(json.dumps(nx.node_link_data(graph, edges="links")).encode())


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("graphml", nx.write_graphml),
        ("gexf", nx.write_gexf),
        ("gml", nx.write_gml),
        ("json", write_json),
    ],
)
def test_what_networkx_writes(suffix, write, directed):
    source = nx.DiGraph() if directed else nx.Graph()
    names = ["007", "NA", "null", "Zoë & <co>", "lone"]
    for at, name in enumerate(names):
        source.add_node(name, x=at / 2, y=at * 2.0, heat=280.5 + at, team="ab"[at % 2])
    source.add_weighted_edges_from([("007", "NA", 1e-5), ("null", "NA", 2.0)])
    source.add_edge("null", names[3])
    data = saved(lambda stream: write(source, stream))
    graph = read(f"G.{suffix.upper()}.gz", gzip.compress(data))
    assert graph.names.tolist() == names
    assert graph.directed == directed
    dense = nx.to_numpy_array(source)
    np.testing.assert_array_equal(graph.weights.toarray(), np.maximum(dense, dense.T))
    assert graph.positions.tolist() == [[at / 2, at * 2] for at in range(5)]
    assert graph.attributes.loc["NA"].to_dict() == {"heat": 281.5, "team": "b"}
    assert read("no suffix", data).n_edges == 3


def test_the_edge_list_that_networkx_writes_by_default():
    source = nx.karate_club_graph()
    graph = read("karate.edgelist", saved(lambda stream: nx.write_edgelist(source, stream)))
    np.testing.assert_array_equal(graph.weights.toarray(), nx.to_numpy_array(source))


def test_gml_with_repeated_edges_and_labels():
    nodes = 'node [ id 5 label "A" ] node [ id 2 label "A" ]'
    edges = "edge [ source 5 target 2 value 1e-1 ] edge [ source 2 target 5 value 2 ]"
    graph = read("g.gml", f"graph [ {nodes} {edges} ]")
    assert graph.names.tolist() == [5, 2]
    assert graph.weights[0, 1] == 2.1


def test_json_links_by_id_by_name_and_by_position():
    for nodes, (source, target) in [
        ([{"id": 2}, {"id": 0}, {"id": 1}], (2, 1)),
        ([{"name": name} for name in "abc"], "ac"),
        ([{"id": name} for name in "abc"], (0, 2)),
    ]:
        text = json.dumps({"nodes": nodes, "edges": [{"source": source, "target": target}]})
        assert read("g.json", text).neighbour_counts.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.npy", lambda stream, matrix: np.save(stream, matrix.toarray())),
        ("g.npz", sparse.save_npz),
        ("g.npz", lambda stream, matrix: np.savez(stream, adjacency=matrix.toarray())),
        ("g.mtx", scipy.io.mmwrite),
        ("g.mtx", lambda stream, matrix: scipy.io.mmwrite(stream, matrix.toarray())),
        (
            "g.mat",
            lambda stream, matrix: scipy.io.savemat(
                stream, {"G": {"W": matrix}}, do_compression=True
            ),
        ),
        ("g.txt", lambda stream, matrix: np.savetxt(stream, matrix.toarray())),
    ],
)
def test_matrices(name, write):
    matrix = random_graph(3).weights
    graph = read(name, saved(lambda stream: write(stream, matrix)))
    np.testing.assert_allclose(graph.weights.toarray(), matrix.toarray())


def test_arrays_beside_a_matrix_describe_its_nodes():
    arrays = {"A": np.array(SQUARE), "xy": np.arange(8.0).reshape(4, 2), "heat": np.arange(4.0)}
    arrays["labels"] = np.array(["007", "b", "c", "d"], dtype=object)
    graph = read("g.mat", saved(lambda stream: scipy.io.savemat(stream, arrays)))
    assert graph.attributes["heat"].to_dict() == {"007": 0, "b": 1, "c": 2, "d": 3}
    np.testing.assert_array_equal(graph.positions, arrays["xy"])
    two = saved(lambda stream: np.savez(stream, A=SQUARE, B=np.ones((4, 4))))
    with pytest.raises(Ambiguous, match='variable="A" or variable="B"'):
        read("g.npz", two)
    assert read("g.npz", two, variable="B").n_edges == 6
    listed = saved(lambda stream: np.savez(stream, edge_index=[[0, 1, 2], [1, 2, 0]], age=range(5)))
    assert read("g.npz", listed).neighbour_counts.tolist() == [2, 2, 2, 0, 0]


def test_pajek_sections():
    text = '*Network n\n% note\n*Vertices 4\n1 "A a" 0.1 0.2\n2 "A a"\n*Arcs\n1 2 3 c Red\n'
    graph = read("g.net", text + "*Edges\n2 3 c Blue\n*Arcslist\n4 1 2\n")
    assert graph.arcs.toarray().tolist() == [[0, 3, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [1, 1, 0, 0]]
    assert graph.attributes["label"].dropna().to_dict() == {1: "A a", 2: "A a"}
    assert read("g.net", "*Vertices 2\n*Matrix\n0 0.5\n0.5 0\n").weights[0, 1] == 0.5


YED_NODE = (
    '<node id="{0}"><data key="d"><y:ShapeNode><y:Geometry x="1.0" y="{1}"/>'
    "<y:NodeLabel>{0}</y:NodeLabel></y:ShapeNode></data></node>"
)
YED = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" '
    'xmlns:y="http://www.yworks.com/xml/graphml">'
    '<key for="node" id="d" yfiles.type="nodegraphics"/><graph edgedefault="undirected">'
    f"{YED_NODE.format('roof', 0.25)}{YED_NODE.format('floor', 0.75)}"
    '<edge source="roof" target="floor"/></graph></graphml>'
)
PLACED_GML = (
    'graph [ node [ id 0 label "roof" graphics [ x 1.0 y 0.25 ] ] '
    'node [ id 1 label "floor" graphics [ x 1.0 y 0.75 ] ] edge [ source 0 target 1 ] ]'
)


@pytest.mark.parametrize(
    ("name", "content", "sign"),
    [
        ("g.net", '*Vertices 2\n1 "roof" 1 0.25\n2 "floor" 1 0.75\n*Edges\n1 2\n', -1),
        ("g.graphml", YED, -1),
        ("g.gml", 'Creator\t"yFiles"\nVersion\t"2.18"\n' + PLACED_GML, -1),
        ("g.gml", PLACED_GML, 1),
    ],
)
def test_screen_coordinates_are_turned_the_right_way_up(name, content, sign):
    assert read(name, content).positions.tolist() == [[1, sign * 0.25], [1, sign * 0.75]]


def test_a_directed_graph_is_written_with_its_direction():
    graph = read("g.csv", "source,target,weight\na,b,2\nb,a,5\nb,c,1\n")
    again = read("again.csv", edge_csv(graph))
    assert again.arcs.toarray().tolist() == [[0, 2, 0], [5, 0, 1], [0, 0, 0]]
    assert b'"b","c",1,"Directed"' in edge_csv(graph)


def test_metis_with_isolated_nodes_and_both_kinds_of_weight():
    assert read("g.graph", "% c\n4 1\n\n3\n% c\n2\n").neighbour_counts.tolist() == [0, 1, 1, 0]
    graph = read("g.graph", "3 2 011\n7 2 5\n8 1 5 3 2\n9 2 2\n")
    assert graph.weights.toarray().tolist() == [[0, 5, 0], [5, 0, 2], [0, 2, 0]]
    assert graph.attributes["weight 1"].tolist() == [7, 8, 9]


VERTICES = "".join(f"v {line} 1 1 1\n" for line in CORNERS.splitlines())
PACKED = b"".join(
    struct.pack("<fffB", *map(float, line.split()), 200) for line in CORNERS.splitlines()
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.obj", VERTICES + "vn 0 0 1\nvt 0 0\nf 1/1/1 2/1/1 3/1/1 4/1/1\n"),
        ("m.obj", VERTICES + "f -4 -3 -2 -1\n"),
        ("m.obj", VERTICES + "l 1 2 3 4 1\n"),
        ("m.off", f"OFF\n# a square\n4 1 0\n{CORNERS}\n4 0 1 2 3 255 0 0\n"),
        ("m.ply", PLY.format("ascii") + CORNERS.replace("\n", " 200\n") + "4 0 1 2 3\n"),
        (
            "m.ply",
            PLY.format("binary_little_endian").encode()
            + PACKED
            + struct.pack("<B4i", 4, 0, 1, 2, 3),
        ),
    ],
    ids=["obj", "obj backwards", "obj lines", "off", "ply", "binary ply"],
)
def test_a_face_gives_its_sides_and_no_diagonal(name, content):
    graph = read(name, content)
    assert graph.weights.toarray().tolist() == SQUARE
    assert graph.positions[3].tolist() == [0, 1, 1]
    assert graph.notices == ()
    assert graph.attributes.to_dict("list") == ({"red": [200] * 4} if "ply" in name else {})


@pytest.mark.parametrize("layout", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("seed", range(3))
def test_ply_with_mixed_polygons_face_colours_textures_and_loose_edges(layout, seed):
    rng = np.random.default_rng(seed)
    points, heat = rng.integers(99, size=(40, 3)), rng.integers(-300, 300, 40)
    faces = [rng.choice(38, size, replace=False) for size in rng.choice([3, 3, 3, 4, 5], 30)]
    header = (
        f"ply\r\nformat {layout} 1.0\r\ncomment element of style\r\nelement vertex 40\r\n"
        "property short heat\r\nproperty float x\r\nproperty float64 y\r\nproperty float z\r\n"
        "element face 30\r\nproperty uchar red\r\nproperty list uchar uint vertex_indices\r\n"
        "property list uint8 float texcoord\r\n"
        "element edge 1\r\nproperty int vertex1\r\nproperty int vertex2\r\nend_header\r\n"
    )
    rows = [("hfdf", [warmth, *point]) for warmth, point in zip(heat, points, strict=True)]
    for face in faces:
        n = len(face)
        rows.append((f"BB{n}IB{2 * n}f", [200, n, *face, 2 * n, *[0.5] * (2 * n)]))
    rows.append(("ii", [0, 39]))
    if layout == "ascii":
        body = "".join(" ".join(map(str, row)) + "\r\n" for _, row in rows).encode()
    else:
        order = ">" if "big" in layout else "<"
        body = b"".join(struct.pack(order + codes, *row) for codes, row in rows)
    expected = nx.empty_graph(40)
    for face in [*faces, [0, 39]]:
        nx.add_cycle(expected, face)
    graph = read("m.ply", header.encode() + body)
    np.testing.assert_array_equal(graph.weights.toarray(), nx.to_numpy_array(expected))
    np.testing.assert_array_equal(graph.positions, points)
    assert graph.attributes.to_dict("list") == {"heat": heat.tolist()}
    with pytest.raises(ge.InputError, match="cut short"):
        read("m.ply", header.encode() + body[: len(body) // 2])


def huge_mat():
    packed = zlib.compress(struct.pack("<II", 14, 2**32 - 8))
    return (
        b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed
    )


def sparse_npz(**changes):
    parts = {"format": "csr", "shape": [2, 2], "data": [1.0], "indices": [1], "indptr": [0, 1, 1]}
    return saved(lambda stream: np.savez(stream, **parts | changes))


REFUSED = [
    ("g.mtx", f"%%MatrixMarket matrix coordinate pattern general\n{HUGE} {HUGE} 1\n1 2\n", "limit"),
    ("g.mtx", "%%MatrixMarket matrix array real general\n9000000 9000000\n1\n", "too short"),
    ("g.net", f"*Vertices {HUGE}\n*Edges\n1 2\n", "limit"),
    ("g.graph", f"{HUGE} 1\n2\n1\n", "limit"),
    ("g.off", f"OFF\n{HUGE} 0 0\n", "limit"),
    ("g.ply", PLY.format("ascii").replace("vertex 4", f"vertex {HUGE}"), "limit"),
    ("out.g", f"% sym unweighted\n% 1 {HUGE} {HUGE}\n1 2\n", "limit"),
    ("g.npz", sparse_npz(shape=[HUGE, HUGE]), "limit"),
    ("g.mat", huge_mat(), "unpacks to more than"),
    ("g.npz", sparse_npz(indices=[10**6]), "Cannot read g.npz"),
    ("g.npy", saved(lambda stream: np.save(stream, np.array([{}, {}]))), "pickled"),
    ("g.npz", saved(lambda stream: np.savez(stream, a=np.array([{}, {}]))), "pickled"),
    ("g.gpickle", pickle.dumps({}), "a pickle"),
    ("g.mat", b"MATLAB 7.3 MAT-file", "HDF5"),
    ("g.graph", "3 2\n2\n1 9\n2\n", "line 3, column 2 holds '9' where a node from 1 to 3"),
    ("g.graph", "5 2\n2\n1 3\n2", "declares 5 nodes but has lines for 3"),
    ("g.net", "*Vertices 2\n*Edges\n1 2 heavy\n", "line 3, column 3 holds 'heavy'"),
    ("g.obj", VERTICES + "f 1 2 9\n", "not one of its 4 vertices"),
    ("g.ply", "ply\nformat ascii 1.0\n", "end_header"),
    ("g.graphml", "<graphml><graph>", "as GraphML: no element found: line 1"),
    ("g.json", '{"nodes": ["a"], "links": [{"source": "a", "target": "z"}]}', "row 1.*'z'"),
    ("g.json", '{"nodes": [0, 1], "links": [{"source": 0, "target": 1, "weight": NaN}]}', "NaN"),
    ("g.json", "[1, 2]", "not node-link JSON"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[0] for case in REFUSED])
def test_refusals(name, content, message):
    with pytest.raises(ge.InputError, match=message):
        read(name, content)


def test_real_files_in_every_format(data_dir):
    folder = data_dir / "formats"
    for name, facts in json.loads((folder / "expected.json").read_text())["files"].items():
        nodes = folder / facts["node_table"] if "node_table" in facts else None
        graph = ge.read_graph(folder / name, nodes=nodes)
        found = {
            "nodes": graph.n_nodes,
            "undirected_edges": graph.n_edges,
            "directed": graph.directed,
            "weighted": graph.weighted,
            "self_loops": graph.self_loops,
            "components": graph.n_components,
        }
        assert found == {key: facts[key] for key in found}, name
        if not graph.directed and not graph.self_loops:
            assert graph.weights.sum() / 2 == pytest.approx(facts["weight_sum"]), name
    assert "holds GraphML" in ge.read_graph(folder / "graph_6.gml").notices[0]
    assert "commented out" in ge.read_graph(folder / "ca-netscience.mtx").notices[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("large/ca-AstroPh.txt", 18_772, 198_050),
        ("large/wiki-Vote.txt", 7_115, 100_762),
        ("large/blogcatalog.mat", 10_312, 333_983),
        ("large/wing.graph", 62_032, 121_544),
        ("large/stanford-bunny.obj", 35_947, 104_288),
        ("geometric/airfoil.mat", 4_253, 12_289),
        ("geometric/minnesota.mat", 2_642, 3_303),
        ("series/los_adj.csv", 207, 1_313),
        ("series/chickenpox.json", 20, 41),
        ("cora-linqs/cora.cites", 2_708, 5_278),
    ],
)
def test_published_counts(data_dir, name, nodes, edges):
    graph = ge.read_graph(data_dir / name)
    assert (graph.n_nodes, graph.n_edges) == (nodes, edges)


def test_time_series_read_as_points_say_so_and_stay_as_signals():
    series = np.random.default_rng(0).normal(size=(3, 9))
    arrays = {"value": series, "station": np.array(["Brest", "Vannes", "Auray"], dtype=object)}
    graph = read("weather.mat", saved(lambda stream: scipy.io.savemat(stream, arrays)))
    assert graph.names.tolist() == ["Brest", "Vannes", "Auray"]
    np.testing.assert_array_equal(graph.attributes, series)
    assert "each row of 'value' is one, with its 9 values as coordinates" in graph.notices[0]


def test_what_is_no_path_is_sent_to_as_graph():
    with pytest.raises(ge.InputError, match=r"not a list.*as_graph"):
        ge.read_graph(SQUARE)
