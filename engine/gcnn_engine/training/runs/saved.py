"""A run at one moment, apart from its data: what is saved, and what predicts."""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import torch

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File, parsing
from gcnn_engine.io.samples.matching import as_samples, listed, match_nodes, on_nodes
from gcnn_engine.nn.network import Network
from gcnn_engine.training.effects import unused
from gcnn_engine.training.factory import network_for
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.runs.archive import to_json
from gcnn_engine.training.scoring.assess import assessed
from gcnn_engine.training.scoring.assessment import Assessment
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.suggestion import suggested
from gcnn_engine.training.tasks.batches import node_inputs
from gcnn_engine.training.tasks.features import as_features, attribute_matrix
from gcnn_engine.training.tasks.schema import Level, Objective, Scaling, Schema
from gcnn_engine.training.tasks.task import Task

_LEGACY = (
    "This run keeps the split and the inputs that release 0.1.0 gave it. A new run would get "
    "others, and this one's score may flatter."
)


@dataclass(frozen=True, eq=False)
class SavedRun:
    """All that is needed to predict and, given the same data again, to carry on training.

    >>> from gcnn_engine.training import karate_task, suggested
    >>> trainer = Trainer(task := karate_task(), suggested(task))
    >>> run = SavedRun.of(trainer, trainer.fit())
    >>> run.predict()[[0, 33]].tolist()
    ['group A', 'group C']
    """

    settings: Settings
    schema: Schema
    graph: Graph
    history: History = field(repr=False)
    #: The trainer's ``state_dict``.
    state: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, trainer: Trainer, history: History, *, copy: bool = True) -> "SavedRun":
        """Where ``trainer`` stands. ``history`` is what `Trainer.fit` gave. Without ``copy`` the
        weights are the trainer's own, so the run holds only until its next step."""
        if trainer.given_model:
            raise InputError(
                "A run is rebuilt from its settings, which do not describe a model of your own. "
                "Save that with torch.save(model.state_dict(), path)."
            )
        state, task = trainer.state_dict(copy=copy), trainer.task
        if not all(weights.sum().isfinite() for weights in state["model"].values()):
            raise InputError("The run has diverged, so it has no weights worth saving.")
        step = state["step"]
        latest = replace(history.latest, step=step, epoch=step / trainer.steps_per_epoch)
        history = replace(history, latest=assessed(task, trainer.settings, latest))
        return cls(trainer.settings, task.schema, task.graph, history, state)

    @cached_property
    def model(self) -> Network:
        """The trained network, on the CPU and in evaluation mode."""
        shape = self.schema.channels, len(self.schema.outputs), self.schema.level.per_node
        model = network_for(self.graph, *shape, self.settings)
        model.load_state_dict(self.state["model"])
        return model.eval()

    @property
    def assessment(self) -> Assessment | None:
        """The final scores with intervals and baselines. None until the run finishes."""
        return self.history.latest.assessment

    @property
    def metrics(self) -> dict[str, Any]:
        """The scores by name, such as ``test_accuracy``, which is None until the run finishes."""
        now, schema = self.history.latest, self.schema
        found: dict[str, Any] = {"status": now.status, "epoch": now.epoch, "step": now.step}
        for split, scored in (("validation", self.history.validation), ("test", now.test)):
            found[f"{split}_loss"] = scored and scored.loss
            found |= {f"{split}_{m.key}": scored and scored.scores[m.key] for m in schema.metrics}
        chance, warning, final = f"chance_{schema.metric.key}", now.warning, self.assessment
        found |= {chance: schema.chance, "seconds": now.seconds, "message": now.message}
        if final is None:
            return found | {"warning": warning}
        if final.split == "test":
            found[chance] = final.baselines[0].scores[schema.metric.key]
        return found | {"warning": f"{final.warning} {warning}".strip()} | final.report()

    def predict(self, samples: Any = None) -> Any:
        """A class, or a value in the targets' units, for each of the new ``samples``.

        Give them as the training data was given: the scaling is applied here, and a DataFrame's
        columns align by name. An array's must be in the order of ``graph.names``. A run that
        classifies nodes takes their features, or a graph or table that has those attributes, and
        answers for each node.
        """
        return self.schema.answers(self.outputs(samples))

    def probabilities(self, samples: Any = None) -> pd.DataFrame:
        """For ``samples``, as in `predict`: the probabilities of the labels, a row an answer."""
        schema = self.schema
        if schema.objective is Objective.QUANTITIES:
            raise InputError("A regression has no probabilities. Use predict().")
        logits = torch.from_numpy(self.outputs(samples))
        values = logits.softmax(-1) if schema.objective is Objective.CLASSES else logits.sigmoid()
        rows = samples.index if isinstance(samples, pd.DataFrame) else pd.RangeIndex(len(values))
        if schema.level.per_node:
            names = self.graph.names
            rows = (
                names if schema.level is Level.NODE else pd.MultiIndex.from_product([rows, names])
            )
        columns = pd.Index(schema.outputs, tupleize_cols=False)
        return pd.DataFrame(values.flatten(0, -2).numpy(), rows, columns)

    def fits(self, task: Task) -> bool:
        """Whether ``task`` has the data, names, split and graph that this run was trained on."""
        return not self._difference(self.own_task(task))

    def own_task(self, task: Task) -> Task:
        """``task`` or, for a run of release 0.1.0, its data with the split and nodes of the run."""
        if self.schema.legacy and task.legacy_tasks and self._difference(task):
            for old in task.legacy_tasks(self.schema, self.graph):
                if not self._difference(old):
                    old.notices += (_LEGACY,)
                    return old
        return task

    def _difference(self, task: Task) -> str:
        """What this run was trained on, where that is not what ``task`` has."""
        old, new = self.schema, task.schema
        if (old.digest, old.objective) != (new.digest, new.objective):
            return "other data, or another split"
        if not task.graph.has_weights_of(self.graph):
            return "another graph"
        # The digest is of scaled and numbered values, so it cannot tell what they stand for.
        for what, before, now in [
            ("nodes", self.graph.names, task.graph.names),
            ("features", old.features, new.features),
            (old.objective, old.outputs, new.outputs),
        ]:
            for one, other in zip_longest(before, now):
                if one != other and to_json(one) != to_json(other):  # version 1 kept only text
                    return (
                        f"other {what}: it has {listed([one])} where these have {listed([other])}"
                    )
        if not (_alike(old.scaling, new.scaling) and _alike(old.target_scaler, new.target_scaler)):
            return "data in other units"
        if new.metric.compute and old.metric.key != new.metric.key:
            return f"a task scored by {old.metric.label}"
        return ""

    def trainer(self, task: Task, settings: Settings | None = None, **options: Any) -> Trainer:
        """A `Trainer` with these ``options`` that carries on from here, on the same ``task``. Of
        the ``settings``, only the device, the epochs and those with no effect may differ."""
        settings, own = settings or self.settings, self.own_task(task)
        if own is not task:  # what was suggested for the one need not suit the other
            before, after = vars(suggested(task)), vars(suggested(own))
            moved = [key for key in before if getattr(settings, key) == before[key] != after[key]]
            settings = replace(settings, **{key: getattr(self.settings, key) for key in moved})
            task = own
        if difference := self._difference(task):
            raise InputError(f"The run was trained on {difference}.")
        old, new = asdict(self.settings), asdict(settings)
        free = {"epochs", "device", *unused(self.settings, task)}
        changed = [key for key in old if key not in free and old[key] != new[key]]
        if changes := [f"{key} is {old[key]}, not {new[key]}" for key in changed]:
            raise InputError(f"The run has other settings: its {'; its '.join(changes)}.")
        trainer = Trainer(task, settings, **options)
        with parsing(File("the checkpoint", b""), "this network's"):
            trainer.load_state_dict(self.state)
            # The fused optimisers trust these shapes.
            for weight, moments in trainer.optimizer.state.items():
                for name, moment in moments.items():
                    if moment.shape != (() if name == "step" else weight.shape):
                        raise ValueError("the optimiser's state has other shapes")
        if trainer.step > trainer.total_steps:
            raise InputError(f"The run is already past epoch {settings.epochs}.")
        return trainer

    @torch.no_grad()
    def outputs(self, samples: Any = None) -> Floats:
        """The network's (…, outputs) for ``samples``, given as to `predict`."""
        schema, graph = self.schema, self.graph
        if schema.level is Level.NODE:
            if (features := self._node_features(samples)) is not None:
                self._check_channels(math.prod(np.shape(features)[1:]))
            inputs = node_inputs(as_features(graph, features, schema.scaling), sparse=True)
            return np.asarray(self.model(inputs).reshape(graph.n_nodes, -1).numpy())
        if isinstance(samples, pd.Series):
            values = on_nodes(graph, pd.DataFrame([samples]))
        else:
            values = on_nodes(graph, samples[None] if getattr(samples, "ndim", 0) == 1 else samples)
        self._check_channels(values.shape[-1])
        values = schema.scaling.apply(values) if schema.scaling else values
        batches = torch.from_numpy(as_samples(graph, values)).split(self.settings.batch_size)
        return torch.cat([self.model(batch) for batch in batches]).numpy()

    def _check_channels(self, count: int) -> None:
        if count != self.schema.channels:
            taken = counted(self.schema.channels, "channel")
            raise InputError(f"The run takes {taken} a node, not {count:,}.")

    def _node_features(self, given: Any) -> Any:
        """(nodes, channels), not yet scaled, or None if the run takes none."""
        graph, names = self.graph, self.schema.features
        given = given.attributes if isinstance(given, Graph) else given
        if isinstance(given, pd.DataFrame):
            table = given.iloc[match_nodes(graph, given.index)]
            if names:
                return attribute_matrix(table, names)
            given = table if table.shape[1] == self.schema.channels else None
        if given is None and (names or self.schema.channels != graph.n_nodes):
            raise InputError("Give the nodes' features: a run is saved without its data.")
        return given


def _alike(one: Scaling | None, other: Scaling | None) -> bool:
    if one is None or other is None:
        return one is other
    change = abs(one.offset - other.offset) + abs(one.scale - other.scale)
    return bool((change <= 1e-6 * one.scale).all())
