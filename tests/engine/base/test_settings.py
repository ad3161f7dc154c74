import math
from dataclasses import dataclass
from typing import get_args

import pytest

from gcnn_engine import InputError
from gcnn_engine.base.settings import declared, setting, validate
from gcnn_engine.filters.spectral import Over
from gcnn_engine.graphs.edges import BadWeights, Symmetrize
from gcnn_engine.graphs.laplacian import Kind
from gcnn_engine.graphs.neighbours.points import Metric
from gcnn_engine.io.options import Options
from gcnn_engine.training import Settings

REGISTRY = {"a": "The first"}


@dataclass
class Knobs:
    rate: float = setting(0.5, "Rate", "", bounds=(0, 1), open="low")
    share: float = setting(0.5, "Share", "", bounds=(0, 1), open="high")
    count: int | None = setting(None, "Count", "", bounds=(1, 3))
    on: bool = setting(True, "On", "")
    entry: str = setting("a", "Entry", "", choices=lambda: REGISTRY)


@pytest.mark.parametrize("good", [{}, {"rate": 1}, {"share": 0}, {"count": 3}, {"on": False}])
def test_values_at_an_allowed_end_pass(good):
    validate(Knobs(**good))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"rate": 0}, "Rate must be a number above 0 and at most 1, not 0"),
        ({"share": 1}, "Share must be a number of at least 0 and below 1, not 1"),
        ({"rate": math.nan}, "Rate must"),
        ({"rate": "0.5"}, "Rate must"),
        ({"rate": None}, "Rate must"),
        ({"count": 1.5}, "Count must be a whole number from 1 to 3"),
        ({"on": "no"}, "On must be True or False"),
        ({"entry": "b"}, "Entry must be one of 'a'"),
    ],
)
def test_other_values_are_refused_by_label(bad, message):
    with pytest.raises(InputError, match=message):
        validate(Knobs(**bad))


def test_a_registry_is_read_each_time(monkeypatch):
    assert declared(Knobs)["entry"].options() == {"a": "The first"}
    monkeypatch.setitem(REGISTRY, "b", "The second")
    validate(Knobs(entry="b"))
    assert list(declared(Knobs)["entry"].options()) == ["a", "b"]


def test_types_come_from_the_annotations():
    assert [each.type for each in declared(Knobs).values()] == [float, float, int, bool, str]


@pytest.mark.parametrize(
    ("owner", "name", "literal"),
    [
        (Settings, "kind", Kind),
        (Settings, "spline_over", Over),
        (Options, "symmetrize", Symmetrize),
        (Options, "bad_weights", BadWeights),
        (Options, "metric", Metric),
    ],
)
def test_the_choices_are_those_that_the_engine_takes(owner, name, literal):
    assert set(declared(owner)[name].options()) == set(get_args(literal))
