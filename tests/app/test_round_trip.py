"""Every declared setting survives a link and Copy as Python, whoever adds it."""

import random
from urllib.parse import parse_qsl

import param
import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from viz_gcnn.state.explorer import TABS
from viz_gcnn.state.link import BUILD, SHARED
from viz_gcnn.state.settings import Local
from viz_gcnn.state.tour import STEPS

SECTIONS = [SHARED, *map(str, TABS), BUILD]
#: Settings whose type allows values that their meaning does not.
SAMPLES = {
    "filter-families": [["chebyshev", "chebyshev", "random"]],
    "filter-pins": [[3, 1], [0]],
    "coarsening-visit": [{0: [5, 2], 1: [1]}],
    "training-graphs": [["random"]],
    "training-features": [["age", "x 0"], [], None],
    "training-shares": [(60, 20.5, 19.5), None],
}


def opened(example, *sections):
    """An explorer with these sections, none of which computes."""
    explorer = vg.Explorer(example)
    for section in filter(None, sections):
        explorer._open_section(section)
    return explorer


def values(explorer, section):
    return {key: getattr(owner, name) for key, owner, name in explorer._links.fields(section)}


def others(key, owner, name):
    """Values to try for a setting, from its declaration alone. The class's default is one."""
    parameter, now = owner.param[name], getattr(owner, name)
    match parameter:
        case _ if key in SAMPLES:
            return SAMPLES[key]
        case param.ListSelector():
            return [list(parameter.objects), list(parameter.objects)[:1]]
        case param.Selector():
            return list(parameter.objects)
        case param.Boolean():
            return [True, False]
        case param.Number():
            low, high = parameter.bounds or (None, None)
            nudge = 1 if isinstance(parameter, param.Integer) else 1 / 30
            near = [(now or low or 0) + nudge, (now or 0) - nudge]
            fit = [v for v in near if (low is None or v >= low) and (high is None or v <= high)]
            return [*fit, parameter.default]
        case param.String():
            return ["a,b & c=d+é#", ""]
        case param.List():
            return [[1 / 3, -2e-9, 4.0]]
    pytest.fail(f"A link cannot hold {key}: declare it transient or local, or add it to SAMPLES.")


def received(query, *sections):
    explorer = opened("ring")
    explorer._links.activate = lambda _: None  # the values tried need not make sense together
    explorer.query = query
    for section in filter(None, sections):
        explorer._open_section(section)
    return explorer


@pytest.mark.slow
@pytest.mark.parametrize("section", SECTIONS)
def test_each_value_of_each_setting_survives_a_link(section):
    for key in values(opened("karate", section), section):
        sender = opened("karate", section)
        [(owner, name)] = [each[1:] for each in sender._links.fields(section) if each[0] == key]
        for value in others(key, owner, name)[:8]:
            setattr(owner, name, value)
            receiver = received(sender.query, section)
            assert receiver.workspace.jobs.error == "", sender.query
            assert values(receiver, section) == values(sender, section), sender.query


@pytest.mark.parametrize("example", ["paper", "minnesota", "karate"])
def test_many_settings_together_survive_a_link(example):
    for seed in range(4):
        sender, draw = opened(example, *SECTIONS), random.Random(seed)
        for section in SECTIONS:
            for key, owner, name in sender._links.fields(section):
                if draw.random() < 0.6:
                    setattr(owner, name, draw.choice(others(key, owner, name)))
        receiver = received(sender.query, *SECTIONS)
        assert receiver.workspace.jobs.error == ""
        for section in SECTIONS:
            assert values(receiver, section) == values(sender, section), sender.query
        assert receiver.query == sender.query


@pytest.mark.slow
@pytest.mark.parametrize("section", SECTIONS[1:])
def test_the_settings_survive_copy_as_python(section):
    for seed in range(4):
        explorer, draw = opened("karate", section), random.Random(seed)
        for key, owner, name in [*explorer._links.fields(SHARED), *explorer._links.fields(section)]:
            setattr(owner, name, draw.choice(others(key, owner, name)))
        view = explorer["Graph" if section == BUILD else section]
        if section in ("Graph", BUILD):
            view.section = "build" if section == BUILD else "check-up"
        code, scope = view.python().replace("(\n    graph,", "(graph,"), {}
        exec(code.replace("(graph,", "(graph, active=False,"), scope)
        remade, state = scope["view"].state, explorer._links._sections[section]
        for name in (name for owner in state.owners() for name in owner.setting_names()):
            assert getattr(remade.owner(name), name) == getattr(state.owner(name), name), code


def test_no_parameter_is_left_undeclared_and_no_two_share_a_key():
    explorer = opened("karate", *SECTIONS)
    fields = [field for section in SECTIONS for field in explorer._links.fields(section)]
    keys = [key for key, *_ in fields] + ["tour", "tab", "example", "graph", "node", "omits"]
    assert len(set(keys)) == len(keys)
    for section in SECTIONS[1:]:
        state = explorer._links._sections[section]
        names = [name for owner in (state, *state.parts) for name in owner.setting_names()]
        assert len(set(names)) == len(names)
        for owner in (state, *state.parts):
            declared = {*owner.setting_names(), *owner.transient, *owner.local}
            for name, each in owner.param.objects().items():
                is_result = isinstance(each, param.ClassSelector) and each.class_ is not File
                assert name in declared or each.constant or is_result, f"{section}: {name}"


def test_every_key_of_the_first_release_means_what_it_did():
    explorer = vg.Explorer()
    explorer.query = (
        "example=karate&node=7&tab=Spectrum&K=5&signal=White+noise&method=two-hop&levels=3"
        "&look=pins&filter=drawn&cut=0.5&gains=1,0.5,0&theta=1,2&laplacian=combinatorial&tight=True"
        "&show=signal&term=2&alone=True&rings=True&spectrum=signal&mode=4&spectrum-filter=heat"
        "&spectrum-cut=0.25&spectrum-gains=0,1&spectrum-theta=3&spectrum-laplacian=normalized"
        "&spectrum-tight=true&coarsening=leak&seed=6&level=1&decision=2&theme=dark"
    )
    assert (explorer.workspace.jobs.error, explorer.tab, explorer.node) == ("", "Spectrum", 7)
    shared = {"K": 5, "signal": "White noise", "method": "two-hop", "levels": 3}
    assert explorer.workspace.settings() == shared
    assert explorer["Filter"].state.settings() == {
        "mode": "pins",
        "preset": "drawn",
        "cut": 0.5,
        "gains": [1, 0.5, 0],
        "theta": [1, 2],
        "laplacian": "combinatorial",
        "tight": True,
        "show": "signal",
        "term": 2,
        "alone": True,
        "on_rings": True,
    }
    assert explorer["Spectrum"].state.settings() == {
        "page": "signal",
        "mode": 4,
        "preset": "heat",
        "cut": 0.25,
        "gains": [0, 1],
        "theta": [3],
        "laplacian": "normalized",
        "tight": True,
    }
    place = {"mode": "leak", "seed": 6, "level": 1, "decision": 2}
    assert explorer["Coarsening"].state.settings() == place


@pytest.mark.parametrize("number", range(1, len(STEPS)))
def test_a_step_of_the_tour_is_the_same_whatever_was_tried_before(number):
    tab = STEPS[number - 1].query["tab"]
    fresh, used = vg.Explorer(tour=number), opened(STEPS[number - 1].query["example"], tab)
    for section in (SHARED, tab):
        for key, owner, name in used._links.fields(section):
            tried = [each for each in others(key, owner, name) if each != getattr(owner, name)]
            setattr(owner, name, tried[0])
    used.node, used.tour = 1, number
    assert used.query == fresh.query
    assert values(used, tab) == values(fresh, tab)
    assert dict(parse_qsl(fresh.query)).keys() <= {"tour", "example", "node"}


@pytest.mark.parametrize("then", [0, 4])
def test_the_tour_takes_its_rings_away_again(then):
    explorer = vg.Explorer(tour=3)
    assert explorer["Filter"].on_rings
    explorer.tour = then
    assert explorer["Filter"].state.settings() == {}


def test_a_link_waits_for_its_own_graph_and_both_sides_are_told():
    def graph():
        return ge.from_edges([0, 1, 2], [1, 2, 3], n_nodes=4, names=["Ann", "Bo", "Cy", "Di"])

    sender, receiver = vg.Explorer(graph(), node_name="Di", K=3), vg.Explorer("ring")
    sender["Filter"].pins = [2]
    assert sender.omitted == "the graph"
    receiver.query = sender.query
    receiver.graph = ge.path_graph(5)
    assert receiver.workspace.jobs.error.startswith("This link leaves out the graph that")
    receiver.graph = graph()
    assert receiver.workspace.jobs.error == ""
    assert (receiver.node_name, receiver.K, receiver["Filter"].pins) == ("Di", 3, [2])


def test_both_sides_are_told_of_a_painted_signal():
    sender, receiver = vg.Explorer("ring", tab="Spectrum"), vg.Explorer()
    assert sender.omitted == ""
    sender["Spectrum"].state.wipe()
    receiver.query = sender.query
    assert sender.omitted == "the painted signal"
    assert "leaves out the painted signal" in receiver.workspace.jobs.error
    assert "# This leaves out the painted signal." in sender.python()


def test_both_sides_are_told_of_a_setting_that_is_too_long_for_an_address():
    sender, receiver = vg.Explorer("minnesota", tab="Coarsening"), vg.Explorer()
    sender["Coarsening"].visit = {0: list(range(2000))}
    receiver.query = sender.query
    assert len(sender.query) < 200
    assert sender.omitted == "“coarsening-visit”"
    assert sender.omitted in receiver.workspace.jobs.error


def test_a_notice_of_what_a_link_omits_ends_when_the_page_has_it_after_all():
    explorer = vg.Explorer("ring")
    explorer.query = f"omits={Local.SIGNAL}"
    assert "painted signal" in explorer.workspace.jobs.error
    explorer.workspace.set_signal(range(explorer.graph.n_nodes))
    assert explorer.workspace.jobs.error == ""


@pytest.mark.slow
def test_a_link_holds_training_settings_and_names_the_run():
    sender, receiver = vg.Explorer("karate", tab="Training"), vg.Explorer()
    training = sender["Training"]
    training.data = "karate"
    training.epochs, training.K = 2, 25  # the default of other data
    assert sender.omitted == ""
    training.start()
    training.wait()
    receiver.query = sender.query
    assert receiver["Training"].state.form.values() == training.state.form.values()
    assert receiver["Training"].status == "ready"
    assert sender.omitted == "the training run"
    assert sender.omitted in receiver.workspace.jobs.error
