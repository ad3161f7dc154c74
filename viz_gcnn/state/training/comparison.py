"""Does my graph help? Variants of the present network, against the two controls."""

import re
from functools import partial
from typing import Any

import param

from gcnn_engine import training
from gcnn_engine.base.errors import InputError
from gcnn_engine.coarsening import METHODS
from gcnn_engine.nn.architecture import FAMILIES
from gcnn_engine.training.comparisons.rivals import GIVEN, constructions
from gcnn_engine.training.comparisons.verdict import Comparison
from viz_gcnn.state.training.data import Loaded
from viz_gcnn.state.training.kept import KeptState
from viz_gcnn.state.training.shown import task_for
from viz_gcnn.state.workspace import Workspace


class TrainingState(KeptState):
    """The whole tab. Whatever a comparison leaves empty stays as in the settings."""

    Ks = param.String(doc="Values of K to compare, such as 2, 5, 10.")
    families: Any = param.ListSelector(
        [], objects={f.label: name for name, f in FAMILIES.items()}, doc="Filters to compare."
    )
    methods: Any = param.ListSelector(
        [], objects={m.label: name for name, m in METHODS.items()}, doc="Coarsenings to compare."
    )
    graphs: Any = param.ListSelector([], objects=[GIVEN], doc="Ways to join the same nodes.")
    seeds = param.Integer(
        3, softbounds=(1, 100), doc="Runs of each network; the spread is over them."
    )
    comparison = param.ClassSelector(class_=Comparison, constant=True, doc="The latest, so far.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._store, self._comparing = training.Store(), object()
        self.param.watch(self._offer_graphs, "loaded")
        self._offer_graphs()

    def n_runs(self) -> int:
        """How many runs `compare` would make. This is cheap, and checks the choices."""
        make = self._planner()
        assert self.loaded is not None  # the planner refuses to plan without data
        return int(make(self.loaded.task).n_runs)

    def _planner(self) -> Any:
        if self.loaded is None:
            raise InputError(self.problem or "There is no data to train on yet.")
        words = re.findall(r"[^\s,;]+", self.Ks)
        if not all(re.fullmatch("[0-9]{1,6}", word) for word in words):
            raise InputError("Give the values of K as whole numbers, such as 2, 5, 10.")
        varied = {"family": self.families, "method": self.methods, "graphs": self.graphs}
        return partial(
            training.Plan,
            settings=self.next_settings(),
            K=list(map(int, words)),
            seeds=self.seeds,
            **varied,
        )

    def compare(self) -> None:
        """Run the plan. What an earlier comparison on this page finished is not run again."""
        jobs, key = self.workspace.jobs, f"{self.name} compare"
        self._comparing = mine = object()
        post, graph, store = jobs.current_page(), self.workspace.graph, self._store

        def show(result: Comparison) -> None:
            if self._comparing is mine:
                with param.edit_constant(self):
                    self.comparison = result

        try:
            make, settings, loaded = self._planner(), self.next_settings(), self.loaded
        except InputError as problem:
            if post is None:
                raise
            return jobs.fail(problem, key)
        assert loaded is not None  # the planner refuses to plan without data

        def work() -> None:
            from gcnn_engine.training.devices import taking_turns

            with taking_turns():
                for result in make(task_for(loaded.task, settings, graph)).run(store):
                    post(partial(show, result)) if post else show(result)

        return jobs.run(key, "Comparing", work, lambda _: None)

    def _show_data(self, loaded: Loaded | None, problem: str = "", questions: Any = ()) -> None:
        """A verdict must not stand under other data. Its runs stay in the store."""
        self._comparing = object()
        self.workspace.jobs.cancel(f"{self.name} compare")
        with param.edit_constant(self):
            self.comparison = None
        super()._show_data(loaded, problem, questions)

    def _belongings(self) -> dict[str, Any]:
        return super()._belongings() | {"comparison": self.comparison}

    def _offer_graphs(self, *_: object) -> None:
        if self.loaded:
            self.param.graphs.objects = offered = list(constructions(self.loaded.task))
            self.graphs = [name for name in self.graphs if name in offered]
