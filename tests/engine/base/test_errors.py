import pytest

import gcnn_engine as ge
from gcnn_engine.io.questions import Question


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
