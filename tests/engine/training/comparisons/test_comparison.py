import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import gcnn_engine as ge
from gcnn_engine.base.progress import Cancelled, listen
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training import NodeClassification, Settings, SignalRegression, Trainer, assess
from gcnn_engine.training.comparisons import graphs as others
from gcnn_engine.training.comparisons import plan as module
from gcnn_engine.training.comparisons.controls import Control, without_graph
from gcnn_engine.training.comparisons.executors import executor_for
from gcnn_engine.training.comparisons.plan import LinearFit, Plan, Run, compare
from gcnn_engine.training.comparisons.runner import Outcome, Store, run_all
from gcnn_engine.training.comparisons.verdict import Comparison, Summary
from gcnn_engine.training.tasks.metrics import ACCURACY, MAE

GCN = Settings("GC8", K=2, family="gcn", learning_rate=0.05, dropout=0, epochs=15, device="cpu")
SMALL = Settings("GC4-P2", K=2, dropout=0, epochs=2, batch_size=30, device="cpu")


def node_task(informative=True, n=300):
    """Noisy features, on a graph that joins nodes of one class or that ignores the classes."""
    rng, labels = np.random.default_rng(0), np.arange(n) % 2
    chance = np.where(labels == labels[:, None], 0.08, 0.002) if informative else 0.04
    edges = np.triu(rng.random((n, n)) < chance, 1)
    features = rng.normal(size=(n, 4)) + 0.8 * labels[:, None] - 0.4
    parts = np.split(np.arange(n), [60, 100])
    return NodeClassification(ge.as_graph(edges | edges.T), features, labels, *parts)


def signal_task(seed=0):
    x = np.random.default_rng(seed).normal(size=(120, 12)).cumsum(axis=1)
    parts = ((part, part[:, 3]) for part in np.split(x, [60, 90]))
    return SignalRegression(ge.path_graph(12), *parts)


@pytest.fixture
def trained(monkeypatch):
    """The trainer of each run that is really made."""
    made, real = [], module.train
    monkeypatch.setattr(module, "train", lambda trainer: made.append(trainer) or real(trainer))
    return made


@pytest.mark.slow
@pytest.mark.parametrize(("informative", "answer"), [(True, "yes"), (False, "no")])
def test_it_tells_a_useful_graph_from_a_useless_one(informative, answer):
    result = compare(node_task(informative), GCN)
    assert [row.name for row in result.rows] == ["GCN", "No graph", "Rewired graph", "Linear model"]
    assert result.answer == answer
    assert result.verdict.lower().startswith(answer)


def test_a_row_sums_up_plain_runs_of_the_trainer():
    task = signal_task()
    row = compare(task, replace(SMALL, seed=5), seeds=3).rows[0]
    trainers = [Trainer(task, replace(SMALL, seed=seed)) for seed in (5, 6, 7)]
    histories = [trainer.fit() for trainer in trainers]
    scores = [history.latest.test.score for history in histories]
    assert row.values == scores
    assert (row.mean, row.spread) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert np.allclose(row.scores, np.mean([history.scores for history in histories], axis=0))
    assert row.parameters == round(np.mean([t.model.footprint.parameters for t in trainers]))


def test_the_graph_does_not_help_if_a_linear_model_does_as_well():
    task = signal_task()  # whose target is one of its inputs
    result, trainer = compare(task, SMALL, seeds=2), Trainer(task, SMALL)
    linear, row = assess(task, SMALL, trainer.fit().latest).baselines[1], result.rows[-1]
    assert (row.values, (row.low, row.high)) == ([linear.scores["r2"]], linear.intervals["r2"])
    assert (row.mean > 0.99, result.answer) == (True, "no")
    assert "behind a linear model with no graph" in result.details


def test_wide_intervals_leave_a_lead_unclear():
    def answer(half):
        rows = tuple(
            Summary("", SMALL, "given", role, (Outcome(s, interval=(s - half, s + half)),) * 3)
            for role, s in ((None, 0.8), (Control.REWIRED, 0.7))
        )
        return Comparison(rows, ACCURACY, 10_000, rows[0], complete=True).answer

    assert (answer(0.01), answer(0.1)) == ("yes", "unclear")


def test_the_controls_copy_the_best_on_validation_and_never_on_test(monkeypatch):
    def outcome(run):
        return Outcome(score=1 / run.settings.K, validation=run.settings.K / 10, parameters=500)

    monkeypatch.setattr(Run, "__call__", outcome)
    result = compare(signal_task(), SMALL, K=[2, 5, 3])
    assert result.best.settings.K == result.rows[-2].settings.K == 5


@pytest.mark.parametrize("make", [signal_task, node_task])
def test_the_no_graph_control_cannot_tell_one_graph_from_another(make):
    task = make()
    settings = without_graph(task, GCN if task.per_node else SMALL, 1000)
    assert Run(task, settings)().losses == Run(task, settings, rewired=True)().losses


def test_each_seed_rewires_afresh_and_keeps_the_number_of_edges(trained):
    task = node_task()
    compare(task, replace(GCN, epochs=1), seeds=2)
    graphs = [t.task.graph for t in trained if t.task.graph is not task.graph]
    assert [graph.n_edges for graph in graphs] == [task.graph.n_edges] * 2
    for one, other in ((graphs[0], graphs[1]), (graphs[0], task.graph)):
        assert (one.weights * other.weights).nnz < 0.1 * one.weights.nnz


def test_everything_varies_and_repeats_are_merged():
    varied = {"K": [2, 3], "family": ["chebyshev", "gcn"], "method": ["graclus", "heavy-edge"]}
    result = compare(signal_task(), SMALL, graphs=["given", "correlation:2"], seeds=1, **varied)
    assert len(result.rows) == 3 * 2 * 2 + 3
    assert "GCN, heavy-edge, correlation:2 graph" in result.table()["name"].tolist()
    assert (result.table()["n"] == 1).all()
    assert result.answer == "unclear"
    assert "one seed" in result.verdict


def test_constructions_see_only_the_training_signals():
    task, other = signal_task(), signal_task(seed=1)
    other.splits["train"] = task.splits["train"]
    for name in others.constructions(task):
        assert (
            others.construct(task, name).weights != others.construct(other, name).weights
        ).nnz == 0
    sources, targets, _ = others.construct(task, "correlation:1").edges()
    assert (targets - sources == 1).all()  # a random walk is most like its last step


def test_another_graph_is_matched_by_name():
    task = signal_task()
    shuffled = task.graph.subgraph(np.random.default_rng(0).permutation(12))
    assert (others.aligned(task, shuffled).weights != task.graph.weights).nnz == 0
    with pytest.raises(ge.InputError, match=r"lacks .*11"):
        others.aligned(task, ge.path_graph(11))
    with pytest.raises(ge.InputError, match=r"has no data for .*12"):
        others.aligned(task, ge.path_graph(13))
    inner = task.on(ge.path_graph(20).subgraph(np.arange(4, 16)))
    assert (others.aligned(inner, ge.ring_graph(20)).weights != ge.path_graph(12).weights).nnz == 0


@pytest.mark.parametrize(
    ("settings", "varied", "message"),
    [
        (SMALL, {"K": [0]}, "K must be"),
        (SMALL, {"family": ["chebyshev", "wavelet"]}, "family must be"),
        (SMALL, {"seeds": 0}, "seeds"),
        (SMALL, {"graphs": ["features"]}, "Choose from given"),
        (SMALL, {"graphs": ["correlation:x"]}, "number of neighbours"),
        (SMALL, {"K": range(1, 1000), "seeds": 10}, "limit"),
        (SMALL, {"family": "perceptron"}, "along the edges"),
        (GCN, {"method": ["graclus", "two-hop"]}, "does not pool"),
        (GCN, {"method": "two-hop"}, "does not pool"),
        (GCN, {"K": 10}, "GCN has no K"),
        (GCN, {"K": [2, 3]}, "GCN has no K"),
    ],
)
def test_a_bad_plan_is_refused_before_any_run(settings, varied, message):
    with pytest.raises(ge.InputError, match=message):
        Plan(signal_task(), settings, **varied)


def test_a_variant_that_fails_is_a_row_and_the_rest_go_on():
    result = compare(signal_task(), SMALL, family=["cnn", "chebyshev"], seeds=2)
    assert result.text(result.rows[0]) == "failed"
    assert "2 of 2 failed: An ordinary convolution needs the pixels" in result.rows[0].message
    assert [row.n for row in result.rows] == [0, 2, 2, 2, 1]


def test_when_everything_diverges_it_says_so():
    wild = replace(SMALL, optimizer="sgd", learning_rate=1e20)
    result = compare(signal_task(), wild, seeds=1)
    assert "diverged" in result.rows[0].message
    assert "nothing to compare" in result.verdict


def summary(role, scores):
    return Summary("", SMALL, "given", role, tuple(map(Outcome, scores)))


def test_the_margin_is_welchs_interval_on_an_endless_test_set():
    ours, theirs = [0.8, 0.83, 0.82], [0.7, 0.78, 0.75, 0.71]
    result = Comparison((), ACCURACY, 10**15, summary(None, ours))
    lead, margin = result.gap(summary(Control.REWIRED, theirs))
    interval = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert (lead - margin, lead + margin) == pytest.approx(tuple(interval))


@pytest.mark.parametrize(("tested", "answer"), [(20, "unclear"), (2000, "yes")])
def test_one_more_right_answer_on_every_seed_proves_nothing(tested, answer):
    rows = (
        summary(None, [0.9] * 3),
        summary(Control.NO_GRAPH, [0.85] * 3),
        summary(Control.REWIRED, [0.85] * 3),
    )
    assert Comparison(rows, ACCURACY, tested, rows[0], complete=True).answer == answer


@pytest.mark.parametrize(("control_error", "answer"), [(0.9, "yes"), (0.1, "no")])
def test_for_an_error_the_lowest_is_best(monkeypatch, control_error, answer):
    def outcome(run):
        control = run.rewired or run.settings.family == "perceptron"
        error = control_error if control else run.settings.K / 10
        return Outcome(error, validation=error, parameters=500)

    monkeypatch.setattr(Run, "__call__", outcome)
    monkeypatch.setattr(LinearFit, "__call__", lambda _: Outcome(control_error))
    task = signal_task()
    task.metrics = (MAE,)
    result = compare(task, SMALL, K=[3, 2, 5])
    assert (result.best.settings.K, result.answer) == (2, answer)
    assert result.gap(result.rows[-1])[0] == pytest.approx(control_error - 0.2)
    assert "in MAE" in result.details
    assert result.verdict == f"{result.headline} {result.details}"


def test_the_margin_of_an_error_is_its_sampling_error():
    errors = np.abs(np.random.default_rng(0).normal(size=(4000, 2, 200))).mean(axis=2)
    row = summary(None, [errors.mean()] * 3)
    _, margin = Comparison((), MAE, 200, row).gap(row)
    assert np.mean(np.abs(errors[:, 0] - errors[:, 1]) < margin) == pytest.approx(0.95, abs=0.015)


def test_the_no_graph_control_of_a_u_net_does_not_pool():
    settings = replace(GCN, architecture="GC4-P2-[LN-GC4]-U2-GC4")
    task = node_task()
    plain = without_graph(task, settings, 100)
    assert plain.architecture == "GC4-P1-[LN-GC4]-U1-GC4"
    losses = Run(task, plain)().losses
    assert len(losses) > 1
    assert losses == Run(task, plain, rewired=True)().losses


def test_families_that_share_a_label_are_both_run(monkeypatch):
    monkeypatch.setitem(FAMILIES, "twin", FAMILIES["gcn"])
    assert len(Plan(signal_task(), SMALL, family=["gcn", "twin"]).variants) == 2


def test_finished_runs_are_not_repeated_after_an_interruption(tmp_path, trained):
    def interrupt(stage, fraction):
        if len(trained) == 4:
            raise Cancelled

    with listen(interrupt), pytest.raises(Cancelled):
        compare(signal_task(), SMALL, store=Store(tmp_path), seeds=2)
    trained.clear()
    resumed = compare(signal_task(), SMALL, store=Store(tmp_path), seeds=2)
    assert len(trained) == 6 - 3
    unbroken = compare(signal_task(), SMALL, seeds=2)
    assert [(r.values, r.scores) for r in resumed.rows] == [
        (r.values, r.scores) for r in unbroken.rows
    ]


def test_a_stored_run_serves_only_the_same_data_graph_and_settings():
    task = signal_task()
    runs = [
        Run(task, SMALL),
        Run(signal_task(seed=1), SMALL),
        Run(task.on(ge.ring_graph(12)), SMALL),
        Run(task, replace(SMALL, learning_rate=0.5)),
        Run(task, SMALL, rewired=True),
    ]
    assert len({run.key for run in runs}) == len(runs)
    assert Run(signal_task(), SMALL).key == runs[0].key


def test_a_damaged_record_is_run_again(tmp_path):
    run = Run(signal_task(), SMALL)
    (tmp_path / f"{run.key}.json").write_text('{"outcome": {"sco')
    ((_, outcome),) = run_all([run, run], Store(tmp_path))
    assert (
        json.loads((tmp_path / f"{run.key}.json").read_text())["outcome"]["score"] == outcome.score
    )


def test_a_store_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ge.InputError, match="Cannot write"):
        Store(tmp_path / "file" / "runs")


def test_progress_rises_through_variants_and_controls():
    shares = []
    with listen(lambda stage, share: shares.append(share)):
        compare(signal_task(), SMALL, seeds=2)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def scores(result):
    return np.concatenate([row.values for row in result.rows])


@pytest.mark.slow
def test_threads_and_processes_give_the_local_results():
    expected = scores(compare(signal_task(), SMALL, seeds=2))
    for opened in (ThreadPoolExecutor(2), executor_for(workers=2)):
        with opened as executor:
            found = scores(compare(signal_task(), SMALL, seeds=2, executor=executor))
        assert np.allclose(found, expected, atol=1e-5)


@pytest.mark.slow
def test_a_cluster_finishes_although_a_worker_is_killed_in_a_run(tmp_path):
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(0, processes=True, **place) as cluster:
        address, scheduler = cluster.scheduler_address, cluster.scheduler
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard"]
        command += ["--local-directory", str(tmp_path)]
        workers = [subprocess.Popen([*command, "--name", f"w{n}"]) for n in range(2)]
        lost = []

        def kill_the_first_when_busy():
            while not lost and workers[0].poll() is None:
                states = list(scheduler.workers.values())
                lost.extend(
                    state.name for state in states if state.name == "w0" and state.executing
                )
                time.sleep(0.01)
            workers[0].kill()

        try:
            cluster.wait_for_workers(2, timeout=120)
            threading.Thread(target=kill_the_first_when_busy, daemon=True).start()
            with executor_for(scheduler=address) as executor:
                result = compare(signal_task(), SMALL, seeds=2, executor=executor)
        finally:
            cluster.close()  # first, or the scheduler would wait for the last worker to answer
            for worker in workers:
                worker.kill()
                worker.wait()
    assert lost == ["w0"]
    assert np.allclose(scores(result), scores(compare(signal_task(), SMALL, seeds=2)), atol=1e-5)


def test_bad_executors_are_refused():
    for options in ({"workers": 0}, {"workers": 2, "scheduler": "x"}, {"scheduler": " "}):
        with pytest.raises(ge.InputError), executor_for(**options):
            pass
