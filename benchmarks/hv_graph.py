"""The peer of the Filter tab: a slider that re-creates an `hv.Graph`. For `panel serve`."""

import sys

import holoviews as hv
import numpy as np
import panel as pn

import gcnn_engine as ge

hv.extension("bokeh")
hv.renderer("bokeh").webgl = False  # without a GPU, WebGL is many times slower

graph = ge.read_graph(*sys.argv[1:])
lap, edges = ge.laplacian(graph), graph.edges()[:2]


def picture(K):
    kernel = ge.Chebyshev.fit(lambda eigenvalues: np.exp(-5 * eigenvalues), lap, K).localize(lap, 0)
    nodes = hv.Nodes((*graph.positions.T, np.arange(graph.n_nodes), kernel), vdims="value")
    look = {"node_color": "value", "node_size": 3, "edge_line_width": 0.5, "cmap": "RdBu"}
    # Panel renames the figure, so the benchmark finds it by its title.
    named = [lambda plot, _: setattr(plot.state.title, "name", f"K={K}")]
    return hv.Graph((edges, nodes)).opts(width=600, height=550, title=f"K={K}", hooks=named, **look)


slider = pn.widgets.IntSlider(start=1, end=50, value=10)
pn.Column(slider, pn.bind(picture, slider)).servable()
