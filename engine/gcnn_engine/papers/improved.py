"""Two methods that go past the papers."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gcnn_engine.papers.citations import Citation
from gcnn_engine.papers.digits import Grid
from gcnn_engine.papers.jobs import Training
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task

if TYPE_CHECKING:
    from gcnn_engine.training.loop import Trainer


@dataclass(frozen=True)
class Tuned(Training):
    """The graph CNN with a modern recipe for images."""

    plain = False
    smoothing: float = 0.1
    #: The largest shift in pixels, turn in degrees, and change of size.
    jitter: tuple[float, float, float] = (1.5, 10, 0.1)
    #: The last epochs see the images as they are, without the blur of resampling.
    plain_epochs: int = 2

    def trainer(self, task: Task, settings: Settings) -> "Trainer":
        from gcnn_engine.papers.image_models import tuned_trainer

        return tuned_trainer(task, settings, self.smoothing, self.jitter, self.plain_epochs)


@dataclass(frozen=True)
class Interpolated(Training):
    """ChebNetII: a perceptron, then one filter that learns its gains at the Chebyshev nodes."""

    plain = False
    #: The filter has a rate and a weight decay of its own.
    filter_rate: float = 0.001
    filter_decay: float = 0.05

    def trainer(self, task: Task, settings: Settings) -> "Trainer":
        from gcnn_engine.papers.node_models import interpolated_trainer

        settings = replace(settings, architecture=f"{settings.architecture}-L{task.n_outputs}-D80")
        return interpolated_trainer(task, settings, self.filter_rate, self.filter_decay)


_CHEBNET_II = Settings("D-FC64-D", K=11, family="interpolated", shared=True, bias=False)
INTERPOLATED_CORA = Interpolated(
    Citation("cora"), replace(_CHEBNET_II, learning_rate=0.01, decay=1, epochs=1000, keep="best")
)
TUNED_DIGITS = Tuned(
    Grid(),
    Settings(
        learning_rate=0.002,
        decay=1,
        weight_decay=1e-5,
        dropout=0.25,
        init="glorot",
        lmax="estimate",
        epochs=20,
    ),
)
