"""Schedules, and dropout that is not our own."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import SavedRun, Trainer, load_run, zip_run
from gcnn_engine.training.dropout import drawing_from
from tests.engine.training.runs.old_runs import SETTINGS, table_task

TASK = table_task()


class Functional(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x, 0.5, self.training)


def own(dropout, seed=0):
    layers = nn.utils.skip_init(nn.Linear, 8, 2)
    nn.init.zeros_(layers.weight), nn.init.zeros_(layers.bias)
    model = nn.Sequential(nn.Flatten(), dropout(), layers)
    return Trainer(TASK, replace(SETTINGS, seed=seed, keep="last"), model=model)


def weights(trainer):
    trainer.fit()
    return parameters_to_vector(trainer.model.parameters())


@pytest.mark.parametrize("dropout", [nn.Dropout, Functional])
def test_torchs_dropout_follows_the_seed_and_leaves_the_global_generator_alone(dropout):
    before = torch.get_rng_state()
    unbroken = weights(own(dropout))
    assert torch.equal(torch.get_rng_state(), before)
    assert not torch.equal(unbroken, weights(own(nn.Identity)))
    paused, restored = own(dropout), own(dropout)
    for _ in range(4):
        paused.train_step()
        torch.rand(3)
    restored.load_state_dict(paused.state_dict())
    with ThreadPoolExecutor(3) as pool:
        first, _, second = pool.map(weights, [restored, own(dropout, 1), own(dropout)])
    assert torch.equal(first, unbroken)
    assert torch.equal(second, unbroken)


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Dropout(0.3), (9, 8, 7)),
        (nn.Dropout(0.3, inplace=True), (9, 8)),
        (nn.Dropout(0.3).eval(), (9, 8)),
        (nn.Dropout(1.0), (9, 8)),
        (nn.Dropout1d(0.3), (9, 8, 7)),
        (nn.Dropout1d(0.3), (9, 8)),
        (nn.Dropout2d(0.3), (9, 8, 3, 2)),
        (nn.Dropout3d(0.3), (9, 8, 3, 2, 2)),
        (nn.Dropout3d(0.3), (9, 3, 2, 2)),
    ],
    ids=str,
)
def test_the_masks_are_those_that_torch_would_draw(layer, shape):
    x = torch.rand(shape)
    with drawing_from(torch.Generator().manual_seed(5), layer):
        found = layer(x.clone())
    with torch.random.fork_rng([]):
        torch.manual_seed(5)
        torch.testing.assert_close(found, layer(x.clone()))


def falling(step, steps):
    return 1 - step / steps


def test_a_schedule_and_a_groups_scale_multiply_the_rate():
    trainer, rates = Trainer(TASK, SETTINGS, schedule=falling), []
    trainer.optimizer.param_groups[1]["lr_scale"] = 0.1
    for _ in range(18):
        trainer.train_step()
        rates += [group["lr"] for group in trainer.optimizer.param_groups]
    expected = [0.02 * 0.95 ** (n // 3) * (1 - n / 18) * k for n in range(18) for k in (1, 0.1)]
    assert rates == pytest.approx(expected)
    with pytest.raises(ge.InputError, match="0 or more"):
        Trainer(TASK, SETTINGS, schedule=lambda step, _: 3 - step)


@pytest.mark.slow
def test_a_saved_run_resumes_under_its_schedule_and_its_hierarchy():
    options = {"schedule": falling, "tree": ge.coarsen(TASK.graph, 1, seed=3), "report_every": 4}
    trainer = Trainer(TASK, SETTINGS, **options)
    trainer.observers.append(lambda trainer, now: now.step == 8 and trainer.pause())
    run = load_run(File("run.zip", zip_run(SavedRun.of(trainer, trainer.fit()))))
    assert torch.equal(weights(run.trainer(TASK)), weights(Trainer(TASK, SETTINGS, **options)))
    with pytest.raises(ge.InputError, match="has a schedule"):
        run.trainer(TASK, replace(SETTINGS, epochs=9))
