"""Train variants of a network side by side, always against the controls."""

import hashlib
import math
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextvars import copy_context
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.progress import listen, report
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.comparisons.controls import Control, uses_edges, without_graph
from gcnn_engine.training.comparisons.graphs import GIVEN, aligned, construct, read_construction
from gcnn_engine.training.comparisons.runner import MAX_SEEDS, Job, Outcome, Store, run_all, train
from gcnn_engine.training.comparisons.verdict import Comparison, Summary
from gcnn_engine.training.effects import balances_classes, check_used, unused
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.suggestion import suggested
from gcnn_engine.training.tasks.schema import Level
from gcnn_engine.training.tasks.task import Task

MAX_RUNS = 5_000


@dataclass(frozen=True, eq=False)
class Run(Job):
    """Train on ``task`` as ``settings`` say. If ``rewired``, their seed first moves every edge."""

    task: Task
    settings: Settings
    rewired: bool = False

    def __call__(self) -> Outcome:
        from gcnn_engine.training.loop import Trainer

        task = self.task
        try:
            if self.rewired:
                task = task.on(rewire(task.graph, 1, seed=self.settings.seed))
            return train(Trainer(task, self.settings, filters=False))
        except InputError as problem:  # one variant that is too large need not end the others
            return Outcome(None, message=str(problem))

    def identity(self) -> object:
        return _identity(self.task) | {
            "graph": _digest(self.task.graph),
            "rewired": self.rewired,
            "settings": asdict(self.settings),
        }

    @property
    def nbytes(self) -> int:
        return sum(inputs.nbytes for inputs, _ in self.task.splits.values())


@dataclass(frozen=True, eq=False)
class LinearFit(Job):
    """Fit the linear baseline of ``task``, with the class weights of ``settings``."""

    task: Task
    settings: Settings

    def __call__(self) -> Outcome:
        from gcnn_engine.training.scoring.assess import Scorer, linear_model
        from gcnn_engine.training.scoring.linear import Inputs

        task, started = self.task, time.perf_counter()
        model, held, last = (
            linear_model(task, self.settings),
            Scorer(task, "validation"),
            Scorer(task),
        )
        checked, tested = (s.shaped(model.outputs(Inputs(task, s.split))) for s in (held, last))
        return Outcome(
            task.score(tested, last.targets),
            task.score(checked, held.targets),
            time.perf_counter() - started,
            model.weights.size + model.bias.size,
            interval=last.score_interval(tested),
        )

    def identity(self) -> object:
        return _identity(self.task) | {"linear": balances_classes(self.settings, self.task)}


def _identity(task: Task) -> dict[str, object]:
    schema, units = task.schema, task.rows.units
    return {
        "task": [type(task).__qualname__, schema.kind, schema.metric.key],
        "data": [schema.sizes, schema.digest],
        # These decide the interval.
        "rows": [
            task.rows.method,
            None if units is None else hashlib.sha256(units.tobytes()).hexdigest(),
        ],
    }


@per_graph
def _digest(graph: Graph) -> str:
    digest, weights = hashlib.sha256(repr(graph.grid_shape).encode()), graph.weights
    for array in (weights.indptr.astype("int64"), weights.indices.astype("int64"), weights.data):
        digest.update(array.tobytes())
    return digest.hexdigest()


class Plan:
    """Every combination of the given values on ``task``. The rest is as in ``settings``.

    ``K``, ``family`` and ``method`` hold values of those settings, and ``seeds`` is how many runs
    each variant gets. ``graphs`` holds names from `constructions`, or maps names to such names or
    to graphs of the same nodes. Combinations that make the same network, such as two K for GCN,
    are run once. The controls come last: two that copy the variant that validates best, and the
    linear baseline.

    >>> from gcnn_engine.training import digits_task
    >>> plan = Plan(digits_task(), K=[3, 10], family=["chebyshev", "gcn"], seeds=2)
    >>> [row.name for row in plan.variants], plan.n_runs
    (['Chebyshev, K = 3', 'Chebyshev, K = 10', 'GCN'], 10)
    """

    def __init__(
        self,
        task: Task,
        settings: Settings | None = None,
        *,
        K: Iterable[int] = (),
        family: Iterable[str] = (),
        method: Iterable[str] = (),
        graphs: Iterable[str] | Mapping[str, Graph | str] = (),
        seeds: int = 3,
    ) -> None:
        if task.folds:
            raise InputError(
                "A comparison uses one split, and varies the seed. Leave out the folds."
            )
        self.task, self.settings = task, (settings := settings or suggested(task))
        count = check_integer("The number of seeds", seeds, 1, MAX_SEEDS)
        self.seeds = range(settings.seed, settings.seed + count)
        named = graphs if isinstance(graphs, Mapping) else {name: name for name in _listed(graphs)}
        self._graphs = {name: self._checked(graph) for name, graph in named.items()}
        self._graphs = self._graphs or {GIVEN: GIVEN}
        given = {"family": family, "K": K, "method": method}
        asked = {name: values for name, each in given.items() if (values := _listed(each))}
        axes = {name: asked.get(name, [getattr(settings, name)]) for name in given}
        if (runs := math.prod(map(len, axes.values())) * len(self._graphs) * count) > MAX_RUNS:
            raise InputError(f"That makes {runs:,} runs; the limit is {MAX_RUNS:,}. Vary less.")
        variants: dict[object, Summary] = {}
        for graph, *values in product(self._graphs, *axes.values()):
            varied = replace(settings, **dict(zip(axes, values, strict=True)))
            details = self._details(varied, graph, len(axes["method"]) > 1)
            name = ", ".join((FAMILIES[varied.family].label, *details))
            variants.setdefault((varied.family, details), Summary(name, varied, graph))
        self.variants = tuple(variants.values())
        if not any(uses_edges(variant.settings) for variant in self.variants):
            raise InputError("No network here convolves along the edges. Include a GC layer.")
        self.check_used(asked)

    def check_used(self, names: Iterable[str]) -> None:
        """Refuse any of the settings ``names`` that makes no difference to any variant."""
        check_used(names, [variant.settings for variant in self.variants], self.task)

    @property
    def n_runs(self) -> int:
        """The networks to train: each variant and two of the controls, for each seed."""
        return (len(self.variants) + 2) * len(self.seeds)

    def run(
        self, store: Store | None = None, executor: Executor | None = None
    ) -> Iterator[Comparison]:
        """The comparison so far, after each run. The last is ``complete``, with its verdict.

        Finished runs are kept in the ``store``. Without an ``executor``, they run on this thread.
        """
        from gcnn_engine.training.devices import choose_device
        from gcnn_engine.training.scoring.assess import is_scorable

        if executor is None:
            choose_device(self.settings.device)  # one message, and not one for every run
        schema, store = self.task.schema, store or Store()  # the tasks below share this schema
        tasks = {
            name: self.task.on(construct(self.task, g) if isinstance(g, str) else g)
            for name, g in self._graphs.items()
        }
        tested = schema.sizes.get("test", schema.sizes["validation"])
        result = Comparison(self.variants, schema.metric, tested)
        for rows in self._measure(self.variants, tasks, store, executor, 0):
            yield (result := replace(result, rows=rows))

        variants = result.rows
        sound = [row for row in variants if row.n and uses_edges(row.settings)]
        sign = 1 if schema.metric.higher_is_better else -1
        if best := max(sound, key=lambda row: (row.n, sign * (row.validation or 0)), default=None):
            plain = without_graph(self.task, best.settings, best.parameters or 0)
            copies = {Control.NO_GRAPH: plain, Control.REWIRED: best.settings}
            controls = tuple(Summary(c.label, each, best.graph, c) for c, each in copies.items())
            for rows in self._measure(controls, tasks, store, executor, len(variants)):
                yield (result := replace(result, rows=variants + rows, best=best))
            if is_scorable(self.task) and self.task.level is not Level.GRAPH:
                result = replace(result, rows=(*result.rows, self._linear(best, store)))
        yield replace(result, complete=True)

    def _linear(self, best: Summary, store: Store) -> Summary:
        """It has no seed, and is fitted once, here."""
        job, outside = LinearFit(self.task, best.settings), copy_context()
        if (outcome := store.get(job)) is None:
            with listen(lambda *_: outside.run(report, "Fitting the linear model", 1)):
                store.put(job, outcome := job())
        return Summary(Control.LINEAR.label, best.settings, best.graph, Control.LINEAR, (outcome,))

    def _measure(
        self,
        rows: tuple[Summary, ...],
        tasks: dict[str, Task],
        store: Store,
        executor: Executor | None,
        rows_before: int,
    ) -> Iterator[tuple[Summary, ...]]:
        runs = [
            [
                Run(tasks[row.graph], replace(row.settings, seed=seed), row.role is Control.REWIRED)
                for seed in self.seeds
            ]
            for row in rows
        ]
        keys, found = [[run.key for run in row] for row in runs], {}
        by_seed = (run for column in zip(*runs, strict=True) for run in column)
        count = rows_before * len(self.seeds), self.n_runs
        for key, outcome in run_all(by_seed, store, executor, count):
            found[key] = outcome
            yield tuple(
                replace(row, outcomes=tuple(found[key] for key in own if key in found))
                for row, own in zip(rows, keys, strict=True)
            )

    def _checked(self, graph: Graph | str) -> Graph | str:
        if isinstance(graph, str):
            read_construction(self.task, graph)
            return graph
        return aligned(self.task, graph)

    def _details(self, settings: Settings, graph: str, by_method: bool) -> tuple[str, ...]:
        """Those of a variant's values that change its network, beside its family."""
        family, idle = FAMILIES[settings.family], unused(settings, self.task)
        parts = (
            (f"K = {settings.K}", "K" not in idle),
            (settings.method, by_method and "method" not in idle),
            (f"{graph} graph", list(self._graphs) != [GIVEN] and not family.on_pixels),
        )
        return tuple(text for text, matters in parts if matters)


def _listed(values: Any) -> list[Any]:
    """The distinct values; a single one need not be in a list."""
    single = isinstance(values, str) or not isinstance(values, Iterable)
    return [values] if single else list(dict.fromkeys(values))


def compare(
    task: Task,
    settings: Settings | None = None,
    *,
    store: Store | None = None,
    executor: Executor | None = None,
    **varied: Any,
) -> Comparison:
    """Run the `Plan` of ``task``, ``settings`` and ``varied`` to its end.

    ``varied`` are its K, family, method, graphs and seeds. Finished runs are kept in the ``store``,
    and not repeated. An ``executor``, as from `executor_for`, runs them elsewhere.
    """
    return next(r for r in Plan(task, settings, **varied).run(store, executor) if r.complete)
