import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.backends.registry import use_backend
from gcnn_engine.training import (
    PAPER_PROTOCOL,
    BackgroundRun,
    History,
    Settings,
    SignalClassification,
    Snapshot,
    Trainer,
    digits_task,
)

GRID = ge.grid_graph(6)


def halves(count, seed):
    """Noise, brighter in the top or the bottom half."""
    rng = np.random.default_rng(seed)
    top = rng.random(count) < 0.5
    signals = rng.normal(0, 0.5, (count, 36)) + ((np.arange(36) < 18) == top[:, None])
    return signals, np.where(top, "top", "bottom")


TASK = SignalClassification(GRID, halves(110, 0), halves(50, 1))


@pytest.fixture
def settings(device):
    return Settings("GC4-P4-FC16", K=3, learning_rate=0.01, batch_size=20, epochs=6, device=device)


def final_weights(trainer):
    list(trainer.run())
    return torch.nn.utils.parameters_to_vector(trainer.model.parameters())


@pytest.mark.slow
@pytest.mark.parametrize("family", ge.nn.FAMILIES)
def test_every_family_learns(settings, family):
    snapshots = list(Trainer(TASK, replace(settings, family=family)).run())
    assert [snapshot.step for snapshot in snapshots] == [0, 10, 20, 30, 36]
    assert [snapshot.status for snapshot in snapshots] == ["running"] * 4 + ["finished"]
    assert snapshots[-1].validation.score > 0.9
    assert (snapshots[-1].responses is None) == (family in ("local", "cnn"))


@pytest.mark.slow
def test_the_papers_network_learns_the_digits(device):
    trainer = Trainer(digits_task(), Settings(epochs=1, device=device))
    for _ in range(40):
        trainer.train_step()
    assert trainer.evaluate().score > 0.85


def test_steps_follow_the_papers_recipe(device):
    recipe = replace(PAPER_PROTOCOL, architecture="GC2-FC3", K=2, batch_size=110, dropout=0)
    trainer = Trainer(TASK, replace(recipe, weight_decay=0.1, device=device))
    model = Trainer(TASK, trainer.settings).model
    assert float(model.layers.dense1.weight.detach().abs().max()) <= 0.2
    assert model.layers.conv1.bias.tolist() == pytest.approx([0.1, 0.1])
    x, labels = (torch.tensor(array, device=device) for array in TASK.splits["train"])
    dense = [*model.layers.dense1.parameters(), *model.layers.output.parameters()]
    velocities = [0] * 6
    for epoch in range(3):
        trainer.train_step()
        loss = torch.nn.functional.cross_entropy(model(x), labels)
        loss = loss + 0.1 / 2 * sum(weight.square().sum() for weight in dense)
        gradients = torch.autograd.grad(loss, list(model.parameters()))
        velocities = [0.9 * v + g for v, g in zip(velocities, gradients, strict=True)]
        for weight, velocity in zip(model.parameters(), velocities, strict=True):
            weight.data -= 0.02 * 0.95**epoch * velocity
    torch.testing.assert_close(list(trainer.model.parameters()), list(model.parameters()))


def test_a_paused_or_restored_run_ends_where_an_unbroken_one_does(settings):
    settings = replace(settings, device="cpu")
    trainer = Trainer(TASK, settings, report_every=7)
    for snapshot in trainer.run():
        if snapshot.step == 14:
            trainer.pause()
    assert (snapshot.status, snapshot.step) == ("paused", 14)
    file = io.BytesIO()
    torch.save(trainer.state_dict(), file)
    restored = Trainer(TASK, settings)
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    unbroken = final_weights(Trainer(TASK, settings))
    assert torch.equal(final_weights(trainer), unbroken)
    assert torch.equal(final_weights(restored), unbroken)


def test_runs_in_threads_do_not_disturb_each_other(settings):
    def train(seed):
        return final_weights(Trainer(TASK, replace(settings, seed=seed, device="cpu")))

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(train, [0, 1, 0])
    assert torch.equal(first, again)
    assert first.shape != other.shape or not torch.equal(first, other)


def test_the_device_path_trains_alike(settings):
    settings = replace(settings, optimizer="sgd", epochs=2)
    with use_backend("cuda"):
        found = final_weights(Trainer(TASK, settings))
    torch.testing.assert_close(found, final_weights(Trainer(TASK, settings)))


def test_stop_is_final_and_leaving_the_loop_pauses(settings):
    trainer = Trainer(TASK, settings)
    for _ in trainer.run():
        with pytest.raises(ge.InputError, match="already in progress"):
            trainer.run()
        break
    assert trainer.status == "paused"
    stream = trainer.resume()
    next(stream)
    trainer.stop()
    assert [(snapshot.status, snapshot.step) for snapshot in stream] == [("stopped", 10)]
    assert list(trainer.resume()) == []


def test_snapshots_keep_their_own_filters(settings):
    first, *_, last = Trainer(TASK, replace(settings, family="nonparametric")).run()
    assert first.responses.gains.shape == (4, 36)
    assert not np.allclose(first.responses.gains, last.responses.gains)


def test_a_diverging_run_stops_and_says_why(settings):
    *_, last = Trainer(TASK, replace(settings, optimizer="sgd", learning_rate=1e12)).run()
    assert (last.status, last.step) == ("failed", 10)
    assert "Lower the learning rate" in last.message


@pytest.mark.parametrize("empty", [torch.empty, np.empty])
def test_running_out_of_memory_stops_only_that_run(settings, empty):
    trainer = Trainer(TASK, settings)
    trainer.model.register_forward_hook(lambda *_: empty(2**55))
    *_, last = trainer.run()
    assert last.status == "failed"
    assert "out of memory" in last.message
    assert list(Trainer(TASK, settings).run())[-1].status == "finished"


@pytest.mark.parametrize("copied", [torch.Tensor, torch.nn.Module])
def test_running_out_of_memory_on_the_way_to_the_device_is_explained(settings, copied, monkeypatch):
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(36, 2))
    monkeypatch.setattr(copied, "to", lambda *_: torch.empty(2**55))
    with pytest.raises(ge.InputError, match=r"out of memory\. Use fewer samples"):
        Trainer(TASK, settings, model=model)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learning_rate": float("nan")}, "Learning rate"),
        ({"epochs": 0}, "Epochs"),
        ({"optimizer": "lbfgs"}, "Optimiser"),
        ({"device": "cuda:99"}, "no device"),
        ({"architecture": "GC64-GC64-P16", "K": 1000}, "smaller batch"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(ge.InputError, match=message):
        Trainer(digits_task(), Settings(**changes))


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ((np.full((2, 36), np.nan), [0, 1]), "NaN or infinite values in 2 signals"),
        ((np.ones((2, 35)), [0, 1]), r"\(samples, 36\)"),
        ((np.ones((2, 36)), [0]), "one label for each"),
        ((np.ones((2, 36)), [0, np.nan]), "1 missing label"),
        ((np.ones((2, 36)), [0, 0]), "nothing to learn"),
    ],
)
def test_bad_data_is_refused(train, message):
    with pytest.raises(ge.InputError, match=message):
        SignalClassification(GRID, train, (np.ones((1, 36)), [0]))


def test_a_tables_columns_align_by_name():
    signals, labels = halves(5, 0)
    task = SignalClassification(GRID, (pd.DataFrame(signals).iloc[:, ::-1], labels), halves(5, 0))
    np.testing.assert_array_equal(task.splits["train"][0], task.splits["validation"][0])


def test_nodes_named_after_pixels_hold_those_pixels():
    names = np.random.default_rng(0).permutation(784)
    shuffled = digits_task(replace(ge.path_graph(784), names=names)).splits["validation"][0]
    np.testing.assert_array_equal(shuffled, digits_task().splits["validation"][0][:, names])


def test_any_torch_module_can_be_trained(settings):
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(36, 2)).double()
    *_, last = Trainer(TASK, settings, model=model).run()
    assert last.validation.score > 0.9
    with pytest.raises(ge.InputError, match="2 logits"):
        Trainer(TASK, settings, model=ge.nn.build("FC3", GRID, n_classes=5)).train_step()


def test_history_stays_small_and_covers_the_whole_run():
    history = History.starting_at(Snapshot("running", 0, 5000, 0, 0))
    for step in range(1, 5000):
        history = history.extended(Snapshot("running", step, 5000, step, 0, loss=-step))
    epochs, losses = np.array(history.losses).T
    assert len(epochs) <= 1000
    assert (epochs[0], epochs[-1]) == (1, 4999)
    assert 0 < np.diff(epochs).min() <= np.diff(epochs).max() < 30
    np.testing.assert_array_equal(losses, -epochs)


def test_a_background_run_reports_a_crash_and_gives_its_core_back(settings):
    threads, run, seen = torch.get_num_threads(), BackgroundRun(Trainer(TASK, settings)), []
    run.trainer.model.register_forward_hook(lambda *_: 1 / 0)
    run.launch(lambda: seen.append(run.status))
    run.wait()
    assert seen == ["failed"]
    assert "ZeroDivisionError" in run.history.latest.message
    with ThreadPoolExecutor(1) as fresh:
        assert fresh.submit(torch.get_num_threads).result() == threads


@pytest.mark.parametrize(("architecture", "small"), [("GC2", True), ("GC2-FC9999", False)])
def test_only_a_small_network_trains_on_one_thread(settings, architecture, small):
    threads, seen = torch.get_num_threads(), set()
    trainer = Trainer(TASK, replace(settings, architecture=architecture, epochs=1))
    trainer.model.register_forward_hook(lambda *_: seen.add(torch.get_num_threads()))
    between = {torch.get_num_threads() for _ in trainer.run()}
    assert (seen, between) == ({1 if small else threads}, {threads})


@pytest.mark.slow
def test_python_exits_cleanly_in_the_middle_of_a_background_run():
    script = (
        "from gcnn_engine.training import BackgroundRun, Settings, Trainer, digits_task;"
        "import threading; going = threading.Event();"
        "run = BackgroundRun(Trainer(digits_task(), Settings('GC2-P4', K=2, epochs=9999)));"
        "run.launch(going.set); going.wait()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
