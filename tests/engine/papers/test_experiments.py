import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

import gcnn_engine as ge
from gcnn_engine.io.datasets import Posts, is_local
from gcnn_engine.io.examples import digits
from gcnn_engine.papers import EXPERIMENTS, NAMED, presets, reproduce
from gcnn_engine.papers.citations import FOLDS, Citation
from gcnn_engine.papers.declarations import Entry, Report, ResultRow
from gcnn_engine.papers.digits import Grid, project, rotations
from gcnn_engine.papers.image_models import Jitter
from gcnn_engine.papers.jobs import Training, nearest
from gcnn_engine.papers.results import Results
from gcnn_engine.papers.words import Bags
from gcnn_engine.training import Trainer
from gcnn_engine.training.comparisons.runner import Store

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(scope="module")
def store():
    return Store()


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_short_form_of_each_experiment_runs_and_claims_no_figure(name, store):
    rows = reproduce(name, short=True, store=store).rows
    assert [row.entry.name for row in rows] == [e.name for e in EXPERIMENTS[name].entries]
    assert [row.failure for row in rows if row.measured is None] == []
    assert all(row.entry.published is None and row.met is None for row in rows)
    if rows[0].entry.unit in ("accuracy", "error"):
        right = [r.measured if r.entry.unit == "accuracy" else 100 - r.measured for r in rows]
        classes = rows[0].entry.trial.problem.task().n_outputs
        assert max(right) > 2 * 100 / classes  # twice chance


@pytest.mark.slow
def test_the_motif_answers_on_the_real_networks(data_dir):
    assert is_local("motifs")
    assert all(row.met for row in reproduce("motifs").rows)


@pytest.mark.slow
def test_gcn_on_cora(data_dir):
    assert is_local("cora")
    (row,) = reproduce("gcn-cora", 2, rows=["gcn"]).rows
    assert row.measured == pytest.approx(81.5, abs=1.5)
    assert row.met is None  # two seeds are too few to judge by


def test_identical_runs_are_shared_between_experiments():
    deep = [
        {entry.trial.key for entry in EXPERIMENTS[f"chebnet-{name}"].entries}
        for name in ("mnist", "filters", "graphs")
    ]
    assert len(set.intersection(*deep)) == 1


def test_rows_differ_in_name_and_in_run_and_from_their_short_forms():
    for experiment in EXPERIMENTS.values():
        entries = experiment.entries
        keys = {entry.trial.key for entry in entries}
        assert len({entry.name.casefold() for entry in entries}) == len(keys) == len(entries)
        assert not keys & {entry.shortened().trial.key for entry in entries}


def test_stored_runs_can_be_reported_without_running_the_rest():
    store = Store()
    reproduce("gcn-citeseer", 2, rows=["GCN"], short=True, store=store)
    first, *others = reproduce("gcn-citeseer", 3, short=True, store=store, stored_only=True).rows
    assert [value is None for value in first.values] == [False, False, True]
    assert {row.cells()["Measured"] for row in others} == {"not run"}


@pytest.mark.parametrize(
    ("values", "met"), [((81.0, 80.6), True), ((80.0, 80.6), False), ((81.5, None), None)]
)
def test_a_target_is_judged_on_the_mean_of_enough_runs(values, met):
    assert ResultRow(Entry("GCN", None, 81.5, 0.7, runs=2), values).met is met


@pytest.mark.parametrize(("power", "holds"), [(1, "yes"), (2, "no")])
def test_the_scaling_claim_fits_the_power(power, holds):
    experiment = EXPERIMENTS["chebnet-scaling"]
    entries = [entry for entry in experiment.entries if entry.point[0] == "Chebyshev"]
    rows = tuple(ResultRow(entry, (entry.point[1] ** power,)) for entry in entries)
    linear, *others = Report(experiment, rows).findings()
    assert f"{holds} (words to the power {power}.00" in linear
    assert all(finding.endswith("not run.") for finding in others)


@pytest.mark.parametrize("residual", [False, True])
def test_the_deep_gcn_follows_the_papers_formula(residual):
    task = Citation("cora", short=True).task()
    name = "Depth 3, residual" if residual else "Depth 3"
    (trial,) = (entry.trial for entry in EXPERIMENTS["gcn-cora"].entries if entry.name == name)
    model = trial.trainer(task, trial.settings).model
    x, looped = task.splits["train"][0], task.graph.weights.toarray() + np.eye(task.graph.n_nodes)
    hat = looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0)))
    w0, w1, w2 = (weight.detach().numpy() for weight in model.parameters())
    h = np.maximum(hat @ x[0] @ w0, 0)
    h = np.maximum(hat @ h @ w1, 0) + residual * h
    assert np.allclose(model.eval()(torch.tensor(x))[0].detach(), hat @ h @ w2, atol=1e-6)


def nodes(task, split):
    return set(np.flatnonzero(task.splits[split][1][0] >= 0))


def test_folds_test_every_node_once_and_random_splits_keep_their_sizes():
    folds = [Citation("cora", "folds", short=True).task(fold) for fold in range(FOLDS)]
    assert sorted(n for task in folds for n in nodes(task, "test")) == list(range(240))
    fixed, drawn = (
        Citation("cora", split, short=True).task(3) for split in ("planetoid", "random")
    )
    assert drawn.schema.sizes == fixed.schema.sizes
    assert nodes(drawn, "train") != nodes(fixed, "train")
    for task in (*folds, drawn):
        assert not nodes(task, "test") & (nodes(task, "train") | nodes(task, "validation"))


def test_texts_are_counted_as_scikit_learn_counts_them():
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    train = ["The rocket's orbit cost $30, a rocket! " * 3, "short text", "ax " * 1000 + "gif"]
    bags = Bags(Posts(train, list("abc"), ["ORBIT 7 of the moon"], ["a"]), ENGLISH_STOP_WORDS)
    counter = CountVectorizer(stop_words="english")
    counts = counter.fit_transform(["the rocket s orbit cost dollar num a rocket " * 3])
    expected = dict(zip(counter.get_feature_names_out(), counts.toarray()[0], strict=True))
    assert dict(zip(bags.words, bags.train[0].toarray()[0], strict=True)) == expected
    assert bags.train[1].tolist() == ["a"]
    assert {bags.words[column] for column in bags.test[0].indices} == {"orbit", "num"}


def test_nearest_neighbours_agree_with_brute_force():
    known, queries = np.split(np.random.default_rng(0).normal(size=(900, 5)), [300])
    assert np.array_equal(nearest(known, queries), cdist(queries, known).argmin(axis=1))


@pytest.mark.parametrize("kind", ["mild", "uniform"])
def test_rotations_are_proper(kind):
    turns = rotations(500, kind, np.random.default_rng(0))
    assert np.allclose(turns @ turns.mT, np.eye(3))
    assert np.allclose(np.linalg.det(turns), 1)
    assert (turns[:, 2, 2].mean() > 0.7) == (kind == "mild")


def test_a_digit_turns_with_its_rotation_and_leaves_the_far_side_blank():
    image = digits().train_images[:1]
    x, y = (ge.grid_graph(28).positions.T - 13.5) / 14
    inside = np.hypot(x, y) < 1
    points = np.column_stack([x, y, np.sqrt(np.abs(1 - x**2 - y**2))])[inside]
    turn = rotations(1, "uniform", np.random.default_rng(0))
    assert np.allclose(project(image, turn, points @ turn[0].T), image[:, inside], atol=1e-4)
    assert not project(image, np.eye(3)[None], -points).any()


def test_jitter_moves_training_images_by_no_more_than_its_limit():
    x = torch.zeros(200, 784, 1)
    x[:, 14 * 28 + 14] = 1
    jitter, places = Jitter(2, 0, 0, seed=0), torch.tensor(ge.grid_graph(28).positions).float()
    shifts = (jitter(x) - x)[..., 0] @ places
    assert 1.8 < shifts.abs().max() <= 2.001
    assert jitter.eval()(x) is x


@pytest.mark.slow
def test_a_preset_trains_as_its_row_does():
    offered = presets()
    assert set(offered) == set(EXPERIMENTS) - {"motifs"}
    preset = offered["chebnet-filters"][2]
    trial = Training(preset.problem, preset.settings).shortened()
    history = Trainer(trial.problem.task(), trial.settings).fit()
    (row,) = reproduce("chebnet-filters", rows=[preset.label], short=True).rows
    assert row.measured == pytest.approx(100 * history.latest.test.score)


@pytest.mark.parametrize("name", NAMED)
def test_named_data_sets_have_three_splits_and_settings_that_fit(name):
    preset = NAMED[name]
    task = replace(preset.problem, short=True).task()
    assert set(task.splits) == {"train", "validation", "test"}
    assert math.isfinite(Trainer(task, preset.settings).train_step())


def test_the_random_graph_has_the_grids_edges_at_weight_one():
    graph = Grid(random=True, short=True).task().graph
    assert (graph.n_edges, graph.weighted) == (3198, False)


def test_recording_keeps_the_rows_that_were_not_run_again(tmp_path):
    experiment = EXPERIMENTS["chebnet-mnist"]
    graph, ordinary, *_ = experiment.entries
    results = Results(tmp_path)
    for rows in (
        (ResultRow(graph, (99.0, 99.1, 99.2)),),
        (ResultRow(graph), ResultRow(ordinary, (90.0,) * 3)),
    ):
        results.add(Report(experiment, rows), "a laptop")
    page = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "| Graph CNN | 99.14 | 99.10 ± 0.10 | 3 | within 0.15: met |" in page
    assert "| Ordinary CNN | 99.33 | 90.00 ± 0.00 | 3 | within 0.15: missed |" in page
    assert "(*ours*) |  | not run |" in page


@pytest.mark.parametrize("file", ["results.json", "results.md"])
def test_somebody_elses_results_are_not_overwritten(tmp_path, file):
    (tmp_path / file).write_text("[1, 2]")
    with pytest.raises(ge.InputError, match="did not write"):
        Results(tmp_path)


def test_the_page_in_the_docs_is_made_from_the_results_file():
    assert Results(DOCS).page() == (DOCS / "results.md").read_text(encoding="utf-8")
    for name, rows in json.loads((DOCS / "results.json").read_bytes())["experiments"].items():
        assert set(rows) <= {entry.name for entry in EXPERIMENTS[name].entries}
