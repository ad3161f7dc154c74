"""Graphs from tables: edge lists, node tables, matrices and points."""

import numpy as np
import pytest

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous

EDGES = "source,target,weight\n007,NA,0.5\nNA,null,2\nnull,007,1.25\nnull,Ann,3\n"
TIES = {("007", "NA"): 0.5, ("NA", "null"): 2, ("007", "null"): 1.25, ("Ann", "null"): 3}


def read(text, nodes=None, **options):
    return ge.read_graph(
        File("g.csv", text.encode()), nodes and File("n.csv", nodes.encode()), **options
    )


def ties(graph):
    names = graph.names.tolist()
    return {tuple(sorted((names[i], names[j]))): w for i, j, w in zip(*graph.edges(), strict=True)}


def columns(text, order):
    return "".join(
        ",".join([*line.split(","), "9"][at] for at in order) + "\n" for line in text.split()
    )


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        EDGES.replace("source,target,weight", " SOURCE ,Target,Weight (kg)"),
        EDGES.replace("source,target", "From node,To node"),
        EDGES.replace("source,target", "person,friend"),
        EDGES.partition("\n")[2],
        "# source target weight\n" + EDGES.partition("\n")[2].replace(",", " "),
        "\ufeffOur ties\n\n" + EDGES.replace(",", ";").replace(".", ",") + ";;\n",
        columns(EDGES, [2, 1, 0]),
        columns(EDGES, [3, 0, 1, 2]).replace("9,source", "year,source"),
        ",Ann,007,NA,null\n007,,,0.5,1.25\nNA,,0.5,-,2\nnull,3,1.25,2,\nAnn,0,0,0,3\n",
    ],
)
def test_the_same_ties_in_other_tables(text):
    assert ties(read(text)) == TIES


def test_node_order():
    assert read(EDGES).names.tolist() == ["007", "NA", "null", "Ann"]
    assert read("u,v\n10,2\n2,-1\n").names.tolist() == [-1, 2, 10]
    assert read("u,v\n9000000000,2\n2,5\n").names.tolist() == [2, 5, 9000000000]
    assert read("u,v\n7,007\n07,7\n").names.tolist() == ["7", "007", "07"]
    assert read("u,v\n1,2.0\n2,3.0\n").names.tolist() == [1, 2, 3]
    assert read("u,v\n1.1,1.10\n1.10,2\n").names.tolist() == ["1.1", "1.10", "2"]
    assert read("#ai,#ml\n#ml,#data\n").names.tolist() == ["#ai", "#ml", "#data"]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_list_equals_its_brute_force_matrix(seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([rng.integers(12, size=(80, 2)), rng.integers(1, 9, 80)])
    names = [f"v{node}" if seed % 2 else 5 * node for node in range(12)]
    graph = read("src,dst,w\n" + "".join(f"{names[i]},{names[j]},{w}\n" for i, j, w in rows))
    dense = np.zeros((12, 12))
    for i, j, w in rows:
        dense[i, j] += w * (i != j)
    order = [graph.index(name) for name in names]
    np.testing.assert_array_equal(
        graph.weights.toarray()[order][:, order], np.maximum(dense, dense.T)
    )


def test_a_node_table_gives_order_positions_attributes_and_isolated_nodes():
    nodes = "Y,Team,ID,X,heat,zip\n1,red,Ann,0,280,01234\n2,,lone,5,280,9\n3,b,null,6,280,9\n"
    graph = read(EDGES, nodes + "4,b,NA,7,280,9\n5,b,007,8,280,9\n")
    assert graph.names.tolist() == ["Ann", "lone", "null", "NA", "007"]
    assert ties(graph) == TIES
    assert graph.positions.tolist() == [[0, 1], [5, 2], [6, 3], [7, 4], [8, 5]]
    assert graph.attributes.loc["Ann"].tolist() == ["red", 280, "01234"]
    lap = ge.laplacian(graph, "combinatorial")
    smooth = ge.Chebyshev.fit(lambda values: np.exp(-values), lap, K=25)
    np.testing.assert_allclose(smooth.apply(lap, graph.attributes["heat"]), 280, rtol=1e-6)


def test_a_node_table_that_lacks_nodes_loses_no_edge():
    graph = read(EDGES, "id,x,y\nnull,1,2\nAnn,3,4\n")
    assert ties(graph) == TIES
    assert graph.positions is None
    assert graph.attributes["x"].dropna().to_dict() == {"null": 1, "Ann": 3}
    assert "no row for 2 nodes, such as '007'" in graph.notices[0]
    assert ties(read("u,v\n1,2\n2,3\n", "id,age\n2,5\nextra,6\n")) == {("1", "2"): 1, ("2", "3"): 1}


def test_a_node_table_may_spell_some_names_otherwise():
    edges = "from,to\nSt-Malo,Brest\nBrest,Auray\nAuray,auray\n"
    graph = read(edges, "id,age\nAuray,1\nST MALO,2\nBrest,3\n")
    assert ties(graph) == ties(read(edges))
    assert graph.attributes["age"].dropna().to_dict() == {"Auray": 1, "St-Malo": 2, "Brest": 3}
    assert "'St-Malo' to 'ST MALO'" in " ".join(graph.notices)
    assert "no row for 1 node, such as 'auray'" in " ".join(graph.notices)


@pytest.mark.parametrize(("own", "drawn"), [("lon,lat", "x,y"), ("x,y", "lon,lat")])
def test_a_node_tables_coordinates_do_not_change_how_points_are_joined(own, drawn):
    points = f"id,{own}\na,0,80\nb,20,80\nc,0,70\nd,30,60\n"
    graph = read(points, f"id,{drawn}\na,1,1\nb,2,2\nc,3,1\nd,4,2\n", k=1)
    assert ties(graph) == ties(read(points, k=1))
    assert graph.geographic == (drawn == "lon,lat")


def test_a_node_table_for_a_matrix_without_names():
    matrix = "0,0.5,0\n0.5,0,2\n0,2,0\n"
    assert read(matrix, "name,age\nc,1\nb,2\na,3\n").names.tolist() == ["c", "b", "a"]
    assert read(matrix, "id,age\n3,30\n1,10\n2,20\n").attributes["age"].tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    ("text", "nodes", "message"),
    [
        (EDGES.replace("1.25", "lots"), None, "row 4, column 'weight' holds 'lots'"),
        (EDGES.replace("Ann", ""), None, "row 5, column 'target' is empty"),
        (
            EDGES.replace(",2", ","),
            None,
            r"1 edge .* NA to null \(in g.csv, row 3, column 'weight'",
        ),
        (columns(EDGES, [1, 2]), None, "no source column"),
        (EDGES, "id,age\nAnn,1\nNA,2\nAnn,3\n", "n.csv, row 4, column 'id' holds 'Ann'"),
        ("u,v\n1,2\n2,3\n", "id,age\n11,1\n12,2\n13,3\n", "No column of n.csv"),
        (EDGES, "id,age\nBob,1\nCyd,2\n", "No column of n.csv holds the graph's node names"),
        (",a,b,c\na,0,1,1\nb,1,0,x\nc,1,1,0\n", None, "row 3, column 'c' holds 'x'"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nd,1,1,0\n", None, "row 4, column 1 holds 'd'"),
        (",a,b,c\na,0,1,1\nb,1,0,1\n", None, "no row for column 'c'"),
        ("lat,lon\n48,2\n123,4\n", None, "row 3, column 'lat' holds '123'"),
        ("Paris Rome\nNew York Paris\nRome Oslo\nOslo Paris\n", None, "row 2 has more words"),
    ],
)
def test_faults_are_named(text, nodes, message):
    with pytest.raises(ge.InputError, match=message):
        read(text, nodes)


def test_a_table_that_could_be_three_things_is_not_guessed():
    text = "0,1,2\n1,0,3\n2,3,0\n"
    with pytest.raises(Ambiguous, match="edge list or an adjacency matrix or a table of points"):
        read(text)
    assert ties(read(text, kind="edges")) == {(0, 1): 3}
    assert ties(read(text, kind="matrix")) == {(0, 1): 1, (0, 2): 2, (1, 2): 3}
    assert read(text, kind="points").positions.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    with pytest.raises(Ambiguous, match="edge list or a table of points"):
        read("120,45\n300,80\n17,250\n64,9\n")


def test_a_first_row_that_could_be_a_header_is_not_guessed():
    text = "person,friend\nAnn,Bob\nBob,Cyd\n"
    with pytest.raises(Ambiguous, match="header=True or header=False"):
        read(text)
    assert [read(text, header=header).n_edges for header in (True, False)] == [2, 3]
    assert read(text, source="Person", target="friend").n_edges == 2


@pytest.mark.parametrize(
    "text",
    [
        "u,v\nv,w\nw,u\n",
        "start,a\na,b\nb,end\n",
        "Ann,key\nkey,value\nvalue,Ann\n",
        "v0 v1\nv1 v2\nv2 v3\n",
    ],
)
def test_nodes_named_like_columns_lose_no_edge(text):
    assert read(text).n_edges == 3


def test_distances_are_never_taken_for_similarities_unasked():
    text = "from,to,Distance (km)\na,b,0\nb,c,10\nc,d,20\n"
    with pytest.raises(Ambiguous, match="distances=True or distances=False or weight=False"):
        read(text)
    similar = ties(read(text, distances=True))
    assert list(similar.values()) == pytest.approx(np.exp([0, -1, -4]))
    assert ties(read(text, distances=False)) == {("b", "c"): 10, ("c", "d"): 20}
    with pytest.raises(Ambiguous, match="-10 from b to c"):
        read(text.replace("10", "-10"), distances=True)


def test_an_unfamiliar_column_can_be_named_as_the_weight():
    text = "source,target,calls,texts\na,b,4,1\nb,c,2,7\n"
    assert ties(read(text, weight="Calls")) == {("a", "b"): 4, ("b", "c"): 2}
    assert not read(EDGES, weight=False).weighted
    assert not read("# Temporal edges\n1 2 1254192988\n2 3 1254194656\n").weighted


def test_bad_weights_and_direction():
    text = "source,target,weight\na,b,-2\nb,a,4\nb,c,1\n"
    assert ties(read(text, bad_weights="abs", symmetrize="sum")) == {("a", "b"): 6, ("b", "c"): 1}
    assert ties(read(text, bad_weights="drop", symmetrize="mean")) == {
        ("a", "b"): 2,
        ("b", "c"): 0.5,
    }
    assert not read(EDGES, directed=False).directed
    mixed = read("Source,Target,Type\na,b,Undirected\nb,c,Directed\n")
    assert mixed.arcs.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]


def test_snap_and_konect_comments():
    assert not read("# Undirected graph: g\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n").directed
    assert read("% sym unweighted\n% 2 5 5\n1 2\n2 3\n").n_nodes == 5
    assert ties(read("% bip unweighted\n1 1\n2 1\n")) == {
        ("left 1", "right 1"): 1,
        ("left 2", "right 1"): 1,
    }


def test_latitude_and_longitude_get_great_circle_distances():
    # On a flat map a and b would be the furthest apart; on the globe they are the nearest.
    places = "name,latitude,longitude\na,0,179°30'E\nb,0,179°30'W\nc,0,177.5\n"
    graph = read(places, k=1)
    assert graph.geographic
    assert graph.positions[:, 0].tolist() == [179.5, -179.5, 177.5]
    # σ is the mean distance to the nearest point: 1°, 1° and 2°.
    assert ties(graph) == pytest.approx({("a", "b"): np.exp(-9 / 16), ("a", "c"): np.exp(-9 / 4)})
    roads = read("from,to\na,b\na,c\n", places, distances=True)
    assert ties(roads) == pytest.approx({("a", "b"): np.exp(-4 / 9), ("a", "c"): np.exp(-16 / 9)})


def test_points_with_many_features():
    points = np.random.default_rng(0).normal(size=(20, 5))
    rows = [f"p{at}," + ",".join(map(str, row)) + f",{at % 3}" for at, row in enumerate(points)]
    graph = read("\n".join(["sample,a,b,c,d,e,label", *rows]), k=3)
    np.testing.assert_allclose(graph.weights.toarray(), ge.knn_graph(points, 3).weights.toarray())
    assert graph.attributes.loc["p4", "label"] == 1
