"""Train variants of a network side by side, always against two controls."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.nn.architecture import parse
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.comparisons import rivals
from gcnn_engine.training.comparisons.runner import MAX_SEEDS, Job, Outcome, Store, run_all, train
from gcnn_engine.training.comparisons.verdict import NO_GRAPH, REWIRED, Comparison, Summary
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.suggestion import suggested
from gcnn_engine.training.tasks.task import Task

MAX_RUNS = 5_000


@dataclass(frozen=True, eq=False)
class Run(Job):
    """Train on a task, or on the task with all its edges moved at random by the run's seed."""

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
        return {
            "data": [self.task.kind, self.task.schema.sizes, self.task.schema.digest],
            "graph": _digest(self.task.graph),
            "rewired": self.rewired,
            "settings": asdict(self.settings),
        }

    @property
    def nbytes(self) -> int:
        return sum(inputs.nbytes for inputs, _ in self.task.splits.values())


@per_graph
def _digest(graph: Graph) -> str:
    digest, weights = hashlib.sha256(repr(graph.grid_shape).encode()), graph.weights
    for array in (weights.indptr.astype("int64"), weights.indices.astype("int64"), weights.data):
        digest.update(array.tobytes())
    return digest.hexdigest()


class Plan:
    """Every combination of the given values, for each seed. The rest is as in ``settings``.

    ``graphs`` holds names from `rivals.constructions`, or maps names to such names or to graphs of
    the same nodes. Combinations that make the same network, such as two K for GCN, are run once.
    The controls come last, and copy the variant that validates best.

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
        self.task, self.settings = task, (settings := settings or suggested(task))
        count = check_integer("The number of seeds", seeds, 1, MAX_SEEDS)
        self.seeds = range(settings.seed, settings.seed + count)
        named = graphs if isinstance(graphs, Mapping) else {name: name for name in _listed(graphs)}
        self._graphs = {name: self._checked(graph) for name, graph in named.items()}
        self._graphs = self._graphs or {rivals.GIVEN: rivals.GIVEN}
        given = {"family": family, "K": K, "method": method}
        axes = {
            name: _listed(values) or [getattr(settings, name)] for name, values in given.items()
        }
        if (runs := math.prod(map(len, axes.values())) * len(self._graphs) * count) > MAX_RUNS:
            raise InputError(f"That makes {runs:,} runs; the limit is {MAX_RUNS:,}. Vary less.")
        if len(axes["method"]) > 1 and not _pools(settings):
            raise InputError(
                f"{settings.architecture} does not pool, so the coarsening method changes nothing. "
                "Add a P layer, or vary something else."
            )
        if len(axes["K"]) > 1 and not any(map(_has_k, axes["family"])):
            raise InputError("None of these families has a K to vary. Add the family chebyshev.")
        variants: dict[str, Summary] = {}
        for graph, *values in product(self._graphs, *axes.values()):
            varied = replace(settings, **dict(zip(axes, values, strict=True)))
            name = self._name(varied, graph, len(axes["method"]) > 1)
            variants.setdefault(name, Summary(name, varied, graph))
        self.variants = tuple(variants.values())
        if not any(rivals.uses_edges(variant.settings) for variant in self.variants):
            raise InputError(
                "None of these networks convolves along the edges. Include a GC layer."
            )

    @property
    def n_runs(self) -> int:
        return (len(self.variants) + 2) * len(self.seeds)

    def run(
        self, store: Store | None = None, executor: Executor | None = None
    ) -> Iterator[Comparison]:
        """The comparison so far, after each run. The last is ``complete``, with its verdict."""
        from gcnn_engine.training.devices import choose_device

        if executor is None:
            choose_device(self.settings.device)  # one message, and not one for every run
        schema, store = self.task.schema, store or Store()  # the tasks below share this schema
        tasks = {
            name: self.task.on(rivals.construct(self.task, g) if isinstance(g, str) else g)
            for name, g in self._graphs.items()
        }
        tested = schema.sizes.get("test", schema.sizes["validation"])
        result = Comparison(self.variants, schema.score_name, tested)
        for rows in self._measure(self.variants, tasks, store, executor, 0):
            yield (result := replace(result, rows=rows))

        variants = result.rows
        sound = [row for row in variants if row.n and rivals.uses_edges(row.settings)]
        if best := max(sound, key=lambda row: (row.n, row.validation), default=None):
            plain = rivals.without_graph(self.task, best.settings, best.parameters or 0)
            controls = (
                Summary(NO_GRAPH, plain, best.graph, control=True),
                Summary(REWIRED, best.settings, best.graph, control=True),
            )
            for rows in self._measure(controls, tasks, store, executor, len(variants)):
                yield (result := replace(result, rows=variants + rows, best=best))
        yield replace(result, complete=True)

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
                Run(tasks[row.graph], replace(row.settings, seed=seed), row.name == REWIRED)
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
            rivals.read_construction(self.task, graph)
            return graph
        return rivals.aligned(self.task, graph)

    def _name(self, settings: Settings, graph: str, by_method: bool) -> str:
        family = FAMILIES[settings.family]
        parts = (
            (family.label, True),
            (f"K = {settings.K}", _has_k(settings.family)),
            (settings.method, by_method and not family.pooling),
            (f"{graph} graph", list(self._graphs) != [rivals.GIVEN] and not family.on_pixels),
        )
        return ", ".join(text for text, matters in parts if matters)


def _listed(values: Any) -> list[Any]:
    """The distinct values; a single one need not be in a list."""
    single = isinstance(values, str) or not isinstance(values, Iterable)
    return [values] if single else list(dict.fromkeys(values))


def _has_k(family: str) -> bool:
    return family not in FAMILIES or FAMILIES[family].k_counts is not None


def _pools(settings: Settings) -> bool:
    return any(layer.levels for layer in parse(settings.architecture))


def compare(
    task: Task,
    settings: Settings | None = None,
    *,
    store: Store | None = None,
    executor: Executor | None = None,
    **varied: Any,
) -> Comparison:
    """Run a `Plan` to its end. ``varied`` are its K, family, method, graphs and seeds."""
    for result in Plan(task, settings, **varied).run(store, executor):
        if result.complete:
            break
    return result
