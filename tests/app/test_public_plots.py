import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from bokeh.models import Plot

import gcnn_engine as ge
from viz_gcnn import plots

GRAPH = ge.example("karate")
LAP = ge.laplacian(GRAPH)
HEAT = ge.Chebyshev.fit(lambda frequency: np.exp(-2 * frequency), LAP, K=3)


@pytest.fixture(scope="module")
def arguments():
    from gcnn_engine.training import SavedRun, Settings, Trainer, karate_task

    trainer = Trainer(karate_task(), Settings("GC2", K=2, epochs=2))
    run, report = SavedRun.of(trainer, trainer.fit()), ge.check_up(GRAPH)
    return {
        "coefficient_plot": [HEAT],
        "degree_plot": [GRAPH],
        "density_plot": [LAP],
        "eigenvalue_plot": [LAP],
        "energy_plot": [HEAT, LAP, 0],
        "graph_plot": [GRAPH],
        "kernel_plot": [HEAT, LAP, 0],
        "level_plot": [ge.coarsen(GRAPH, 2), 1],
        "loss_plot": [run],
        "pooling_plot": [report],
        "reach_plot": [report],
        "response_plot": [HEAT, LAP],
        "score_plot": [run],
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", plots.__all__)
def test_it_keeps_its_look_under_a_plot_of_the_users(name, arguments):
    plot, mine = getattr(plots, name)(*arguments[name]), hv.Curve([(1, 1), (2, 2)])
    alone, under = hv.render(plot), hv.render(plot * mine)
    assert len(under.renderers) == len(alone.renderers) + 1
    assert list(under.renderers[-1].data_source.data["y"]) == [1, 2]
    for side in ("xaxis", "yaxis"):
        assert getattr(under, side).axis_label == getattr(alone, side).axis_label
    assert (under.width, under.height) == (alone.width, alone.height)
    assert alone.height > 100
    assert len(list(hv.render(plot + mine).select({"type": Plot}))) == 2


def test_a_chart_makes_room_for_what_is_laid_over_it():
    figure = hv.render(plots.response_plot(HEAT, LAP) * hv.Curve([(0, 0), (2, 5)]))
    assert figure.y_range.end >= 5


def test_a_kernel_has_the_filters_values_at_the_layouts_places():
    nodes = plots.kernel_plot(HEAT, LAP, 16).Points.I
    near = ge.hop_distances(GRAPH, 16) <= 2
    np.testing.assert_allclose(nodes["kernel"], HEAT.localize(LAP, 16)[near])
    np.testing.assert_allclose(nodes.array([0, 1]), ge.layout(GRAPH)[near])


def test_a_series_aligns_by_name():
    signal = pd.Series(np.arange(34.0), GRAPH.names)
    assert plots.graph_plot(GRAPH, signal[::-1]).Points.I["signal"].tolist() == signal.tolist()


def test_a_large_graph_becomes_images_the_right_way_up():
    graph = ge.grid_graph(150)
    xy = ge.layout(graph)
    plot = plots.graph_plot(graph, xy[:, 1] + 1000)
    assert [type(layer) for layer in plot] == [hv.Image, hv.Image]
    x, y = xy[5000]
    column = plot.values()[1].dframe().dropna()
    assert np.corrcoef(column["graph y"], column["signal"])[0, 1] > 0.999
    assert len(hv.render(plot * hv.Points([(x, y)])).renderers) == 3


@pytest.mark.parametrize("options", [{"signal": [1, 2]}, {"xy": np.zeros((34, 3))}])
def test_bad_input_is_refused(options):
    with pytest.raises(ge.InputError):
        plots.graph_plot(GRAPH, **options)
