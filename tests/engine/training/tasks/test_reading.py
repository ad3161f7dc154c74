import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.training import read_task, signal_task
from gcnn_engine.training.comparisons.graphs import aligned

NAMES = ["Oslo", "Bern", "Rome", "Riga", "Kyiv"]
GRAPH = replace(ge.path_graph(5), names=NAMES)
X = np.random.default_rng(0).normal(size=(40, 5)).round(2)
Y = np.where(X[:, 0] > 0, "warm", "cold")
TABLE = pd.DataFrame(X, columns=NAMES).assign(label=Y)
#: They are in no order and tell nothing, so they leave the split as it is.
DAYS = pd.date_range("2020", periods=40)[np.random.default_rng(1).permutation(40)]
DIGEST = signal_task(X, Y, GRAPH).schema.digest


def csv(table, **options):
    return File("data.csv", table.to_csv(**{"index": False} | options).encode())


def npz(*unnamed, **arrays):
    np.savez(stream := io.BytesIO(), *unnamed, **arrays)
    return File("data.npz", stream.getvalue())


def mat(**arrays):
    cells = {key: np.array(x, object) for key, x in arrays.items() if isinstance(x[0], str)}
    savemat(stream := io.BytesIO(), arrays | cells)
    return File("data.MAT", stream.getvalue())


@pytest.mark.slow
@pytest.mark.parametrize("graph", [GRAPH, None])
@pytest.mark.parametrize(
    "file",
    [
        mat(X=X, y=Y),
        mat(X=X, label=Y, names=NAMES),
        mat(value=X, towns=NAMES, label=Y),
        mat(value=X.T, towns=NAMES, label=Y, height=X[0]),
        csv(TABLE),
        csv(TABLE, index=True),
        csv(TABLE, sep=";", decimal=","),
        csv(TABLE, header=False),
        csv(TABLE.rename(columns=str.upper)),
        csv(TABLE.rename(columns={"label": "weather"}).assign(checked="yes")),
        csv(TABLE.rename(columns={"label": "weather"})),
        csv(TABLE.assign(id=np.arange(40)[::-1], day=DAYS)),
        File("data.csv", b"Winter, 2020\n\n" + csv(TABLE).data + b"\n,,,,,\n"),
        npz(X=X, y=Y),
        npz(X, Y),
        npz(signals=X, labels=Y.astype("S"), names=NAMES),
    ],
)
def test_the_same_samples_however_they_are_saved(file, graph):
    assert read_task(file, graph).schema.digest == DIGEST


def test_columns_go_to_their_nodes_by_name():
    assert read_task(csv(TABLE.iloc[:, ::-1]), GRAPH).schema.digest == DIGEST
    assert read_task(npz(X=X[:, ::-1], y=Y, nodes=NAMES[::-1]), GRAPH).schema.digest == DIGEST
    spare = read_task(csv(TABLE.assign(Nuuk=1.5)), GRAPH)
    assert spare.schema.digest == DIGEST
    assert "'Nuuk'" in " ".join(spare.notices)


# The five cities lie along a path, but for Kyiv, which only Nuuk joins to the rest.
CITIES = replace(ge.path_graph(7), names=["Lima", *NAMES[:4], "Nuuk", "Kyiv"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: read_task(csv(TABLE.iloc[:, ::-1]), CITIES),
        lambda: read_task(csv(TABLE.assign(day=DAYS), index=True), CITIES),
        lambda: read_task(csv(TABLE.assign(hour=1.5)), CITIES, ignore=["hour"]),
        lambda: read_task(npz(X=X[:, ::-1], y=Y, names=NAMES[::-1]), CITIES),
        lambda: signal_task(TABLE.assign(day=DAYS), Y, CITIES),
        lambda: signal_task(X[:, ::-1], Y, CITIES, names=NAMES[::-1]),
    ],
)
def test_nodes_without_readings_are_left_out_with_a_notice(make):
    task = make()
    assert (task.graph.names.tolist(), task.schema.digest) == (NAMES, DIGEST)
    np.testing.assert_array_equal(task.graph.edges()[:2], [[0, 1, 2], [1, 2, 3]])
    said = " ".join(task.notices)
    assert "5 of the 7 nodes" in said
    assert "Left out 'Lima', 'Nuuk'." in said
    assert "1 node without neighbours: 'Kyiv'" in said


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: signal_task(X, Y, CITIES), r"\(samples, 7\)"),
        (lambda: read_task(csv(TABLE, header=False), CITIES), r"\(samples, 7\)"),
        (lambda: signal_task(pd.DataFrame(X), Y, ge.path_graph(7)), "counted off"),
        (lambda: read_task(csv(pd.DataFrame(X).assign(label=Y)), ge.path_graph(7)), "counted off"),
        (lambda: signal_task(TABLE.rename(columns={"Rome": "Roma"}), Y, CITIES), "'Roma'"),
        (lambda: signal_task(X, Y, CITIES, names=NAMES[:4]), "4 names"),
    ],
)
def test_nodes_are_not_left_out_on_a_guess(make, message):
    with pytest.raises(ge.InputError, match=message):
        make()


CODES = [31, 17, 52, 40, 23]
CODED = replace(ge.path_graph(5), names=CODES, attributes={"floor": [1, 2, 3, 4, 5], "town": NAMES})


@pytest.mark.parametrize(
    "make",
    [
        lambda: read_task(csv(TABLE.iloc[:, ::-1].assign(day=DAYS)), CODED),
        lambda: read_task(npz(X=X[:, ::-1], y=Y, names=NAMES[::-1]), CODED),
        lambda: signal_task(TABLE.iloc[:, ::-1], Y, CODED),
    ],
)
def test_columns_may_go_by_an_attribute_of_the_nodes(make):
    task = make()
    assert (task.graph.names.tolist(), task.schema.digest) == (NAMES, DIGEST)
    assert "by their 'town'" in " ".join(task.notices)
    rival = CODED.subgraph(np.array([4, 2, 0, 1, 3]))
    assert aligned(task, rival).has_weights_of(GRAPH)


def test_an_attribute_of_whole_numbers_will_do():
    graph = replace(GRAPH, attributes={"code": CODES})
    table = TABLE.set_axis([*CODES, "weather"], axis=1).iloc[:, ::-1]
    assert read_task(csv(table), graph).schema.digest == DIGEST


@pytest.mark.parametrize(
    ("attributes", "columns", "message"),
    [
        ({"town": NAMES, "twin": NAMES[::-1]}, NAMES, "disagree: 'town', 'twin'"),
        ({"town": [*NAMES[:4], "Oslo"]}, NAMES, "no column for 5 nodes"),
        ({"town": ["Oslo", *"abcd"]}, NAMES, "no column for 5 nodes"),
        ({"floor": [2, 1, 5, 3, 4]}, [1, 2, 3, 4, 5], "no column for 5 nodes"),
    ],
)
def test_an_attribute_is_not_taken_on_a_guess(attributes, columns, message):
    with pytest.raises(ge.InputError, match=message):
        signal_task(X, Y, replace(CODED, attributes=attributes), names=columns)


def test_a_hyphen_may_stand_for_a_space_but_a_sign_counts():
    graph = replace(GRAPH, names=["St Malo", "Ile de Groix", "a b", "a-b", "-1"])
    columns = ["ST-MALO", "ile_de_groix", "a b", "a-b", "-1"]
    assert signal_task(X[:, ::-1], Y, graph, names=columns[::-1]).schema.digest == DIGEST
    with pytest.raises(ge.InputError, match=r"1 node .*'-1'"):
        signal_task(X, Y, graph, names=[*columns[:4], "1"])


@pytest.mark.parametrize("graph", [CITIES, None])
@pytest.mark.parametrize("times", [DAYS.sort_values(), 1 + np.arange(40) / 24])
def test_times_are_no_readings_and_decide_the_split(graph, times):
    table = TABLE.rename(columns={"label": "weather"}).assign(Time=times)
    task = read_task(csv(table), graph)
    assert (task.graph.names.tolist(), task.rows.parts["test"].min()) == (NAMES, 34)
    assert read_task(csv(table), graph, split="random").schema.digest == DIGEST
    task = read_task(csv(table.assign(split=np.repeat(["test", "train"], [10, 30]))), graph)
    assert (task.rows.parts["test"].max(), task.rows.parts["validation"].min()) == (9, 35)


def test_a_measured_time_is_a_reading():
    task = read_task(csv(TABLE.rename(columns={"Rome": "time"})))
    assert task.schema.digest == DIGEST


def test_the_weather_stations_by_the_names_in_their_readings(data_dir):
    graph = ge.read_graph(data_dir / "molene" / "weather_stations.csv")
    measured = loadmat(data_dir / "molene" / "meteo_molene_t.mat", simplify_cells=True)
    numbered, named = (
        pd.DataFrame(measured["value"].T, columns=heads).assign(time=measured["lintimeday"])
        for heads in measured["info"][:2]
    )
    with pytest.raises(Ambiguous, match='target="KERPERT"'):
        read_task(csv(named), graph)
    task = read_task(csv(named), graph, target="KERPERT")
    assert "ST BRIEUC" in task.graph.names
    assert task.schema.digest == read_task(csv(numbered), graph, target="22092001").schema.digest


def test_the_weather_stations_straight_from_their_matlab_file(data_dir):
    readings, stations = (
        data_dir / "molene" / name for name in ("meteo_molene_t.mat", "weather_stations.csv")
    )
    measured = loadmat(readings, simplify_cells=True)
    table = csv(pd.DataFrame(measured["value"].T, columns=measured["info"][1]))
    joined = ge.read_graph(readings, nodes=stations)
    assert joined.geographic
    assert joined.attributes["Numéro"].tolist() == measured["info"][0].tolist()
    for graph in (None, joined, ge.read_graph(stations)):
        task = read_task(readings, graph, target="kerpert")
        assert task.schema.digest == read_task(table, graph, target="KERPERT").schema.digest
        assert (task.rows.method, task.rows.times.name) == ("time", "lintimeday")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (mat(value=X[:5], towns=NAMES), "which side of 'value'"),
        (mat(value=X), "must hold the signals as X"),
        (File("data.mat", mat(X=X, y=Y).data[:300]), "as a MATLAB file"),
    ],
)
def test_an_unclear_matlab_file_is_refused_by_cause(file, message):
    with pytest.raises(ge.InputError, match=message):
        read_task(file)


@pytest.mark.parametrize("target", [None, "station"])
def test_the_weather_stations_that_have_readings(data_dir, target):
    graph = ge.read_graph(data_dir / "molene" / "weather_stations.csv")
    measured = loadmat(data_dir / "molene" / "meteo_molene_t.mat", simplify_cells=True)
    table = pd.DataFrame(measured["value"].T, columns=measured["info"][0])
    if target:
        target = str(table.columns[-1])
        stations = table.columns[:-1]
    else:
        stations = table.columns
        table["next hour"] = np.roll(table.mean(axis=1), -1)
    task = read_task(csv(table), graph, target=target)
    assert (graph.n_nodes, set(task.graph.names), task.kind) == (49, set(stations), "regress")
    kept = graph.names.isin(stations)
    assert (task.graph.weights != graph.weights[kept][:, kept]).nnz == 0


@pytest.mark.parametrize("labels", [Y, (Y == "warm") * 1])
@pytest.mark.parametrize("name", ["label", "weather"])
def test_a_header_of_node_numbers(labels, name):
    table = pd.DataFrame(X).iloc[:, ::-1].assign(**{name: labels})
    assert read_task(csv(table), ge.path_graph(5)).schema.digest == DIGEST


def test_the_files_own_split_is_kept():
    split = np.repeat(["Train", "test"], [30, 10])
    arrays = npz(x_train=X[:30], y_train=Y[:30], x_test=X[30:], y_test=Y[30:])
    for file in (csv(TABLE.assign(split=split)), arrays):
        task = read_task(file, GRAPH, scale=False)
        np.testing.assert_allclose(task.splits["test"][0][..., 0], X[30:], rtol=1e-6)
        assert task.schema.sizes["train"] + task.schema.sizes["validation"] == 30


def test_a_graph_in_the_archive_is_used():
    task = read_task(npz(X=X, y=Y, adjacency=GRAPH.weights.toarray(), names=NAMES))
    assert (task.graph.names.tolist(), task.graph.n_edges) == (NAMES, 4)


def test_a_sparse_graph_in_a_matlab_file_is_used():
    task = read_task(mat(X=X, y=Y, names=NAMES, W=GRAPH.weights))
    assert task.graph.names.tolist() == NAMES
    assert (task.graph.weights != GRAPH.weights).nnz == 0


def test_doubts_are_questions():
    numbers = csv(TABLE.drop(columns="label"))
    with pytest.raises(Ambiguous, match='target="Kyiv"'):
        read_task(numbers)
    assert read_task(numbers, target=["kyiv", "Riga"]).schema.outputs == ("Kyiv", "Riga")
    mixed = csv(TABLE.assign(label=[*Y[:-1], Y[-1].upper() + "."]))
    with pytest.raises(Ambiguous, match="letter case"):
        read_task(mixed)
    assert read_task(mixed, fold_case=True).schema.digest == DIGEST


EDGES = pd.DataFrame({"graph_id": np.arange(40) // 4, "source": 0, "target": 1, "label": 1})


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (csv(TABLE.rename(columns={"Rome": "Roma"})), "1 node .*'Rome'.*'Roma'"),
        (npz(X=X, y=Y, names=[*NAMES[:4], "Kiev"]), "'Kyiv'.*'Kiev'"),
        (csv(TABLE.assign(Bern=[1, "oops", *X[2:, 1]])), "row 3, column 'Bern' holds 'oops'"),
        (csv(TABLE.assign(label="")), "No row has a target"),
        (csv(TABLE.drop(columns="label")), "no column left to predict"),
        (csv(TABLE[:6]), "at least 10 samples"),
        (csv(TABLE.assign(split=["train"] * 39 + ["tset"])), "not 'tset'"),
        (
            csv(pd.DataFrame(X.T[:, :4], NAMES).add_prefix("day"), index=True),
            "rows of data.csv are nodes",
        ),
        (csv(EDGES), "different graph for each sample"),
        (npz(X=X, y=Y, A=np.ones((40, 5, 5))), "different graph for each sample"),
        (npz(X=X.astype(object), y=Y), "never loaded"),
        (npz(X=X[:, :4], y=Y), r"\(samples, 5\)"),
        (npz(X=X, y=Y[:7]), "40 samples"),
        (npz(readings=X), "It has 'readings'"),
        (File("data.json", b'{"edges": [[0, 1]], "FX": [[1, 2], [3, 4]]}'), "is JSON, not a table"),
        (File("data.txt", b'[\n {"a": 1, "y": 2},\n {"a": 3, "y": 4}]'), "is JSON, not a table"),
        (File("data.npz", b"PK nonsense"), "Cannot read data.npz"),
    ],
)
def test_bad_files_are_refused_by_cause(file, message):
    with pytest.raises(ge.InputError, match=message):
        read_task(file, GRAPH)
