"""No held-out row is given away by a training row, and honest data loses nothing."""

import io
import uuid
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.training import Settings, load_run, read_task, signal_task, train_into
from gcnn_engine.training.folds import cross_validated

N = 240
RNG = np.random.default_rng(0)
NODES = list("abcdef")
NOISE = pd.DataFrame(RNG.normal(size=(N, 6)).round(3), columns=NODES)
SORTED = np.repeat(["well", "sick"], N // 2)
WALKS = NOISE.cumsum().round(3).assign(target=RNG.normal(size=N).cumsum().round(3))
DAYS = pd.date_range("2020-01-01", periods=N)
PATH = replace(ge.path_graph(6), names=NODES)
BLOCKS = np.repeat(np.arange(24), 10)
UNEVEN = np.sort(RNG.choice(24, N))


def csv(table, **options):
    return File("data.csv", table.to_csv(**{"index": False} | options).encode())


def of_subjects(who, effect=3.0, seed=1):
    """Each subject has readings of its own, and a random label."""
    rng = np.random.default_rng(seed)
    own, labels = rng.normal(size=(who.max() + 1, 6)), rng.choice(["yes", "no"], who.max() + 1)
    return (NOISE + effect * own[who]).round(3).assign(label=labels[who])


def kept_together(task, who):
    return pd.Series(task.rows.splits).groupby(np.asarray(who)).nunique().max() == 1


def in_order(task, times):
    train, validation, test = (np.asarray(times)[part] for part in task.rows.parts.values())
    return train.max() < validation.min() and validation.max() < test.min()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient_id", 1001 + np.arange(N)),
        ("Fallnummer", np.delete(np.arange(N + 3), [7, 90, 91])),
        ("q", np.arange(N, 0, -1.0)),
        ("q", 10 * np.arange(N)),
        ("q", np.tile(np.arange(N // 2), 2)),
        ("q", np.concat([1000 + RNG.permutation(N // 2), 2000 + RNG.permutation(N // 2)])),
        ("RecordID", np.sort(RNG.choice(10**7, N, replace=False))),
        ("No.", np.sort(RNG.choice(10**4, N, replace=False))),
        ("key", [str(uuid.UUID(int=int(at))) for at in RNG.integers(2**62, size=N)]),
        ("code", [f"{at:05}" for at in range(N)]),
    ],
)
@pytest.mark.parametrize("place", [0, 3, 7])
def test_ids_are_no_nodes_and_name_the_rows(name, ids, place):
    table = NOISE.assign(label=SORTED)
    table.insert(place, name, ids)
    task = read_task(csv(table))
    assert (task.graph.names.tolist(), task.rows.method) == (NODES, "random")
    assert (task.rows.ids.name, task.rows.ids.tolist()) == (name, list(ids))
    assert signal_task(table.drop(columns="label"), SORTED).graph.names.tolist() == NODES


def test_row_numbers_in_an_array_are_no_node():
    task = signal_task(np.column_stack([NOISE, np.arange(N)]), SORTED)
    assert task.graph.names.tolist() == list(range(6))


def test_numbers_that_may_be_ids_or_a_meter_are_a_question():
    table = csv(NOISE.assign(q=RNG.integers(5, 90, N).cumsum(), label=SORTED))
    with pytest.raises(Ambiguous, match='ignore="q" or include="q"'):
        read_task(table)
    assert read_task(table, ignore="q").graph.n_nodes == 6
    assert read_task(table, include="q").graph.n_nodes == 7


LEVEL = RNG.normal(size=N)


@pytest.mark.slow
@pytest.mark.parametrize(
    "columns",
    [
        {"NO": RNG.gamma(2, 9, N).round(2), "NO2": RNG.gamma(2, 9, N).round(2)},
        {"NO": RNG.poisson(30, N), "index": RNG.random(N), "sample": RNG.random(N)},
        {"ID": RNG.random(N), "time": RNG.random(N), "row": RNG.poisson(3, N)},
        {
            "person": RNG.poisson(3, N),
            "patients": RNG.poisson(9, N),
            "test": RNG.integers(2, size=N),
        },
        {f"count {at}": RNG.poisson(np.exp(2 + LEVEL)) for at in range(12)},
        {
            f"item {at}": np.clip(4 + 2 * LEVEL + RNG.normal(size=N), 1, 7).round()
            for at in range(9)
        },
        {"sex": RNG.integers(2, size=N), "age": RNG.integers(20, 70, N), "hour": np.arange(N) % 24},
        {"set": 1 + np.arange(N) % 3, "split": 60 + LEVEL**2, "valid": (LEVEL > 1) * 1},
        {"large": RNG.choice(10**6, N, replace=False), "meter": RNG.integers(5, 90, N).cumsum()},
        {"rising": RNG.random(N).cumsum(), "rounded": 20 + RNG.random(N).cumsum() // 5},
    ],
)
def test_real_signals_stay_whatever_their_names_and_values(columns):
    table = NOISE.assign(**columns)
    last = table.iloc[:, -1]
    for y in (LEVEL > 0, LEVEL + NOISE.a, table.iloc[:, 6] + NOISE.a > table.iloc[:, 6].median()):
        task = signal_task(table, y)
        assert (task.graph.n_nodes, task.rows.method) == (table.shape[1], "random")
    if last.nunique() < N:
        assert signal_task(table, last > last.median()).graph.n_nodes == table.shape[1]


@pytest.mark.slow
def test_pixels_and_flags_keep_their_nodes_and_the_plain_split():
    from gcnn_engine.io.examples import digits

    data = digits()
    pixels = (data.train_images[:600] * 255).round()
    flags = RNG.integers(2, size=(600, 5))
    for x in (pixels, flags):
        task = signal_task(x, data.train_labels[:600], k=2)
        assert (task.graph.n_nodes, task.rows.method, task.rows.units) == (
            x.shape[1],
            "random",
            None,
        )


@pytest.mark.slow
@pytest.mark.parametrize("who", [BLOCKS, np.arange(N) % 24, UNEVEN, RNG.permutation(UNEVEN)])
@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("subject", lambda who: who),
        ("Probandennummer", lambda who: 7.0 * who),
        ("zz", lambda who: who + 101),
        ("quién", lambda who: np.char.add("P", who.astype(str))),
    ],
)
@pytest.mark.parametrize("graph", [None, PATH])
def test_subjects_stay_together(who, name, spell, graph):
    table = of_subjects(who).assign(sex=np.array(["f", "m"])[who % 2])
    table.insert(3, name, spell(who))
    task = read_task(csv(table), graph)
    assert (task.graph.names.tolist(), task.rows.groups.name) == (NODES, name)
    assert kept_together(task, who)
    assert all(len(set(task.targets(split))) == 2 for split in task.splits)


@pytest.mark.parametrize("count", [3, 4, 5, 8])
@pytest.mark.parametrize("seed", range(3))
def test_every_part_gets_one_of_a_few_subjects(count, seed):
    who = np.arange(N) % count
    task = signal_task(NOISE.assign(subject=who), who % 2, seed=seed)
    assert (kept_together(task, who), len(task.splits)) == (True, 3)


@pytest.mark.parametrize(("count", "tested"), [(24, 8), (40, 10), (120, 18)])
def test_the_test_grows_where_subjects_are_few(count, tested):
    who = np.arange(N) % count
    task = signal_task(NOISE, who % 2, PATH, group=who)
    assert len(set(who[task.rows.parts["test"]])) == pytest.approx(tested, abs=1)


def test_subjects_win_over_their_sessions_ages_and_trial_numbers():
    ages = RNG.permutation(50)[BLOCKS] + 20
    table = of_subjects(BLOCKS).assign(age=ages, s=np.arange(N) // 5, w=BLOCKS, t=np.arange(N) % 10)
    task = read_task(csv(table))
    assert (task.rows.groups.name, task.graph.names.tolist()) == ("w", [*NODES, "age"])


def test_subjects_with_dates():
    days = np.tile(DAYS[:10], 24), np.repeat(DAYS[:10], 24), DAYS
    for who, dates in zip((BLOCKS, np.arange(N) % 24, BLOCKS), days, strict=True):
        task = read_task(csv(of_subjects(who).assign(w=who, seen=dates)))
        assert kept_together(task, who)
    assert in_order(task, DAYS)  # they follow one another, so both rules hold


def test_subjects_in_an_index_an_archive_or_an_argument():
    table = of_subjects(BLOCKS)
    x, y = table[NODES], table.label.to_numpy(str)
    np.savez(stream := io.BytesIO(), X=x, y=y, groups=BLOCKS)
    for task in (
        signal_task(x.set_index([BLOCKS, np.arange(N) % 10]), y),
        signal_task(x.to_numpy(), y, PATH, group=BLOCKS),
        read_task(File("data.npz", stream.getvalue())),
    ):
        assert (kept_together(task, BLOCKS), task.graph.n_nodes) == (True, 6)


def test_a_few_values_or_the_target_in_other_words_are_no_subject():
    digit = np.arange(N) % 12
    words = {
        "sex": SORTED,
        "site": RNG.choice(list("uvwxyz"), N),
        "kind": np.array(list("abcdefghijkl"))[digit],
    }
    task = read_task(csv(NOISE.assign(**words, label=digit)))
    assert (task.rows.method, task.rows.groups) == ("random", None)


def test_an_unclear_subject_is_a_question():
    who = np.arange(N) % 4
    table = csv(of_subjects(who).assign(label=who % 2, w=np.array(list("pqrs"))[who]))
    with pytest.raises(Ambiguous, match='group="w" or group="none"'):
        read_task(table)
    assert kept_together(read_task(table, group="w"), who)
    assert not kept_together(read_task(table, group="none"), who)


@pytest.mark.parametrize("x", [NOISE[:80], pd.DataFrame(RNG.integers(2, size=(80, 12)))])
def test_equal_rows_stay_together(x):
    rows = RNG.permutation(np.arange(N) % 80)
    table = x.iloc[rows].add_prefix("x").assign(label=RNG.integers(2, size=80)[rows])
    for more in ({}, {"id": np.arange(N)}, {"day": DAYS}):
        task = read_task(csv(table.assign(**more)))
        assert (kept_together(task, rows), task.graph.n_nodes) == (True, x.shape[1])
        assert len(set(task.rows.units_of("test"))) < len(task.targets("test"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "dates",
    [
        *(DAYS.strftime(form) for form in ("%F", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M")),
        *(DAYS.strftime(form) for form in ("%b %d, %Y", "%d-%b-%y", "%Y%m%d", "%FT%T+01:00")),
        pd.period_range("1990", periods=N, freq="M").astype(str),
        pd.period_range("1950", periods=N, freq="Q").astype(str),
    ],
)
@pytest.mark.parametrize("rows", [np.arange(N), np.arange(N)[::-1], RNG.permutation(N)])
def test_dates_in_any_form_and_order_split_by_time(dates, rows):
    task = read_task(csv(WALKS.assign(wann=dates).iloc[rows]))
    assert (task.graph.names.tolist(), task.rows.times.name) == (NODES, "wann")
    assert in_order(task, rows)


def test_a_series_is_split_by_time_whatever_else_it_has():
    x, y = WALKS[NODES], WALKS.target
    more = {"month": DAYS.month_name(), "sky": RNG.choice(list("abcdefghijkl"), N)}
    for task in (
        signal_task(x.set_axis(DAYS), y),
        signal_task(x.set_axis(DAYS.tz_localize("UTC")), y, PATH),
        signal_task(x.set_axis(DAYS.to_period()), y),
        read_task(csv(WALKS.set_axis(DAYS), index=True)),
        read_task(csv(WALKS.assign(**more, day=DAYS))),
        read_task(csv(WALKS.assign(q=1_600_000_000 + RNG.integers(60, 999, N).cumsum()))),
        signal_task(x.to_numpy(), y),  # no times, but each row follows from the last
    ):
        assert (in_order(task, DAYS), task.graph.n_nodes) == (True, 6)
        assert len(task.targets("test")) == 36
    assert not in_order(signal_task(x.set_axis(DAYS), y, split="random"), DAYS)
    assert in_order(signal_task(NOISE, y, split="time"), DAYS)


def test_the_time_of_day_is_not_the_clock():
    moments = pd.date_range("2020", periods=N, freq="20min")
    for columns in ({"date": moments.date}, {}):
        table = WALKS.assign(**columns, time=moments.strftime("%H:%M"))
        assert in_order(read_task(csv(table)), moments)


def test_rows_of_one_date_stay_together():
    days = DAYS[np.arange(N) // 7]
    assert in_order(signal_task(NOISE.assign(day=days), LEVEL), days)


PARTS = RNG.choice(3, N, p=[0.5, 0.3, 0.2])
WORDS = np.array(["train", "validation", "test"])[PARTS]


@pytest.mark.parametrize(
    "columns",
    [
        {"split": PARTS},
        {"Split": PARTS + 1.0},
        {"usage": np.array(["Training", "dev", "TEST"])[PARTS]},
        {"train_mask": PARTS == 0, "val_mask": PARTS == 1, "test_mask": (PARTS == 2) * 1},
    ],
)
def test_the_datas_own_split_is_used(columns):
    task = read_task(csv(of_subjects(BLOCKS).assign(subject=BLOCKS, day=DAYS, **columns)))
    assert (task.graph.names.tolist(), task.rows.splits.tolist()) == (NODES, WORDS.tolist())
    assert "own split parts 24 subjects" in " ".join(task.notices)


def test_a_split_that_is_passed_is_never_set_aside():
    task = signal_task(NOISE, SORTED, PATH, split=PARTS, shares=(8, 1, 1), group=BLOCKS)
    assert task.rows.splits.tolist() == WORDS.tolist()


def test_the_options_say_it_outright():
    table = csv(of_subjects(BLOCKS).assign(subject=BLOCKS, room=np.arange(N) % 20, split=WORDS))
    plain = signal_task(of_subjects(BLOCKS)[NODES], of_subjects(BLOCKS).label, split="random")
    assert read_task(table, split="random", ignore="room").digest == plain.digest
    assert kept_together(read_task(table, group="Room"), np.arange(N) % 20)
    task = read_task(table, shares=(50, 25, 25))
    assert list(task.schema.sizes.values()) == pytest.approx([120, 60, 60], abs=10)
    assert kept_together(task, BLOCKS)
    assert "Set aside the data's own split" in " ".join(task.notices)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "tiem"}, "Did you mean 'time'"),
        ({"shares": (70, 30)}, "3 numbers"),
        ({"shares": (70, 30, 0)}, "above 0"),
        ({"folds": 1}, "from 2 to"),
        ({"group": "ward"}, "no column 'ward'"),
        ({"group": np.arange(N) % 2}, "only 2 values"),
        ({"group": np.arange(N) % 4, "folds": 5}, "too few for 5 folds"),
        ({"split": WORDS, "folds": 2}, "not both"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ge.InputError, match=message):
        signal_task(NOISE, SORTED, **options)


@pytest.mark.parametrize("who", [np.arange(N), BLOCKS, BLOCKS // 5])
def test_folds_test_every_row_once(who):
    task = signal_task(NOISE, of_subjects(who).label, PATH, group=who, folds=5)
    folds = [make() for make in task.folds]
    assert sorted(np.concat([fold.rows.parts["test"] for fold in folds])) == list(range(N))
    assert folds[0].digest == task.digest
    for fold in folds:
        assert kept_together(fold, who)
        np.testing.assert_allclose(
            fold.scaling.offset[:, 0], NOISE.iloc[fold.rows.parts["train"]].mean()
        )


def test_folds_of_a_series_only_look_back():
    task = read_task(csv(WALKS.assign(day=DAYS)), folds=3)
    assert [in_order(make(), DAYS) for make in task.folds] == [True] * 3


@pytest.mark.slow
def test_a_run_with_folds_reports_their_means_and_spread(tmp_path):
    task = signal_task(NOISE, NOISE.a + LEVEL > 0, PATH, folds=3)
    settings = Settings("GC2", K=2, epochs=2, learning_rate=0.05, device="cpu")
    metrics = train_into(tmp_path, task, settings).metrics
    folds = [load_run(tmp_path / f"fold-{at}").metrics for at in (1, 2, 3)]
    for key in ("test_accuracy", "test_auc", "test_loss"):
        assert metrics[key] == pytest.approx(np.mean([fold[key] for fold in folds]))
    scores = [fold["test_accuracy"] for fold in folds]
    assert metrics["test_accuracy_std"] == pytest.approx(np.std(scores, ddof=1))
    assert load_run(tmp_path).metrics == metrics
    assert cross_validated(task, settings).report()["test_accuracy_folds"] == scores
    assert (
        train_into(tmp_path, task, settings, resume=True).metrics["test_accuracy_folds"] == scores
    )
    train_into(tmp_path, signal_task(NOISE, SORTED, PATH), settings, overwrite=True)
    assert not list(tmp_path.glob("fold-*/run.json"))


def test_rows_with_a_blank_label_are_kept_aside():
    for y in (pd.Series(SORTED), pd.Series(LEVEL), pd.Series(BLOCKS % 3)):
        task = read_task(csv(NOISE.assign(label=y.mask(np.arange(N) % 8 == 0))))
        assert task.rows.unlabelled.tolist() == list(range(0, N, 8))
        assert sum(task.schema.sizes.values()) == N - 30
        np.testing.assert_allclose(
            task.scaling.undo(task.unlabelled)[..., 0], NOISE[::8], atol=1e-5
        )


def test_overlapping_flags_are_labels_and_spellings_are_classes():
    task = read_task(
        csv(NOISE.assign(p=NOISE.a > 0, q=NOISE.b > 0).astype(float)), target=["p", "q"]
    )
    assert (task.objective, task.schema.outputs) == ("labels", ("p", "q"))
    task = read_task(csv(NOISE.assign(label=np.array(["1.1", "1.10", "1.2"])[PARTS])))
    assert task.schema.outputs == ("1.1", "1.10", "1.2")


@pytest.mark.slow
@pytest.mark.parametrize("heads", [NODES, range(1, 7), range(6100, 6106), None])
def test_columns_match_an_unnamed_graph_by_order(heads):
    table = csv(NOISE.set_axis(list(heads or NODES), axis=1), header=bool(heads))
    target = str(heads[2]) if heads else "column 3"
    task = read_task(table, ge.path_graph(6), target=target, header=bool(heads), scale=False)
    np.testing.assert_array_equal(task.graph.edges()[:2], [[0, 2, 3], [1, 3, 4]])
    expected = NOISE.drop(columns="c").iloc[task.rows.parts["test"]]
    np.testing.assert_allclose(task.splits["test"][0][..., 0], expected, rtol=1e-6)
    whole = read_task(csv(NOISE.assign(id=np.arange(N), label=SORTED)), ge.path_graph(6))
    assert whole.digest == signal_task(NOISE, SORTED).digest


@pytest.mark.slow
def test_nodes_as_rows_and_packed_cells():
    table, digest = NOISE.assign(label=SORTED), signal_task(NOISE, SORTED).digest
    turned = csv(table.set_axis([f"S{at}" for at in range(N)]).T, index=True)
    assert read_task(turned).digest == read_task(turned, PATH).digest == digest
    assert read_task(turned).rows.ids[:2].tolist() == ["S0", "S1"]
    for joint, ends in ((",", "{}"), (" ", "[{}]"), (";", "{}")):
        cells = [ends.format(joint.join(map(str, row))) for row in NOISE.to_numpy()]
        assert read_task(csv(pd.DataFrame({"x": cells, "label": SORTED}))).digest == digest
