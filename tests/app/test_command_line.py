"""How command lines are parsed, and how their faults are worded."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gcnn_engine import training
from gcnn_engine.base.errors import Message, Remedy
from gcnn_engine.base.settings import declared
from gcnn_engine.coarsening import METHODS
from gcnn_engine.io.options import Options
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training import Settings
from gcnn_engine.training.tasks.registry import TASKS
from viz_gcnn.cli import COMMANDS, main
from viz_gcnn.cli.flags import app_of, parse, spell
from viz_gcnn.cli.printing import for_terminal
from viz_gcnn.cli.runner import RunnerFlags


def given(line):
    """The command's name, its positional arguments, and its flags, whatever their group."""
    command = parse(app_of(COMMANDS), shlex.split(line))
    flags = {}
    for name, value in command.keywords.items():
        if isinstance(value, RunnerFlags):
            value = {
                key: each for key, each in vars(value).items() if each != getattr(RunnerFlags, key)
            }
        flags |= value if isinstance(value, dict) else {name: value}
    listed = {name: list(v) if isinstance(v, tuple) else v for name, v in flags.items()}
    return command.func.__name__, list(command.args), listed


_PAPERS = (
    "chebnet-mnist chebnet-filters chebnet-graphs chebnet-20news chebnet-scaling bruna-subsampled "
    "bruna-sphere gcn-cora gcn-citeseer gcn-pubmed motifs"
)
#: Every command line in the manual of release 0.1.0, and what it means.
MANUAL = {
    "serve edges.csv --nodes nodes.csv": {"nodes": "nodes.csv"},
    "check edges.csv": {},
    "check edges.csv --nodes nodes.csv --json": {"nodes": "nodes.csv", "json": True},
    "train digits --out my-run": {"out": "my-run"},
    "train samples.csv --out run --target diagnosis": {"out": "run", "target": ["diagnosis"]},
    "train readings.npz --graph sensors.csv --out run --json": {
        "graph": "sensors.csv",
        "out": "run",
        "json": True,
    },
    "train people.csv --graph friends.csv --task nodes --target club --out run": {
        "graph": "friends.csv",
        "task": "nodes",
        "target": ["club"],
        "out": "run",
    },
    "export filter edges.csv --node Paris --response heat -K 8 -o filter.html": {
        "node": "Paris",
        "response": "heat",
        "K": 8,
        "out": "filter.html",
    },
    "export coarsening karate --levels 3 -o coarsening.html": {
        "levels": 3,
        "out": "coarsening.html",
    },
    "export run my-run -o run.html": {"out": "run.html"},
    "compare cora --family gcn chebyshev -K 2 3 --seeds 5": {
        "family": ["gcn", "chebyshev"],
        "K": [2, 3],
        "seeds": 5,
    },
    "compare samples.csv --target label --graph roads.csv --graphs given correlation "
    "--out results": {
        "target": ["label"],
        "graph": "roads.csv",
        "graphs": ["given", "correlation"],
        "out": Path("results"),
    },
    "compare cora -K 2 3 4 --family chebyshev --scheduler tcp://127.0.0.1:8786": {
        "K": [2, 3, 4],
        "family": ["chebyshev"],
        "scheduler": "tcp://127.0.0.1:8786",
    },
    "compare cora -K 3 10 25 --method graclus two-hop": {
        "K": [3, 10, 25],
        "method": ["graclus", "two-hop"],
    },
    "reproduce gcn-cora --record docs": {"record": Path("docs")},
    **{f"reproduce {name}": {} for name in _PAPERS.split()},
}

_READING = (
    "--nodes n.csv --kind edges --source a --target b --weight w --no-weight --distances "
    "--no-directed --symmetrize sum --bad-weights drop --neighbours 3 --metric cosine --variable W "
    "--no-header --separator ; --decimal , --sheet s --node-sheet t --encoding cp1252"
)
_TRAINING = (
    "--graph g.csv --graph-flags=--no-weight --neighbours 3 --split-seed 1 --per-class 2 "
    "--target a --ignore b --task regress --no-scale --fold-case --header --separator ; "
    "--decimal , --sheet s --encoding cp1252 --epochs 1 --architecture GC4 --K 2 --family gcn "
    "--method two-hop --optimizer sgd --learning-rate 1e-2 --weight-decay 0 --dropout 0.1 "
    "--batch-size 5 --keep best --device cpu"
)
_RUNNER = "--json --out o --workers 2 --scheduler tcp://127.0.0.1:1"
#: Every flag of release 0.1.0.
FLAGS = [
    f"serve g {_READING} --port 1 --address 127.0.0.1 --allow-websocket-origin h:1 --show",
    f"check g {_READING} --json --seed 1 --architecture GC4 -K 2 --batch-size 5",
    f"train d {_TRAINING} --out o --resume --overwrite --json",
    f"compare d {_TRAINING} {_RUNNER} --graphs given --seeds 2",
    f"reproduce motifs {_RUNNER} --seeds 2 --row GCN --short --finished --record r",
    f"export filter g {_READING} --out o --node a -K 2 --response heat --cut 0.5 --signal s "
    "--laplacian combinatorial",
    f"export coarsening g {_READING} -o o --node a --levels 2 --method two-hop --seed 1",
]


@pytest.mark.parametrize(("line", "flags"), MANUAL.items())
def test_the_lines_of_the_first_manual_keep_their_meaning(line, flags):
    name, source, *_ = line.removeprefix("export ").split()
    assert given(line) == (name, [source], flags)


@pytest.mark.parametrize("line", FLAGS)
def test_every_flag_of_the_first_release_arrives(line):
    assert len(given(line)[2]) == line.count(" -")


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("compare d --epochs 1 --epochs 2 --json --json", {"epochs": 2, "json": True}),
        ("compare d -K 1 3 -K 5", {"K": [1, 3, 5]}),
        ("compare --target a --target b d", {"target": ["a", "b"]}),
        (
            "compare d --seed 1 --graph-flags '--kind edges'",
            {"seed": 1, "graph_flags": "--kind edges"},
        ),
        (
            "compare d --target [a] --ignore None --sheet 1",
            {"target": ["[a]"], "ignore": ["None"], "sheet": "1"},
        ),
        ("export filter d --node None --signal null", {"node": "None", "signal": "null"}),
        ("export filter d --node -1 --source 007", {"node": "-1", "source": "007"}),
        ("reproduce d --row 'Depth 1' --row '[1]'", {"row": ["Depth 1", "[1]"]}),
    ],
)
def test_values_arrive_as_they_were_typed(line, flags):
    assert given(line)[1:] == (["d"], flags)


@pytest.mark.slow
@pytest.mark.parametrize(("owner", "start"), [(Options, "check g"), (Settings, "train d --out o")])
def test_each_declared_setting_has_the_flag_that_a_remedy_names(owner, start):
    for name, setting in declared(owner).items():
        for value in {bool: (True, False), int: (3,), float: (0.5,), str: ("a b", ",", "-x")}[
            setting.type
        ]:
            assert given(f"{start} {spell(Remedy('', name, value))}")[2][name] == value


def test_only_remedies_are_respelt_and_a_users_text_stays():
    message = Message("The column header=True\x1b is odd.", Remedy("drop it", "weight", False))
    assert for_terminal(message) == "The column header=True? is odd. To drop it, pass --no-weight."


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("trian", 'Did you mean "train"?'),
        ("train", "DATA"),
        ("train digits", "--out"),
        ("train digits --out o --resume --overwrite", "not both"),
        ("check karate --bogus", "--bogus"),
        ("check karate extra", "extra"),
        ("check karate -K three", "three"),
        ("check karate -K 3.5", "'3.5' is not a whole number"),
        ("check karate --seed -1", "seed must be"),
        ("compare karate -K 2 3.5", "'3.5' is not a whole number"),
        ("compare karate --workers 1.5", "--workers"),
        ("train karate --out o --epochs 0.9", "--epochs"),
        ("train karate --out o --dropout half", "--dropout"),
        ("train d.csv --out o --graph-flags=--directed", "with --graph"),
        ("train d.csv --out o --per-class 3", "does not take per_class"),
        ("train karate2 --graph karate --out o --task nodez", "Did you mean 'nodes'"),
        ("check g.csv --metric cosin", "Did you mean 'cosine'?"),
        ("compare karate -K", "-K"),
        ("export filter karate --response warm", "warm"),
        ("train d.csv --out o --graph karate --graph-flags=--bogus", "--bogus"),
        ("train d.csv --out o --graph karate --graph-flags='\"'", "quot"),
    ],
)
def test_a_bad_line_is_one_message_and_status_2(line, words, capsys):
    assert main(shlex.split(line)) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert words in err


def test_a_question_about_the_graph_is_answered_inside_its_flags(tmp_path, capsys):
    (graph := tmp_path / "g.csv").write_text("source,target,weight\na,b,-1\n")
    line = ["train", "d.csv", "--out", "o", "--graph", str(graph), "--graph-flags=--directed"]
    assert main(line) == 2
    assert "--graph-flags='--directed --bad-weights drop'" in capsys.readouterr().err


def test_the_help_lists_what_is_registered(capsys):
    assert main(["train", "--help"]) == 0
    assert {*FAMILIES, *METHODS, *TASKS} <= set(re.findall(r"[\w-]+", capsys.readouterr().out))


def test_an_interruption_says_how_to_carry_on(monkeypatch, tmp_path, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "train_into", interrupt)
    assert main(["train", "karate", "--out", str(tmp_path)]) == 130
    assert "Interrupted. Add --resume" in capsys.readouterr().err


@pytest.mark.slow
def test_no_help_loads_a_large_library_or_needs_unicode():
    pages = [[], *([name] for name in COMMANDS), ["export", "filter"]]
    script = f"""
import sys
from viz_gcnn.cli import main
assert main(["--help"]) == 0 and "cyclopts" not in sys.modules
assert all(main([*page, "--help"]) == 0 for page in {pages})
sys.exit(" ".join({{"torch", "pandas", "panel"}} & set(sys.modules)) or 0)
"""
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=ascii_only)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.count(b"Usage: viz-gcnn") == len(pages) + 1
