"""Tasks on nodes: their own splits, their kinds of target, and their features."""

import io
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import SavedRun, Trainer, node_task, read_task, suggested
from gcnn_engine.training.tasks import features

RNG = np.random.default_rng(0)
CLUBS = ge.as_graph(nx.planted_partition_graph(3, 30, 0.3, 0.02, seed=0))
CLUB = np.repeat([0, 1, 2], 30)
PARTS = RNG.choice(3, 90, p=[0.3, 0.3, 0.4])
WORDS = np.array(["train", "validation", "test"])[PARTS]
AGE = RNG.integers(18, 70, 90)
HINT = CLUB + 0.1 * RNG.normal(size=90)


def having(graph=CLUBS, **columns):
    return replace(graph, attributes=pd.DataFrame(columns))


@pytest.mark.parametrize("split", [WORDS, PARTS])
def test_a_split_column_is_used_and_is_no_feature(split):
    task = read_task(None, having(club=CLUB, hint=HINT, split=split), task="nodes", target="club")
    assert (task.rows.splits.tolist(), task.features) == (WORDS.tolist(), ("hint",))


def test_pygs_masks_are_used():
    from torch_geometric.data import Data

    masks = {
        f"{name}_mask": (at == PARTS) & (AGE > 25)
        for at, name in enumerate(["train", "val", "test"])
    }
    arrays = {
        "x": np.column_stack([HINT, -HINT]),
        "y": CLUB,
        "edge_index": np.stack(CLUBS.edges()[:2]),
    }
    task = node_task(Data(**{k: torch.tensor(v) for k, v in (arrays | masks).items()}), "y")
    assert task.rows.splits.tolist() == np.where(AGE > 25, WORDS, "unused").tolist()
    assert task.features == ("x 0", "x 1")


@pytest.mark.filterwarnings("ignore::gcnn_engine.AssumptionWarning")
def test_the_first_of_several_masks_is_the_split_and_the_others_are_folds():
    both = np.stack([PARTS, (PARTS + 1) % 3])
    masks = {f"{name}_masks": both == at for at, name in enumerate(["train", "val", "test"])}
    edges = np.column_stack(CLUBS.edges()[:2])
    np.savez(stream := io.BytesIO(), edges=edges, node_labels=CLUB, **masks)
    graph = ge.read_graph(File("graph.npz", stream.getvalue()))
    assert node_task(graph).rows.splits.tolist() == WORDS.tolist()
    assert node_task(graph, folds=2).folds[1]().nodes["train"].tolist() == [
        *np.flatnonzero(PARTS == 2)
    ]


def test_a_quantity_is_regressed_even_if_rounded():
    grid, height = ge.grid_graph(12), np.add.outer(np.arange(12.0), np.arange(12)).ravel()
    for values in (height + RNG.random(144), height, height // 2, RNG.integers(21, size=144)):
        task = node_task(having(grid, height=values), "height")
        assert (task.objective, task.schema.outputs) == ("quantities", ("height",))
    assert node_task(having(grid, height=height), "height", objective="classes").n_outputs == 23
    caves = ge.as_graph(nx.planted_partition_graph(25, 8, 0.9, 0.005, seed=0))
    assert node_task(having(caves, club=np.arange(200) // 8), "club").objective == "classes"


def test_overlapping_flags_are_labels():
    task = node_task(having(p=CLUB > 0, q=(CLUB < 2) * 1), ["p", "q"])
    assert (task.objective, task.schema.outputs) == ("labels", ("p", "q"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_an_irrelevant_column_is_no_feature_and_a_telling_one_is(seed):
    age = np.random.default_rng(seed).integers(18, 70, 90)
    graph = having(club=CLUB, age=age, member=np.arange(90), split=WORDS)
    assert node_task(graph, "club").features == ()
    assert node_task(graph, "club", ["age"]).features == ("age",)
    assert node_task(graph, "club", include="member").features == ("age", "member")
    graph = having(club=CLUB, age=age, hint=HINT, split=WORDS)
    assert "hint" in node_task(graph, "club").features
    assert node_task(graph, "club", "none").channels == 90


def test_test_nodes_reach_neither_the_choice_nor_the_scaling():
    first = node_task(having(club=CLUB, age=AGE, hint=HINT, split=WORDS), "club")
    club, hint = np.where(PARTS == 2, AGE % 3, CLUB), np.where(PARTS == 2, 99, HINT)
    second = node_task(having(club=club, age=AGE, hint=hint, split=WORDS), "club")
    assert first.features == second.features
    np.testing.assert_array_equal(first.scaling.scale, second.scaling.scale)


def test_packed_features():
    flags = RNG.integers(2, size=(90, 6))
    flags[:, 5] = 1
    for cells in (flags, map(np.flatnonzero, flags)):
        graph = having(club=CLUB, words=[",".join(map(str, row)) for row in cells])
        task = node_task(graph, "club")
        assert task.features == tuple(f"words {at}" for at in range(6))
        np.testing.assert_allclose(task.scaling.undo(task.splits["train"][0][0]), flags, atol=1e-6)


def test_a_large_featureless_task_stays_sparse():
    task = node_task(having(ge.ring_graph(30_000), side=np.arange(30_000) < 15_000), "side")
    assert (task.channels, task.splits["train"][0].nbytes < 10**6) == (30_000, True)


@pytest.mark.slow
def test_sparse_features_train_and_predict_as_dense_ones_do(monkeypatch):
    found = []
    for most in (features.MOST_DENSE, 0):
        monkeypatch.setattr(features, "MOST_DENSE", most)
        task = node_task(having(club=CLUB), "club")
        trainer = Trainer(task, replace(suggested(task), epochs=5))
        found.append(SavedRun.of(trainer, trainer.fit()).probabilities())
    np.testing.assert_allclose(*found, atol=1e-6)
