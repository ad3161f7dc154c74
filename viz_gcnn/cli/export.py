"""``viz-gcnn export``: a filter, a coarsening or a run as one page that opens offline."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.training.settings import Settings
from viz_gcnn.cli.flags import Given, Terms
from viz_gcnn.cli.printing import warn
from viz_gcnn.cli.reading import ReadingFlags, Source, names_a_file, read_from
from viz_gcnn.views.export import checked_path, save_page

if TYPE_CHECKING:
    from viz_gcnn.state.workspace import Workspace

type Out = Annotated[str, Parameter(alias="-o", help="The page to write.")]
type Node = Annotated[str | None, Parameter(help="The selected node. By default, a central one.")]

export = App("export", help="Save an interactive page that opens offline.")


@export.command
def filter(
    source: Source[str],
    /,
    *,
    out: Out = "filter.html",
    node: Node = None,
    K: Terms[int] = 12,
    response: Literal["heat", "low-pass", "band-pass", "high-pass", "single"] = "band-pass",
    cut: float | None = None,
    laplacian: Literal["auto", "normalized", "combinatorial"] = "auto",
    signal: str | None = None,
    reading: ReadingFlags = None,
) -> None:
    """A filter's kernel, with a slider for K.

    Args:
        K: The terms of the filter.
        response: The shape of the filter.
        cut: Where it changes, as a share of lmax from 0.01 to 1.
        laplacian: The Laplacian that it is a polynomial of.
        signal: Also show this signal, filtered.
    """
    from viz_gcnn.state.filter.kernel import KernelState
    from viz_gcnn.state.workspace import MAX_K
    from viz_gcnn.views.export import filter as page

    path = checked_path(out)
    check_integer("K", K, 1, MAX_K)
    if cut is not None and not 0.01 <= cut <= 1:
        raise InputError(f"--cut is a share of lmax, from 0.01 to 1, not {cut}.")
    workspace = _workspace(source, reading, node, page)
    workspace.K = K
    state = KernelState(workspace, active=False, laplacian=laplacian)
    state.choose(response)
    state.cut = cut or state.cut
    if signal is not None:
        check_choice("--signal", signal, workspace.param.signal.objects)
        workspace.signal, state.show = signal, "filtered"
    _save(state, path)


@export.command
def coarsening(
    source: Source[str],
    /,
    *,
    out: Out = "coarsening.html",
    node: Node = None,
    levels: int | None = None,
    method: str = Settings.method,
    seed: int = 0,
    reading: ReadingFlags = None,
) -> None:
    """The matching, decision by decision.

    Args:
        levels: How many times to coarsen; 4 by default.
        method: How nodes are matched.
        seed: Decides the order in which they are visited.
    """
    from gcnn_engine.coarsening import MAX_LEVELS, METHODS
    from viz_gcnn.state.coarsening.replay import ReplayState
    from viz_gcnn.views.export import coarsening as page

    path = checked_path(out)
    check_choice("--method", method, METHODS)
    check_integer("--seed", seed, 0)
    workspace = _workspace(source, reading, node, page)
    state = ReplayState(workspace, active=False, seed=seed)
    workspace.method = method
    if levels is not None:
        workspace.levels = check_integer("--levels", levels, 1, MAX_LEVELS)
    state.active = True
    _save(state, path)


@export.command
def run(source: str, /, *, out: Out = "run.html") -> None:
    """A saved run's scores, curves and filters.

    Args:
        source: A run's folder, or a zip archive of one.
    """
    from gcnn_engine.training import load_run

    path = checked_path(out)
    _save(load_run(source), path)


def _workspace(source: str, reading: Given | None, node: str | None, page: Any) -> Workspace:
    from viz_gcnn.state.workspace import Workspace

    own, graph = names_a_file(source, reading), read_from(source, reading)
    warn(*graph.notices if own else ())
    page.check_size(graph)  # before the layout, which is the slow part
    workspace = Workspace(graph if own else source)
    if node is not None:
        workspace.node = graph.find(node)
    return workspace


def _save(source: object, path: Path) -> None:
    save_page(source, path)
    print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")
