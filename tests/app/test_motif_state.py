import io

import pandas as pd
import pytest

from tests.graphs import AWKWARD
from viz_gcnn.state.motif import MotifState
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views.motif import MotifView


def test_the_cut_moves_and_a_new_motif_resets_it():
    state = MotifState(Workspace("motifs"))
    assert state.result.by_motif.motif.name == "M5"
    state.cut = 3
    table = pd.read_csv(io.BytesIO(state.table()), index_col=0)
    assert table.index[table["by M5"] == "cluster"].tolist() == state.cluster
    assert len(state.cluster) == 3
    assert table.loc["E", "by M5"] == "in no instance"
    state.motif = "M9"
    assert state.size == state.result.by_motif.sweep.size


def test_using_the_motif_graph_keeps_the_original_in_this_tab():
    workspace = Workspace("karate")
    original, xy, state = workspace.graph, workspace.xy, MotifState(workspace)
    state.use()
    assert workspace.graph.weights.sum() == 45 * 6  # the club's triangles
    assert (workspace.xy == xy).all()
    state.motif = "edge"
    assert state.result.source is original
    state.restore()
    assert workspace.graph is original
    workspace.open("motifs")
    assert state.result.by_motif.motif.name == "M5"


@pytest.mark.slow
@pytest.mark.parametrize("name", AWKWARD)
def test_the_view_draws_awkward_graphs(name):
    view = MotifView(AWKWARD[name], motif="M1")
    assert view.body
    assert view.result.by_motif.sweep is None
    view.motif = "edge"
    assert bool(view.state.cluster) == bool(AWKWARD[name].n_edges)
