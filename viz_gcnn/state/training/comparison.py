"""Does my graph help? Variants of the present network, against the two controls."""

import re
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import param

from gcnn_engine import training
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.settings import declared
from gcnn_engine.training.comparisons.graphs import GIVEN, constructions
from gcnn_engine.training.comparisons.verdict import Comparison
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task
from viz_gcnn.state.training.part import Part, labelled
from viz_gcnn.state.training.run import RunInputs
from viz_gcnn.state.workspace import Workspace

#: The keyword of `Plan` for each parameter.
_KEYWORDS = {"families": "family", "methods": "method", "graphs": "graphs", "seeds": "seeds"}


@dataclass(frozen=True, eq=False)
class ComparisonResult:
    """A comparison so far, the network and data that it departs from, and what it varies."""

    inputs: RunInputs
    varied: dict[str, Any]
    comparison: Comparison


class ComparisonState(Part):
    """What to vary, and the result. Whatever is left empty stays as in the settings."""

    Ks = param.String(label="Values of K", doc="Values of K to compare, such as 2, 5, 10.")
    families: Any = param.ListSelector([], label="Filter families", doc="Filters to compare.")
    methods: Any = param.ListSelector([], label="Coarsening methods", doc="Coarsenings to compare.")
    # Unchecked, since a link chooses them before the data that offers them has loaded.
    graphs: Any = param.ListSelector(
        [], objects=[GIVEN], check_on_set=False, doc="Ways to join the same nodes."
    )
    seeds = param.Integer(
        3, softbounds=(1, 100), doc="Runs of each network; the spread is over them."
    )
    result = param.ClassSelector(class_=ComparisonResult, constant=True, doc="The latest.")
    comparing = param.Boolean(False, constant=True, doc="Whether more results are on their way.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._store, self._latest = training.Store(), object()
        for name, setting in (("families", "family"), ("methods", "method")):
            self.param[name].objects = labelled(declared(Settings)[setting].options())
            self.param[name].check_on_set = True

    def result_for(self, inputs: RunInputs) -> Comparison | None:
        """The latest comparison, if it was made from these ``inputs`` and the present choices."""
        found, present = self.result, (inputs, self._varied())
        return found.comparison if found and (found.inputs, found.varied) == present else None

    def n_runs(self, inputs: RunInputs) -> int:
        """How many runs `start` would make from ``inputs``. This checks the choices too."""
        return _plan(inputs.data.task, inputs, self._varied()).n_runs

    def start(self, inputs: RunInputs) -> None:
        """Compare variants of ``inputs``. Runs that this page has finished are not repeated."""
        jobs, choices = self.workspace.jobs, self._varied()
        post = jobs.current_page()
        self._latest = mine = object()

        def show(comparison: Comparison) -> None:
            if self._latest is mine:
                self._publish(result=ComparisonResult(inputs, choices, comparison))

        def work() -> None:
            from gcnn_engine.training.devices import time_sliced

            with time_sliced():
                for comparison in _plan(inputs.task(), inputs, choices).run(self._store):
                    post(partial(show, comparison)) if post else show(comparison)

        def ended(_: object = None) -> None:
            self._publish(comparing=False)

        def failed(problem: Exception) -> None:
            ended()
            jobs.fail(problem, self.name)

        self._publish(comparing=True)
        if post:
            jobs.run(self.name, "Comparing", work, ended, failed, ended)
            return
        try:  # a script gets the error, or its interruption
            work()
        finally:
            ended()

    def reset(self, task: Task | None) -> None:
        """Drop the comparison, and offer the graphs that suit the new ``task``, if there is one."""
        self._latest = object()
        self.workspace.jobs.cancel(self.name)
        self._publish(result=None, comparing=False)
        if task:
            self.param.graphs.objects = offered = list(constructions(task))
            self.graphs = [name for name in self.graphs if name in offered]

    def load_state_dict(self, values: dict[str, Any]) -> None:
        """A comparison that was under way ended with its page."""
        super().load_state_dict(values | {"comparing": False})

    def _varied(self) -> dict[str, Any]:
        return {each.name: copy(getattr(self, each.name)) for each in self.choices() if each.name}


def _plan(task: Task, inputs: RunInputs, choices: dict[str, Any]) -> training.Plan:
    words = re.findall(r"[^\s,;]+", choices["Ks"])
    if not all(re.fullmatch("[0-9]{1,6}", word) for word in words):
        raise InputError("Give the values of K as whole numbers, such as 2, 5, 10.")
    varied = {keyword: choices[name] for name, keyword in _KEYWORDS.items()}
    return training.Plan(task, inputs.settings(), K=list(map(int, words)), **varied)
