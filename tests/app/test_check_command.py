import json
import subprocess
import sys
from pathlib import Path

import pytest

from viz_gcnn.cli import main


@pytest.fixture
def check(tmp_path, capsys):
    def run(text, *flags):
        (tmp_path / "g.csv").write_text(text, encoding="utf-8")
        return main(["check", str(tmp_path / "g.csv"), *map(str, flags)]), *capsys.readouterr()

    return run


def test_json_holds_the_counts_of_the_cleaned_graph(check, tmp_path):
    (tmp_path / "n.csv").write_text("id\na\nb\nc\nlone\n")
    edges = "source,target,weight\na,b,1\na,b,2\nb,a,1\nb,c,0.5\nc,c,9\n"
    status, out, err = check(edges, "--nodes", tmp_path / "n.csv", "--json")
    assert (status, err) == (0, "")
    facts = json.loads(out)
    expected = {"nodes": 4, "edges": 2, "components": 2, "isolated": 1, "self_loops": 1}
    expected |= {"directed": True, "weighted": True, "total_weight": 3.5}
    assert {key: facts[key] for key in expected} == expected
    assert len(facts["notices"]) == 3
    assert facts["advice"]["K"]["value"] == 2
    assert facts["memory"]["bytes"] > 0


@pytest.mark.parametrize("command", [["check"], ["serve"], ["export", "filter"]])
@pytest.mark.parametrize("flags", [["--nodes", "n.csv"], ["--no-weight"]])
def test_an_example_refuses_the_flags_that_it_would_ignore(command, flags, capsys):
    assert main([*command, "karate", *flags]) == 2
    assert "go with a graph file" in capsys.readouterr().err


def test_prose_names_the_hub_without_its_control_characters(check):
    status, out, _ = check("source,target\n" + "".join(f"\x1b[2Jhub,{at}\n" for at in range(99)))
    assert status == 0
    assert "100 nodes, 99 edges" in out
    assert "[2Jhub (98)" in out
    assert "\x1b" not in out
    assert "method = two-hop" in out


def test_a_question_names_the_flag_that_answers_it(check):
    square = "0,1,2\n1,0,3\n2,3,0\n"
    status, out, err = check(square, "--json")
    assert (status, out) == (2, "")
    assert "--kind edges or --kind matrix or --kind points" in err
    assert json.loads(check(square, "--json", "--kind", "matrix")[1])["total_weight"] == 6
    assert "--distances or --no-distances" in " ".join(check("from,to,km\na,b,3\n")[2].split())


def test_an_assumption_is_shown_once(check, recwarn):
    _, out, err = check("from,to,calls\na,b,3\n")
    assert " ".join((out + err).split()).count("--weight calls or --no-weight") == 1
    assert not recwarn


def test_a_missing_file_is_one_line(capsys, tmp_path):
    assert main(["check", str(tmp_path / "absent.csv")]) == 2
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.slow
def test_a_reader_that_stops_early_gets_no_traceback():
    command = [Path(sys.executable).with_name("viz-gcnn"), "check", "karate"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
