"""The parts of our MNIST recipe that `Settings` do not describe."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from gcnn_engine.papers.digits import SIDE
from gcnn_engine.papers.jobs import REPORT_EVERY
from gcnn_engine.training.factory import new_model
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import SignalClassification, Task

#: The share of the steps over which the learning rate rises from zero.
_WARM_UP = 0.03


class Jitter(torch.nn.Module):
    """In training, shifts, turns and zooms each (pixels, 1) image by up to these amounts."""

    def __init__(self, pixels: float, degrees: float, zoom: float, seed: int) -> None:
        super().__init__()
        shift = 2 * pixels / SIDE  # torch's image coordinates run from −1 to 1
        self._limits = torch.tensor([[shift], [shift], [math.radians(degrees)], [zoom]])
        self._generator = torch.Generator().manual_seed(seed)
        self.active = True

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.active):
            return x
        draws = 2 * torch.rand(4, len(x), generator=self._generator) - 1
        right, down, angle, zoom = (draws * self._limits).to(x)
        cos, sin = (1 + zoom) * angle.cos(), (1 + zoom) * angle.sin()
        maps = torch.stack([cos, -sin, right, sin, cos, down], dim=1).view(-1, 2, 3)
        images = x.view(-1, 1, SIDE, SIDE)
        places = functional.affine_grid(maps, list(images.shape), align_corners=False)
        return functional.grid_sample(images, places, align_corners=False).view(x.shape)


class Smoothed(SignalClassification):
    """The same task, with a ``share`` of each label spread over all the classes."""

    def __init__(self, task: Task, share: float) -> None:
        vars(self).update(vars(task))
        self._share = share

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(outputs, targets, label_smoothing=self._share)


def tuned_trainer(
    task: Task,
    settings: Settings,
    smoothing: float,
    limits: tuple[float, float, float],
    plain_epochs: int,
) -> Trainer:
    jitter = Jitter(*limits, seed=settings.seed)
    model = torch.nn.Sequential(jitter, new_model(task, settings))
    options: dict[str, Any] = {"model": model, "report_every": REPORT_EVERY, "filters": False}
    trainer = Trainer(Smoothed(task, smoothing), settings, schedule=_warm_cosine, **options)

    def before_update(*_: Any) -> None:
        done = (trainer.step + 1) / trainer.total_steps
        jitter.active = done < 1 - plain_epochs / settings.epochs

    trainer.optimizer.register_step_pre_hook(before_update)
    return trainer


def _warm_cosine(step: int, steps: int) -> float:
    done = (step + 1) / steps
    return min(1, done / _WARM_UP) * (1 + math.cos(math.pi * done)) / 2
