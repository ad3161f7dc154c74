import copy
import pickle

import pytest

import gcnn_engine as ge
from gcnn_engine.base.errors import Remedy
from gcnn_engine.io.questions import Ambiguous, Question


@pytest.mark.parametrize("kind", ["Normalized", "normalised", "NORMALISED"])
def test_a_misspelt_choice_gets_the_nearest(kind):
    with pytest.raises(ge.InputError, match=r"Did you mean 'normalized'\?"):
        ge.laplacian(ge.path_graph(3), kind)


@pytest.mark.parametrize("kind", ["sym", 3, None])
def test_a_choice_that_is_near_none_gets_only_the_list(kind):
    with pytest.raises(ge.InputError, match=rf"'combinatorial', not {kind!r}\.$"):
        ge.laplacian(ge.path_graph(3), kind)


def test_an_answer_with_an_apostrophe_can_be_pasted():
    question = Question("Which?", "target", {"That": "PLOUMANAC'H"})
    assert str(question) == """Which? Pass target="PLOUMANAC'H"."""


def test_a_graph_in_place_of_its_laplacian():
    with pytest.raises(ge.InputError, match=r"pass laplacian\(graph\)"):
        ge.eigenbasis(ge.path_graph(3))


def test_an_error_keeps_its_cause_apart_from_its_remedies():
    with pytest.raises(ge.InputError) as caught:
        ge.from_edges([0], [1], [-1.0], n_nodes=2)
    message = caught.value.message
    assert message.cause.endswith("such as -1 from 0 to 1.")
    assert [way[1:] for way in message.remedies] == [("bad_weights", v) for v in ("abs", "drop")]
    assert str(caught.value).endswith('To drop those edges, pass bad_weights="drop".')
    assert message.worded(lambda way: way.value, "pick").endswith("those edges, pick drop.")


@pytest.mark.parametrize("carry", [copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))])
@pytest.mark.parametrize(
    "error",
    [
        ge.InputError("Taken.", Remedy("replace it", "overwrite", True)),
        Ambiguous(Question("Which?", "sheet", {"First": "a", "Second": "b"})),
    ],
)
def test_an_error_comes_back_whole_from_another_process(error, carry):
    again = carry(error)
    assert (type(again), str(again)) == (type(error), str(error))
    assert (type(again.message), vars(again.message)) == (type(error.message), vars(error.message))
