import numpy as np
import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from viz_gcnn.cli import main
from viz_gcnn.views.export import coarsening, page_writer, save_page


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(["export", *words]), "".join(capsys.readouterr()))


def test_a_file_becomes_a_page_that_links_to_nothing(export, tmp_path):
    (tmp_path / "roads.csv").write_text("from,to\nAyr,Bath\nBath,Cork\nCork,Cork\n")
    status, said = export("filter", "roads.csv", "--node", "cork", "--response", "heat", "-K", "3")
    page = (tmp_path / "filter.html").read_text()
    assert (status, "Dropped 1 self-loop" in said, "Wrote filter.html" in said) == (0, True, True)
    assert "A Chebyshev filter: heat" in page
    assert "<script src" not in page
    assert "<link" not in page
    assert len(page) < 2.5e6


@pytest.mark.slow
def test_an_export_that_fails_leaves_the_old_page_whole(export, tmp_path):
    resource = pytest.importorskip("resource", reason="a limit on file size stands for a full disk")
    assert export("filter", "karate")[0] == 0
    old, limits = (tmp_path / "filter.html").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2, limits[1]))
    try:
        with pytest.raises(ge.InputError, match=r"Cannot write filter\.html"):
            save_page(vg.FilterView("karate", K=3), "filter.html")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.mark.slow
def test_the_coarsening_flags_are_followed(export, tmp_path):
    flags = ["--levels", "2", "--method", "heavy-edge", "--seed", "3", "-o", "k.html"]
    assert export("coarsening", "karate", *flags)[0] == 0
    tree = ge.coarsen(ge.example("karate"), 2, "heavy-edge", seed=3)
    assert (
        f" {tree.graphs[2].n_nodes} nodes in 2 levels, seed 3" in (tmp_path / "k.html").read_text()
    )


def test_a_saved_regression_is_exported(export, tmp_path):
    from gcnn_engine.training import Settings, signal_task, train_into

    signals = np.random.default_rng(0).normal(size=(60, 8))
    task = signal_task(signals, signals.sum(axis=1), ge.ring_graph(8))
    run = train_into(tmp_path / "run", task, Settings("GC2-P2-FC4", K=2, epochs=1))
    assert export("run", "run")[0] == 0
    assert f"{run.history.validation.score:.3f}" in (tmp_path / "run.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["filter", "karate", "-o", "edges.csv"], "must end in .html"),
        (["filter", "karate", "-o", "nowhere/a.html"], "Cannot write"),
        (["filter", "karate", "-K", "0"], "K must"),
        (["filter", "karate", "--cut", "2"], "--cut"),
        (["filter", "karate", "--signal", "age"], "--signal"),
        (["filter", "karate", "--node", "Zed"], "Zed"),
        (["coarsening", "karate", "--method", "best"], "graclus"),
        (["coarsening", "missing.csv"], "missing.csv"),
        (["run", "missing"], "missing"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(export, tmp_path, words, message):
    status, said = export(*words)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in said


def test_limits_are_refused_before_any_work(monkeypatch):
    with pytest.raises(ge.InputError, match="up to 20,000 nodes"):
        coarsening.check_size(ge.path_graph(20_001))
    monkeypatch.setattr(coarsening, "MAX_DECISIONS", 10)
    with pytest.raises(ge.InputError, match="fewer levels"):
        page_writer(vg.CoarseningView("karate"))


@pytest.mark.slow
def test_measurements_stay_out_of_a_page_that_does_not_show_them(tmp_path):
    (tmp_path / "e.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "n.csv").write_text("id,monthly salary\na,1.5\nb,2.5\nc,4.5\n")
    view = vg.FilterView(ge.read_graph(tmp_path / "e.csv", tmp_path / "n.csv"))
    view.signal = "monthly salary"
    assert "monthly salary" not in page_writer(view)()
    view.show = "filtered"
    assert "monthly salary" in page_writer(view)()
    for view.mode in ("families", "pins", "experiments"):
        assert "monthly salary" not in page_writer(view)()


@pytest.mark.slow
def test_the_training_view_saves_its_run_once_there_is_one():
    from gcnn_engine.training import karate_task

    view = vg.TrainingView(task=karate_task(), epochs=3)
    with pytest.raises(ge.InputError, match="no run"):
        page_writer(view)
    view.start()
    view.wait()
    page = page_writer(view)()
    assert "Finished at epoch 3" in page
    assert view.run.schema.notices[0][:25] in page


@pytest.mark.slow
def test_an_explorer_saves_the_tab_in_sight(tmp_path):
    explorer = vg.Explorer("paper", tab="Coarsening")
    assert "Coarsening by Graclus" in save_page(explorer, tmp_path / "a.html").read_text()
    explorer.tab = "Spectrum"
    with pytest.raises(ge.InputError, match="Filter, Coarsening or Training"):
        save_page(explorer, tmp_path / "a.html")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "told"),
    [
        ("FilterView", {"preset": "heat", "show": "filtered", "lmax_share": 0.7}, ""),
        ("FilterView", {"mode": "families"}, "“One filter”, and not “The families side by side”"),
        ("FilterView", {"on_rings": True}, "leaves out “Arrange nodes by hops”"),
        ("CoarseningView", {"seed": 2, "level": 1, "decision": 3}, ""),
        ("CoarseningView", {"mode": "leak"}, "and not “The fake-node leak”"),
    ],
)
def test_a_page_that_differs_from_the_screen_says_so(name, settings, told, tmp_path, recwarn):
    save_page(getattr(vg, name)("karate", **settings), tmp_path / "page.html")
    notes = [str(each.message) for each in recwarn if "saved page" in str(each.message)]
    assert [told in note for note in notes] == ([True] if told else [])


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "(K=12,"),
        ({"term": 2}, "(terms 0 to 2 of K=12,"),
        ({"term": 2, "alone": True}, "(term 2 alone of K=12,"),
        ({"alone": True, "show": "filtered"}, "filtered (term 11 alone of K=12,"),
    ],
)
def test_the_table_names_the_terms_that_it_holds(settings, named):
    assert named in vg.FilterView("karate", **settings).state.table().decode()
