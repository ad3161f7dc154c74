from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score

import gcnn_engine as ge
from gcnn_engine.backends.registry import use_backend
from gcnn_engine.training import (
    GCN_PROTOCOL,
    NodeClassification,
    Settings,
    Trainer,
    digits_task,
    karate_task,
    node_task,
    signal_task,
    suggested,
)
from gcnn_engine.training.tasks import batches
from gcnn_engine.training.tasks.parts import stratified

RING = ge.ring_graph(12)
SMALL = Settings("GC4-FC16", K=3, learning_rate=0.01, dropout=0, batch_size=32, epochs=12)


def noise(count=300, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 12))


def communities():
    network = nx.planted_partition_graph(3, 30, 0.3, 0.02, seed=0)
    group = np.repeat(["a", "b", "c"], 30)
    hint = np.random.default_rng(0).normal(size=(90, 3)) + 0.8 * (group[:, None] == list("abc"))
    attributes = pd.DataFrame(1000 + hint, columns=list("pqr")).assign(Group=group)
    return replace(ge.as_graph(network), attributes=attributes)


@pytest.mark.parametrize("seed", range(8))
def test_splits_are_seeded_disjoint_and_stratified(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(6), [1, *rng.integers(2, 200, 5)]))
    parts = stratified(labels, (0.7, 0.15, 0.15), seed)
    assert sorted(np.concatenate(parts)) == list(range(len(labels)))
    assert set(labels[parts[0]]) == set(labels)
    for part, share in zip(parts, (0.7, 0.15, 0.15), strict=True):
        assert (
            np.abs(np.bincount(labels[part], minlength=6) - share * np.bincount(labels)).max()
            < 1.01
        )
    assert np.array_equal(parts[2], stratified(labels, (0.7, 0.15, 0.15), seed)[2])
    assert not np.array_equal(parts[2], stratified(labels, (0.7, 0.15, 0.15), seed + 1)[2])


def test_the_test_set_never_steers_the_graph_the_scaling_or_the_weights():
    x, split = noise(), np.tile(["train", "train", "validation", "test"], 75)
    y, tested = x[:, 0] + x[:, 1], split == "test"
    other_x, other_y = np.where(tested[:, None], 50 * noise(seed=1), x), np.where(tested, -y, y)
    trainers = [
        Trainer(signal_task(*data, split=split, k=3), replace(SMALL, keep="best", patience=3))
        for data in ((x, y), (other_x, other_y))
    ]
    first, second = (list(trainer.run()) for trainer in trainers)
    assert (trainers[0].task.graph.weights != trainers[1].task.graph.weights).nnz == 0
    torch.testing.assert_close(*(t.model.state_dict() for t in trainers), rtol=0, atol=0)
    assert [snapshot.test for snapshot in first[:-1]] == [None] * (len(first) - 1)
    assert first[-1].test.score > 0.8 > second[-1].test.score


def test_the_digits_hold_out_two_different_thousands():
    splits = digits_task().splits
    validation, test = ({row.tobytes() for row in splits[s][0]} for s in ("validation", "test"))
    assert (len(validation), len(test), len(validation & test)) == (1000, 1000, 0)


def test_regression_works_in_any_units():
    x = noise()
    y = np.column_stack([5e4 + 300 * x[:, 2], 1e-4 * (x[:, 5] - x[:, 6])])
    task = signal_task(1e9 + x * np.logspace(-2, 4, 12), y, RING)
    last = Trainer(task, replace(SMALL, epochs=30)).fit().latest
    truth = task.target_scaler.undo(task.splits["test"][1])
    assert last.test.score == pytest.approx(
        r2_score(truth, task.schema.answers(last.test.outputs)), abs=1e-4
    )
    assert last.test.score > 0.9
    assert not last.warning


@pytest.mark.parametrize(
    ("targets", "kind", "outputs"),
    [
        (np.arange(300) % 3, "classify", 3),
        (np.arange(300) % 2 + 0.5, "classify", 2),
        (np.arange(300) % 2 == 0, "classify", 2),
        (np.eye(4)[np.arange(300) % 4], "classify", 4),
        (np.arange(300) % 60, "regress", 1),
        (noise()[:, :2], "regress", 2),
    ],
)
def test_the_target_says_what_kind_of_task_it_is(targets, kind, outputs):
    task = signal_task(noise(), targets, RING)
    assert (task.kind, task.n_outputs) == (kind, outputs)


def test_a_graph_for_each_sample_is_called_another_task():
    matrices = np.random.default_rng(0).random((20, 12, 12))
    for signals, graph in [
        (noise(20), [RING] * 20),
        ([nx.path_graph(n) for n in range(2, 22)], None),
        ([np.ones(n) for n in range(2, 22)], None),
        (matrices + matrices.mT, None),
    ]:
        with pytest.raises(ge.InputError, match="different graph for each sample"):
            signal_task(signals, np.arange(20) % 2, graph)


@pytest.mark.slow
def test_a_run_that_is_not_learning_says_so_and_why():
    labels = np.random.default_rng(1).integers(2, size=300)
    task = signal_task(noise(), labels, RING)
    memorised = Trainer(task, replace(SMALL, architecture="GC8-FC64", epochs=30)).fit().latest
    assert "Not learning" in memorised.warning
    assert "memorising" in memorised.warning
    task = signal_task(noise(), noise()[:, 0] > 0, RING)
    stuck = Trainer(task, replace(SMALL, learning_rate=1e-9, epochs=30)).fit().latest
    assert "another learning rate" in stuck.warning
    assert not Trainer(task, SMALL).fit().latest.warning


def test_a_loss_that_blows_up_stops_the_run_while_it_is_still_finite():
    task = signal_task(noise(), noise()[:, 0], RING)
    wild = replace(SMALL, architecture="", optimizer="sgd", learning_rate=1.2, momentum=0, decay=1)
    last = Trainer(task, wild).fit().latest
    assert (last.status, last.test) == ("failed", None)
    assert "the loss grew from" in last.message


def test_keeping_the_best_weights():
    task = signal_task(noise(), noise()[:, 0] + 2 * noise(seed=1)[:, 0], RING)
    settings = replace(SMALL, architecture="GC8-FC64", batch_size=300, epochs=40)
    plain = Trainer(task, settings, report_every=1)
    losses = [snapshot.validation.loss for snapshot in plain.run()][1:]
    assert min(losses) < 0.95 * losses[-1]
    kept = Trainer(task, replace(settings, keep="best")).fit()
    assert kept.validation.loss == pytest.approx(min(losses))


def test_gcns_protocol_matches_a_dense_implementation():
    graph = communities()
    codes, x = np.repeat([0, 1, 2], 30), graph.attributes[list("pqr")].to_numpy() - 1000
    train, held = np.arange(0, 90, 10), np.arange(1, 90, 2)
    codes[1::10] = (codes[1::10] + 1) % 3  # wrong labels make the validation loss rise in time
    settings = replace(GCN_PROTOCOL, dropout=0, learning_rate=0.05, weight_decay=0.01)
    trainer = Trainer(NodeClassification(graph, x, codes, train, held), settings)
    weights = [w.detach().clone().requires_grad_() for w in trainer.model.parameters()]
    loops = graph.weights.toarray() + np.eye(90)
    a, x = (torch.tensor(m).float() for m in (loops / np.sqrt(np.outer(*[loops.sum(1)] * 2)), x))

    def cost(nodes):
        logits = a @ (a @ x @ weights[0]).relu() @ weights[1]
        loss = torch.nn.functional.cross_entropy(logits[nodes], torch.tensor(codes[nodes]))
        return loss + 0.01 / 2 * weights[0].square().sum()

    adam, costs = torch.optim.Adam(weights, 0.05), []
    for epoch in range(200):
        adam.zero_grad()
        cost(train).backward()
        adam.step()
        costs.append(cost(held).item())
        if epoch > 10 and costs[-1] > np.mean(costs[-11:-1]):
            break
    last = trainer.fit().latest
    assert last.step == len(costs) < 200
    assert "Stopped early" in last.message
    torch.testing.assert_close(list(trainer.model.parameters()), weights, atol=2e-3, rtol=0)


def test_nodes_are_classified_from_a_few_labels_better_with_the_graph():
    task = node_task(communities(), "group", per_class=3)
    assert np.bincount(task.targets("train")).tolist() == [3, 3, 3]
    assert task.features == ("p", "q", "r")
    with_graph, without = (
        Trainer(task, replace(suggested(task), family=family, epochs=60)).fit().latest.test.score
        for family in ("gcn", "perceptron")
    )
    assert with_graph > max(0.85, without + 0.15)


def test_nodes_with_hardly_any_labels_and_no_features():
    labels = pd.Series(np.nan, range(90))
    labels[[0, 30, 60]] = 1, 2, 3
    task = node_task(replace(communities(), attributes={"kind": labels}), "kind")
    assert task.schema.outputs == (1, 2, 3)
    assert "too few labels" in task.notices[-1]
    assert "test" not in task.splits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("age",), "no attribute 'age'"),
        (("p", ["t"]), "no attribute 't'"),
        (("Group", ["Group"]), "answer"),
    ],
)
def test_bad_node_tasks_are_refused(arguments, message):
    with pytest.raises(ge.InputError, match=message):
        node_task(communities(), *arguments)


@pytest.mark.slow
def test_the_karate_clubs_embedding_becomes_separable_from_one_label_a_class():
    task = karate_task()
    assert sorted(task.targets("train")) == [0, 1, 2, 3]
    before, after, scores = [], [], []
    for seed in range(3):
        history = Trainer(task, replace(suggested(task), seed=seed), report_every=300).fit()
        for found, snapshot in ((before, history.first), (after, history.latest)):
            points = snapshot.embedding / snapshot.embedding.std()
            line = LogisticRegression(C=1e3, max_iter=1000).fit(points, task.codes)
            found.append(line.score(points, task.codes))
        scores.append(history.latest.test.score)
    assert after[0] == 1  # the demonstration's own seed; others may leave a few nodes astray
    assert np.mean(after) > max(0.9, np.mean(before))
    assert np.median(scores) > 0.85


@pytest.mark.parametrize("family", ["gcn", "chebyshev", "spline"])
def test_sparse_features_train_as_dense_ones_do(family, monkeypatch):
    features = sparse.random_array((90, 200), density=0.05, rng=0)
    task = NodeClassification(communities(), features, np.arange(90) % 3, np.arange(30), [33, 34])
    settings = replace(GCN_PROTOCOL, family=family, dropout=0, optimizer="sgd", epochs=8)
    found = Trainer(task, settings).fit().validation.outputs
    with use_backend("cuda"):
        on_device = Trainer(task, settings).fit().validation.outputs
    monkeypatch.setattr(batches, "SPARSE", 0)
    dense = Trainer(task, settings).fit().validation.outputs
    np.testing.assert_allclose([found, on_device], [dense, dense], atol=1e-5)
