"""Tables and lists that can be misread: each gives the right graph, a question or its cause."""

import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.write import node_csv
from tests.files import saved

pytestmark = pytest.mark.filterwarnings("ignore::gcnn_engine.io.questions.AssumptionWarning")

PLACES = np.random.default_rng(0).random((12, 2)) * 9000
METRES = cdist(PLACES, PLACES).round(1)


def read(content, name="g.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return ge.read_graph(File(name, data), **options)


def asked(content, name="g.csv", **options):
    with pytest.raises(Ambiguous) as caught:
        read(content, name, **options)
    return caught.value.question


def csv(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def ties(graph):
    names = graph.names.astype(str)
    return {frozenset(names[[i, j]]): w for i, j, w in zip(*graph.edges(), strict=True)}


def unweighted(graph):
    return {frozenset(map(str, edge)): 1 for edge in graph.edges}


def gaussian(metres):
    apart = ~np.eye(len(metres), dtype=bool)
    return np.exp(-((metres / metres[apart].mean()) ** 2)) * apart


NAMES = [f"s{at}" for at in range(12)]
PAIRS = [(i, j) for i in range(12) for j in range(12)]
DISTANCES = {
    "bare.csv": csv(METRES),
    "kilometres.txt": csv(METRES / 10_000, " "),
    "labelled.csv": pd.DataFrame(METRES, NAMES, NAMES).to_csv(),
    "triangle.csv": pd.DataFrame(METRES, NAMES, NAMES).where(np.tri(12, dtype=bool)).to_csv(),
    "commented.txt": "# the road network\n" + csv(METRES, " "),
    "array.npy": saved(lambda stream: np.save(stream, METRES)),
    "list.csv": csv((400001 + i, 400001 + j, METRES[i, j]) for i, j in PAIRS),
    "melted.csv": "from,to,value\n" + csv((NAMES[i], NAMES[j], METRES[i, j]) for i, j in PAIRS),
    "twice.csv": "from,to,cost\n" + csv((i, j, METRES[i, j]) for i, j in PAIRS + PAIRS[:30]),
}


@pytest.mark.parametrize("name", DISTANCES)
def test_distances_are_asked_about_and_converted(name):
    assert asked(DISTANCES[name], name).option == "distances"
    graph = read(DISTANCES[name], name, distances=True)
    np.testing.assert_allclose(graph.weights.toarray(), gaussian(METRES))
    assert not read(DISTANCES[name], name, weight=False).weighted


def test_road_distances_need_not_be_exact():
    roads = METRES * np.random.default_rng(1).uniform(1, 1.3, METRES.shape)
    assert asked(csv(roads.round())).option == "distances"
    roads[0, 5] = roads[5, 0] = np.inf
    assert asked(csv(roads.round())).option == "distances"


def test_full_matrices_of_similarities_are_not_asked_about():
    counts = np.triu(np.random.default_rng(2).lognormal(3, 1, (12, 12)).round(), 1)
    for matrix in (gaussian(METRES), 1 - np.eye(12), counts + counts.T):
        np.testing.assert_allclose(read(csv(matrix)).weights.toarray(), matrix)


def test_a_zero_is_one_place_in_a_full_matrix_and_no_edge_in_a_thinned_one():
    places = np.vstack([PLACES, PLACES[:1]])
    metres = cdist(places, places)
    np.testing.assert_allclose(
        read(csv(metres), distances=True).weights.toarray(), gaussian(metres)
    )
    near = np.where(np.quantile(METRES, 0.9) > METRES, METRES, 0)
    graph = read(csv(near), distances=True)
    np.testing.assert_array_equal(graph.weights.toarray() > 0, near > 0)
    assert "of 0 in the matrix as no edge" in " ".join(graph.notices)


ENDS = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]


def edges(**columns):
    return pd.DataFrame(ENDS, columns=["source", "target"]).assign(**columns).to_csv(index=False)


@pytest.mark.parametrize("name", ["calls", "Stärke", "权重", "Jaccard index", "trips per day"])
@pytest.mark.parametrize(
    "others",
    [
        {},
        {"edgeID": [7, 9, 3, 1], "kind": "road", "toll": [True, False, True, True]},
        {"rok": [1999, 2004, 2004, 2020], "seen": 1_700_000_000, "timestep": [1, 1, 2, 2]},
    ],
)
def test_the_one_column_that_is_no_id_or_time_is_the_weight(name, others):
    graph = read(edges(**others, **{name: [0.5, 4, 2, 1]}))
    assert list(map(ties(graph).get, map(frozenset, ENDS))) == [0.5, 4, 2, 1]


def test_ids_and_times_are_no_weights():
    others = {"id": [7, 9, 3, 1], "Jahr": 1999, "seen": 1_700_000_000, "time": [1, 1, 2, 2]}
    assert not read(edges(**others)).weighted


@pytest.mark.parametrize("name", ["Entfernung", "roadlength", "distância", "距离", "drive_time"])
def test_a_column_named_like_a_distance_is_asked_about(name):
    assert asked(edges(**{name: [5, 40, 20, 10]})).option == "distances"


def test_of_several_columns_the_likeliest_is_offered_first():
    channels = {f"channel {letter}": [0.1, 0, 0.3, 0] for letter in "abcdefgh"}
    text = edges(node1_id=[8, 3, 5, 2], **channels, combined_score=[0.9, 0.4, 0.5, 0.7])
    offered = list(asked(text).answers.values())
    assert (offered[0], offered[-1]) == ("combined_score", False)
    assert "node1_id" not in offered
    assert read(text, weight="combined_score").weights.sum() == 5


def test_weights_with_units_or_fortran_exponents_are_not_passed_over():
    assert read(edges(flow=["1.0D+02", "2.5D-01", "1D+00", "1D+00"])).weights.max() == 100
    with pytest.raises(ge.InputError, match="holds '5%'"):
        read(edges(share=["5%", "10%", "1%", "2%"]))


def test_konect_sums_the_repeats_of_a_multigraph():
    body = "1 2\n2 1\n1 2\n2 3\n"
    assert read("% sym positive\n" + body).weights[0, 1] == 3
    assert read("% asym positive\n" + body).arcs[0, 1] == 2
    assert read("% sym unweighted\n" + body).weights[0, 1] == 1
    assert read("% sym multiposweighted\n1 2 2 7\n2 1 3 8\n2 3 1 9\n").weights[0, 1] == 5


@pytest.mark.parametrize(
    ("corner", "order", "answer"),
    [
        ((37, -122), 1, None),
        ((37, -122), -1, None),
        ((60, 10), 1, "latlon"),
        ((60, 10), -1, "lonlat"),
    ],
)
def test_station_numbers_are_names(corner, order, answer):
    degrees = corner + PLACES / 9000
    ids = np.random.default_rng(0).permutation(12) * 37 + 400_001
    text = csv((name, *place[::order]) for name, place in zip(ids, degrees, strict=True))
    if answer:
        assert answer in asked(text).answers.values()
    graph = read(text, coordinates=answer, k=3)
    expected = ge.knn_graph(degrees[:, ::-1], 3, metric="great-circle")
    np.testing.assert_allclose(graph.weights.toarray(), expected.weights.toarray())
    assert graph.names.tolist() == ids.tolist()


def test_an_id_beside_one_value_is_asked_about():
    ids, posts = [407, 401, 950, 333, 612], [0.5, 7.25, 1.5, 9.75, 4.0]
    text = csv(zip(ids, posts, strict=True))
    assert list(asked(text).answers.values()) == ["line", "plane"]
    graph = read(text, coordinates="line", k=1)
    assert set(ties(graph)) == {frozenset(p.split()) for p in ("407 950", "950 612", "401 333")}
    assert read(text, coordinates="plane").positions[:, 0].tolist() == ids


def test_a_blank_diagonal_is_no_corner_above_names():
    def blanked(matrix):
        return csv([["" if i == j else w for j, w in enumerate(r)] for i, r in enumerate(matrix)])

    ring = ge.ring_graph(6).weights.toarray()
    np.testing.assert_array_equal(read(blanked(ring.astype(int))).weights.toarray(), ring)
    text = blanked(gaussian(METRES))
    assert asked(text).option == "header"
    np.testing.assert_allclose(read(text, header=False).weights.toarray(), gaussian(METRES))
    assert read(pd.DataFrame(ring, range(1, 7), range(1, 7)).to_csv()).n_nodes == 6


@pytest.mark.parametrize("header", ["", "sensor_id,east,north\n", "id,lon,lat\n"])
def test_metres_are_coordinates_on_a_plane(header):
    graph = read(header + csv((7 * at, *place) for at, place in enumerate(PLACES + 400_000)))
    np.testing.assert_allclose(graph.positions, PLACES + 400_000)
    assert not graph.geographic


def test_an_impossible_angle_does_not_cost_the_edges():
    nodes = File("n.csv", b"id,lat,lon\na,48,2\nb,-999,3\nc,47,1\nd,46,1\n")
    graph = read(edges(), nodes=nodes)
    assert (graph.n_edges, graph.positions) == (4, None)


GRAPHS = {
    "ring": nx.cycle_graph(9),
    "grid": nx.grid_2d_graph(3, 4),
    "names": nx.relabel_nodes(nx.gnm_random_graph(20, 40, seed=1), "n{}".format),
    "labelled grid": nx.relabel_nodes(nx.cycle_graph(7), lambda at: ("a", at)),
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_what_networkx_writes_as_text(graph):
    expected = unweighted(graph)
    for write in (nx.write_adjlist, nx.write_edgelist):
        assert ties(read(saved(lambda out, write=write: write(graph, out)), "g.txt")) == expected
    bare = "\n".join(nx.generate_adjlist(graph))
    assert ties(read(bare, "g.adjlist")) == ties(read(bare, kind="adjlist")) == expected
    assert "adjlist" in asked(bare, "g.txt").answers.values()
    weighted = graph.copy()
    nx.set_edge_attributes(weighted, np.float64(0.5), "weight")
    for write in (nx.write_weighted_edgelist, nx.write_edgelist):
        data = saved(lambda out, write=write: write(weighted, out))
        assert ties(read(data, "g.edgelist")) == dict.fromkeys(expected, 0.5)
    with pytest.raises(ge.InputError, match="multiline adjacency list"):
        read(saved(lambda out: nx.write_multiline_adjlist(graph, out)), "g.txt")


def test_lists_of_equally_many_neighbours_are_not_weighted_edges():
    text = csv(((at, (at + 1) % 8, (at + 3) % 8) for at in range(8)), " ")
    assert "adjlist" in asked(text).answers.values()


def test_sif():
    text = "heat shock\tpp\tb\tc\nb\tpd\tc\nlone\nc\tpp\td\nb\tpp\tc\n"
    graph = read(text, "g.sif")
    assert graph.names.tolist() == ["heat shock", "b", "c", "lone", "d"]
    assert graph.degrees.tolist() == [2, 2, 3, 0, 1]
    assert ties(read(text, "g.txt", kind=asked(text, "g.txt").remedies[0].value)) == ties(graph)
    ring = csv(((f"g{at}", "pp", f"g{(at + 1) % 5}") for at in range(5)), " ")
    assert read(ring, "g.txt").degrees.tolist() == [2] * 5


CONTACTS = [(20 * at + 5000, i, j) for at, (i, j) in enumerate(nx.petersen_graph().edges)]
DATES = pd.DataFrame(METRES[:, :4], pd.date_range("2012-03-01", periods=12), list("abcd"))
DOUBTFUL = {
    "nodes": ("Id,Label\nann,Ann\nbob,Bob\ncyd,cyd\n", "table of nodes"),
    "readings": (DATES.to_csv(), "readings over time"),
    "half a matrix": (csv(gaussian(METRES)[:7]), "adjacency matrix or a table of points"),
    "a footer": (csv(nx.complete_graph(5).edges, " ") + "Data: survey\n", "'Data:' among node"),
    "time first": (csv(CONTACTS), "edge list or"),
    "relations": (csv((f"tf{at % 4}", "pd", f"g{at}") for at in range(9)), "holds the target"),
    "stations": (csv((at, *(50 + place / 9000)) for at, place in enumerate(PLACES)), "coordinates"),
    "years or counts": (edges(seats=[1950, 2000, 2000, 1980]), "holds the weights"),
    "no target": ("source,day,calls\na,2024-01-15,1\na,2024-02-20,3\n", "no target column"),
    "grouped ids": (csv((f'"5,00{i}"', f'"5,00{j}"', 0.5) for _, i, j in CONTACTS), "edge list or"),
    "windows": ("source,target\nZoë,b\n".encode("cp1252"), "which encoding"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("content", "cause"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_doubt_is_a_question_that_no_answer_brings_back(content, cause):
    assert cause in asked(content)

    def follow(answers):
        try:
            return [read(content, **answers)]
        except Ambiguous as error:
            ways = error.question.remedies
        except ge.InputError:
            return []
        assert not {way.option for way in ways} & set(answers)
        return [graph for way in ways for graph in follow(answers | {way.option: way.value})]

    assert follow({})


def test_the_ends_need_not_come_first():
    text = csv(CONTACTS)
    assert asked(text, kind="edges").option == "source"
    assert ties(read(text, source="column 2", weight=False)) == unweighted(nx.petersen_graph())


def test_an_encoding_for_one_file_spares_the_other():
    nodes = File("n.csv", "id,age\nZoë,1\nb,2\n".encode("utf-16"))
    graph = read("source,target\nZoë,b\n", nodes=nodes, encoding="utf-16")
    assert graph.attributes["age"].to_dict() == {"Zoë": 1, "b": 2}


def test_only_assumptions_warn_and_from_the_callers_line():
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert len(read("source,target,weight\na,a,1\na,b,2\na,b,3\n").notices) == 3
        assert not caught
        graph = read(edges(calls=[4, 2, 7, 1]))
        ge.as_graph(graph, symmetrize="mean")
        read(edges(calls=[4, 2, 7, 1]), weight="calls")
        ge.laplacian(METRES)
    assert [each.category for each in caught] == [ge.AssumptionWarning] * 2
    assert {each.filename for each in caught} == {__file__}
    assert str(caught[0].message) in graph.notices
    assert "triangle inequality" in str(caught[1].message)


def test_a_question_quotes_no_escape_sequence():
    assert "\x1b" not in asked("source,target,weight\n\x1b[2Ja,b,-1\n")


def test_a_header_that_starts_like_a_formula_reads_back():
    graph = ge.as_graph([[0, 1], [1, 0]], attributes={"-log p": [1.5, 2], "=x": [1, 2]})
    again = read("source,target\n0,1\n", nodes=File("n.csv", node_csv(graph)))
    assert again.attributes.columns.tolist() == ["-log p", "=x"]


def test_codes_that_differ_in_a_last_zero_stay_apart():
    nodes = "id,section,size\n" + csv(
        zip(range(9), ["1.1", "1.10", "2.1"] * 3, ["1", "1.0", "2.5"] * 3, strict=True)
    )
    table = read(csv(1 - np.eye(9)), nodes=File("n.csv", nodes.encode())).attributes
    assert table.iloc[:3].to_dict("list") == {
        "section": ["1.1", "1.10", "2.1"],
        "size": [1, 1, 2.5],
    }


def test_masks_may_have_a_row_for_each_split():
    masks = np.arange(8).reshape(2, 4) % 3 == 0
    data = saved(lambda stream: np.savez(stream, W=1 - np.eye(4), train_masks=masks))
    np.testing.assert_array_equal(read(data, "g.npz").attributes.T, masks)


def test_an_array_named_like_a_distance_is_asked_about():
    data = saved(lambda stream: np.savez(stream, road_km=np.where(METRES < 4000, METRES, 0)))
    assert asked(data, "g.npz").option == "distances"
    assert read(data, "g.npz", distances=True).weights.max() <= 1


@pytest.mark.parametrize("name", ["key_presses", "index of association", "year_count"])
def test_a_count_named_after_an_id_or_a_time_is_asked_about(name):
    assert name in asked(edges(**{name: [3, 1, 4, 1]})).answers.values()


def test_gml_with_a_fortran_exponent():
    text = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 weight 2.5D+02 ] ]"
    assert read(text, "g.gml").weights[0, 1] == 250


def test_geojson_that_states_its_type_last():
    with pytest.raises(ge.InputError, match="GeoJSON"):
        read(f'{{"bbox": {list(range(3000))}, "type": "FeatureCollection"}}', "g.json")


@pytest.mark.parametrize("offset", [-1, 1])
def test_half_a_matrix_without_its_diagonal_is_not_shifted(offset):
    half = np.tri(12, k=-1, dtype=bool)
    text = (
        pd.DataFrame(METRES).where(half if offset < 0 else half.T).to_csv(header=False, index=False)
    )
    with pytest.raises(ge.InputError, match="lack its diagonal"):
        read(text, kind="matrix")
    whole = pd.DataFrame(METRES).where(~half if offset > 0 else ~half.T)
    graph = read(whole.to_csv(header=False, index=False), kind="matrix", distances=False)
    np.testing.assert_allclose(graph.weights.toarray(), METRES)
