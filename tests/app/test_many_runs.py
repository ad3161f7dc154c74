import json

import numpy as np
import pandas as pd
import pytest

from gcnn_engine.papers import EXPERIMENTS
from gcnn_engine.training.comparisons import plan as comparison
from viz_gcnn.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("VIZ_GCNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(list(map(str, words))), *capsys.readouterr())


def test_with_no_name_it_lists_the_experiments_and_their_cost(command):
    status, out, _ = command("reproduce")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()[1:-2]] == list(EXPERIMENTS)
    assert all(each["minutes"] > 0 for each in json.loads(command("reproduce", "--json")[1]))


def test_json_is_a_list_of_rows_in_percent(command):
    _, out, _ = command("reproduce", "gcn-cora", "--short", "--row", "GCN", "--seeds", 3, "--json")
    (row,) = json.loads(out)
    assert (row["name"], row["published"], len(row["values"])) == ("GCN", None, 3)
    assert 80 < row["measured"] == pytest.approx(np.mean(row["values"]))
    assert row["spread"] == pytest.approx(np.std(row["values"], ddof=1), abs=1e-5)


def test_a_short_run_says_so_and_draws_its_curves(command, tmp_path):
    rows = ["--row", "Depth 1", "--row", "Depth 2", "--row", "Perceptron"]
    _, out, _ = command("reproduce", "gcn-cora", "--short", "--out", "o", *rows)
    assert "not the published protocol" in out
    assert "Published" not in out
    page = (tmp_path / "o" / "gcn-cora.html").read_text(encoding="utf-8")
    assert all(f'"{label}"' in page for label in ("layers", "plain", "Perceptron"))
    assert "not the published protocol" in page


def test_rows_that_were_not_run_say_so_next_to_the_published_figure(command):
    _, out, _ = command("reproduce", "chebnet-mnist", "--finished")
    assert "Graph CNN 99.14 not run within 0.15" in " ".join(out.split())
    assert "(ours) [3]" in out
    assert "[3] The same network" in out


def test_the_motif_table_is_recorded(command, data_dir, tmp_path):
    status, out, _ = command("reproduce", "motifs", "--record", "docs")
    assert (status, out.count(": met")) == (0, 14)
    assert "| 14 of 14 | 14 of 14 |" in (tmp_path / "docs/results.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("reproduce chebnet", "'chebnet-mnist'"),
        ("reproduce gcn-cora --seeds 0", "number of seeds"),
        ("reproduce gcn-cora --row GAT", "Its rows are: GCN;"),
        ("reproduce motifs --short --record docs", "not recorded"),
        ("reproduce chebnet-scaling --short --workers 2", "runs alone"),
        ("compare karate --family wavelet", "family must be"),
        ("compare karate --graphs correlation", "Choose from"),
        ("compare karate --graphs absent.csv", "absent.csv"),
        ("compare karate -K 10", "GCN has no K"),
        ("compare karate --family gcn chebyshev --modes 5", "Fourier modes"),
        ("compare karate --device tpu", "no device"),
    ],
)
def test_bad_input_is_one_message_and_status_2(command, words, message):
    status, out, err = command(*words.split())
    assert (status, out) == (2, "")
    assert message in err


@pytest.fixture
def own(tmp_path):
    """A table of samples, its graph, and the flags that compare two K on them."""
    x = np.random.default_rng(0).normal(size=(80, 5)).cumsum(axis=1)
    table = pd.DataFrame(x, columns=list("abcde")).assign(label=np.where(x[:, 2] > 0, "up", "down"))
    table.to_csv(tmp_path / "samples.csv", index=False)
    (tmp_path / "=chain.csv").write_text("source,target\ne,d\nd,c\nc,b\nb,a\n")
    flags = "--target label -K 2 3 --graphs given =chain.csv --epochs 2 --seeds 2"
    return ["compare", "samples.csv", *flags.split()]


@pytest.mark.slow
def test_compare_prints_the_table_and_saves_the_curves(command, own, tmp_path):
    status, out, _ = command(*own, "--out", "o")
    assert status == 0
    assert out.count("±") == 6
    assert all(words in out for words in ("No graph (control)", "Rewired graph (control)", "helps"))
    table, curves = (pd.read_csv(tmp_path / f"o/comparison{part}.csv") for part in ("", "-curves"))
    assert f"{100 * table['mean'][0]:.1f} ± {100 * table['spread'][0]:.1f}" in out
    assert set(table["name"]) - set(curves["name"]) == {"Linear model"}
    assert "Rewired graph" in (tmp_path / "o/comparison.html").read_text(encoding="utf-8")


def test_the_same_command_repeats_no_run(command, own, monkeypatch):
    first = json.loads(command(*own, "--json")[1])
    assert [row["control"] for row in first["rows"]] == [False] * 4 + [True] * 3
    assert all(row["low"] <= row["mean"] <= row["high"] for row in first["rows"])
    assert ["K" in row["settings"] for row in first["rows"][-3:]] == [False, True, False]
    monkeypatch.setattr(comparison, "train", lambda trainer: pytest.fail("repeated"))
    assert json.loads(command(*own, "--json")[1]) == first
