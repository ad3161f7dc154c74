import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from gcnn_engine.training import load_run
from viz_gcnn.cli import main


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=(300, 6))
    table = pd.DataFrame(x, columns=list("abcdef"))
    table.assign(kind=np.where(x[:, 0] > x[:, 1], "up", "down")).to_csv("data.csv", index=False)
    Path("edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\ne,f\n")


def train(capsys, line):
    status = main(["train", *line.split()])
    return status, *capsys.readouterr()


@pytest.mark.slow
def test_trains_on_the_digits(files, capsys):
    status, out, _ = train(capsys, "digits --out run --epochs 1 --architecture GC4-P4 --K 3 --json")
    assert status == 0
    assert json.loads(out)["test_accuracy"] == load_run("run").metrics["test_accuracy"] > 0.6


@pytest.mark.slow
def test_trains_on_a_table_and_never_overwrites(files, capsys):
    line = "data.csv --graph edges.csv --out run --epochs 15"
    status, out, err = train(capsys, line)
    assert float(dict(row.split(": ") for row in out.splitlines())["test_accuracy"]) > 0.85
    assert "The target is column 'kind'" in err
    status, out, err = train(capsys, line)
    assert (status, out) == (2, "")
    assert "To carry it on, pass --resume." in err
    _, out, _ = train(capsys, "data.csv --target c -K 2 --out run --epochs 1 --overwrite --json")
    assert load_run("run").settings.K == 2
    assert {"test_r2", "test_rmse"} <= set(json.loads(out))


@pytest.mark.slow
def test_a_network_that_loses_to_a_baseline_says_so_before_any_score(files, capsys):
    _, out, err = train(capsys, "data.csv --family gcn --out run --epochs 1")
    assert "K=" not in err
    assert err.index("does not beat") < err.index("Linear, no graph") < err.index("95%")
    assert "baseline_linear_accuracy: " in out
    scores = json.loads(train(capsys, "data.csv --out run --resume --json")[1])
    assert scores["warning"].startswith(scores["verdict"])
    assert scores["baselines"]["linear"]["test_accuracy"] > 0.9 > scores["test_accuracy"]
    assert {"test_auc", "test_balanced_accuracy", "test_auc_interval"} <= set(scores)
    assert main(["export", "run", "run", "-o", "run.html"]) == 0
    page = Path("run.html").read_text(encoding="utf-8")
    assert scores["verdict"] in page
    assert "Linear, no graph" in page
    assert "K=4" not in page


@pytest.mark.slow
def test_classifies_nodes(files, capsys):
    Path("nodes.csv").write_text("id,Team\na,red\nb,\nc,\nd,\ne,\nf,blue\n")
    line = "nodes.csv --graph edges.csv --task nodes --target team --out run --epochs 80"
    assert train(capsys, line)[0] == 0
    assert load_run("run").predict()[[0, 1, 4, 5]].tolist() == ["red", "red", "blue", "blue"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.csv --out run", "Cannot open absent.csv"),
        ("data.csv --out run --graph karate", "no column for 34 nodes"),
        ("data.csv --out run --epochs 0", "Epochs must be"),
        ("karate --out run -K 10", "GCN has no K. Leave it out. To use K terms, pass --family"),
        ("data.csv --out run --momentum 0.9", "pass --optimizer sgd"),
        ("data.csv --out run --method two-hop", "does not pool"),
        ("data.csv --out run --modes 3", "Chebyshev does not take it"),
        ("data.csv --out run --target c --class-weights balanced", "no classes"),
        ("data.csv --out data.csv", "Cannot keep a run in data.csv"),
        ("edges.csv --out run --task nodes --target a --no-scale", "does not take scale"),
        ("karate --out run --target club", "its own target"),
    ],
)
def test_bad_input_is_one_message(files, capsys, line, message):
    status, out, err = train(capsys, line)
    assert (status, out, Path("run").exists()) == (2, "", False)
    assert message in err.splitlines()[-1]


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(files, capsys):
    line = "data.csv --epochs 500 --seed 3 --device cpu --out"
    command = [Path(sys.executable).parent / "viz-gcnn", "train", *line.split(), "cut"]
    metrics = Path("cut/metrics.json")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            metrics.exists() and json.loads(metrics.read_text())["step"]
        ):
            time.sleep(0.01)
        process.kill()
    assert load_run("cut").metrics["status"] == "paused"
    assert train(capsys, f"{line} cut --resume")[0] == train(capsys, f"{line} whole")[0] == 0
    cut, whole = load_run("cut"), load_run("whole")
    torch.testing.assert_close(cut.state["model"], whole.state["model"], rtol=0, atol=0)
    assert cut.history.scores == whole.history.scores
