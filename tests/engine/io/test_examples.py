import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pygsp
import pytest

import gcnn_engine as ge
from gcnn_engine.io.examples import EXAMPLES, digits

DATA = Path(str(files("gcnn_engine.io") / "data"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_credited_and_the_same_every_time(name):
    first, second = ge.example(name), ge.example(name)
    assert first.n_edges > 0
    assert (first.weights != second.weights).nnz == 0
    assert any(terms in EXAMPLES[name].credit for terms in ("MIT", "BSD", "CC BY"))


def test_minnesota_is_pygsps():
    theirs = pygsp.graphs.Minnesota().W.astype(float)
    assert abs(ge.example("minnesota").weights - theirs).sum() == 0


def test_the_digits_are_small_and_hold_every_class():
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 3e6
    assert (digits().train_images.shape, digits().test_images.shape) == ((8000, 784), (2000, 784))
    assert np.bincount(digits().test_labels, minlength=10).min() > 150


@pytest.mark.slow
def test_the_script_remakes_the_data(data_dir, tmp_path):
    script = Path(__file__).parents[3] / "scripts" / "make_examples.py"
    subprocess.run([sys.executable, script, data_dir / "mnist", "--out", tmp_path], check=True)
    for name in ("digits.npz", "minnesota.npz"):
        made, shipped = np.load(tmp_path / name), np.load(DATA / name)
        assert all(np.array_equal(made[key], shipped[key]) for key in shipped)
