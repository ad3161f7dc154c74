"""Every experiment by name, and running one."""

from collections.abc import Collection
from concurrent.futures import Executor
from dataclasses import replace

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.papers import bruna, chebnet, gcn
from gcnn_engine.papers.declarations import Entry, Experiment, Report, ResultRow
from gcnn_engine.papers.motifs import MOTIFS
from gcnn_engine.papers.scaling import SCALING
from gcnn_engine.training.comparisons.runner import MAX_SEEDS, Outcome, Store, mean_curve, run_all

EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        chebnet.MNIST,
        chebnet.FILTER_TABLE,
        chebnet.GRAPHS,
        chebnet.NEWSGROUPS,
        SCALING,
        bruna.SUBSAMPLED,
        bruna.SPHERE,
        gcn.CORA,
        gcn.CITESEER,
        gcn.PUBMED,
        MOTIFS,
    )
}


def reproduce(
    name: str,
    seeds: int | None = None,
    *,
    rows: Collection[str] = (),
    short: bool = False,
    store: Store | None = None,
    executor: Executor | None = None,
    stored_only: bool = False,
) -> Report:
    """Run the experiment ``name``, or only these ``rows`` of it, with the seeds 0 to ``seeds`` − 1.

    ``short`` runs the same code briefly on embedded or generated data; its rows claim no published
    figure. ``stored_only`` runs nothing, and reports the runs that the ``store`` holds. An
    ``executor`` runs them elsewhere.

    >>> report = reproduce("gcn-cora", rows=["GCN"], short=True)
    >>> report.rows[0].measured > 80, report.rows[0].entry.published
    (True, None)
    """
    check_choice("The experiment", name, EXPERIMENTS)
    if seeds is not None:
        check_integer("The number of seeds", seeds, 1, MAX_SEEDS)
    experiment, store = _chosen(EXPERIMENTS[name], rows, short), store or Store()
    if experiment.timed and executor is not None:
        raise InputError(f"{name} measures time, so it runs alone: give no workers or scheduler.")
    trials = [entry.trials(seeds) for entry in experiment.entries]
    jobs = [trial for row in trials for trial in row if not stored_only or store.get(trial)]
    outcomes = dict(run_all(jobs, store, executor))
    measured = (
        _row(entry, [outcomes.get(trial.key, Outcome(None)) for trial in row])
        for entry, row in zip(experiment.entries, trials, strict=True)
    )
    return Report(experiment, tuple(measured))


def _chosen(experiment: Experiment, rows: Collection[str], short: bool) -> Experiment:
    known = {entry.name.casefold(): entry for entry in experiment.entries}
    for row in rows:
        if row.casefold() not in known:
            names = "; ".join(entry.name for entry in experiment.entries)
            raise InputError(f"{experiment.name} has no row {row!r}. Its rows are: {names}.")
    wanted = {row.casefold() for row in rows} or known
    entries = tuple(entry for key, entry in known.items() if key in wanted)
    if not short:
        return replace(experiment, entries=entries)
    return replace(
        experiment,
        entries=tuple(entry.shortened() for entry in entries),
        protocol="Shortened, on embedded or generated data. This is not the published protocol.",
        claims=(),
    )


def _row(entry: Entry, outcomes: list[Outcome]) -> ResultRow:
    curve = mean_curve([each.scores for each in outcomes if each.score is not None])
    return ResultRow(
        entry,
        tuple(None if each.score is None else entry.value(each.score) for each in outcomes),
        tuple((round(epoch, 3), round(100 * score, 2)) for epoch, score in curve),
        next((each.message for each in outcomes if each.score is None and each.message), ""),
    )
