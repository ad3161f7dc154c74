"""``viz-gcnn export``: a filter, a coarsening or a run as one page that opens offline."""

import argparse
from typing import Any

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from viz_gcnn.cli.printing import say
from viz_gcnn.cli.reading import add_graph_arguments, for_terminal, names_a_file, read_from


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("export", help="save an interactive page that opens offline")
    pages = parser.add_subparsers(required=True, metavar="PAGE")
    filtering = _page(pages, "filter", "a filter's kernel, with a slider for K", _filter)
    filtering.add_argument("-K", type=int, default=12, help="default: %(default)s")
    filtering.add_argument(
        "--response",
        choices=["heat", "low-pass", "band-pass", "high-pass", "single"],
        default="band-pass",
        help="default: %(default)s",
    )
    filtering.add_argument("--cut", type=float, metavar="SHARE", help="of lmax, from 0.01 to 1")
    filtering.add_argument("--laplacian", choices=["normalized", "combinatorial"], default="auto")
    filtering.add_argument("--signal", metavar="NAME", help="also show this signal, filtered")
    coarsening = _page(pages, "coarsening", "the matching, decision by decision", _coarsening)
    coarsening.add_argument("--levels", type=int, metavar="N", help="default: 4")
    coarsening.add_argument("--method", default="graclus", help="default: %(default)s")
    coarsening.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    for page in (filtering, coarsening):
        add_graph_arguments(page, "SOURCE")
        page.add_argument(
            "--node", metavar="NAME", help="the selected node; default: a central one"
        )
    saved = _page(pages, "run", "a saved run's scores, curves and filters", _run)
    saved.add_argument("file", metavar="SOURCE", help="a run's folder, or a zip archive of one")


def _page(pages: Any, name: str, summary: str, source: Any) -> Any:
    parser = pages.add_parser(name, help=summary)
    parser.add_argument(
        "-o", "--out", default=f"{name}.html", metavar="FILE", help="default: %(default)s"
    )
    parser.set_defaults(run=run, make=source)
    return parser


def run(arguments: argparse.Namespace) -> None:
    from viz_gcnn.views.export import checked_path, save_page

    path = checked_path(arguments.out)
    save_page(arguments.make(arguments), path)
    say(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")


def _workspace(arguments: argparse.Namespace, page: Any) -> Any:
    from viz_gcnn.state.workspace import Workspace

    own, graph = names_a_file(arguments), read_from(arguments)
    for notice in graph.notices if own else ():
        say(for_terminal(notice))
    page.check_size(graph)  # before the layout, which is the slow part
    workspace = Workspace(graph if own else arguments.file)
    if arguments.node is not None:
        workspace.node = graph.find(arguments.node)
    return workspace


def _filter(arguments: argparse.Namespace) -> Any:
    from viz_gcnn.state.filter.kernel import KernelState
    from viz_gcnn.state.workspace import MAX_K
    from viz_gcnn.views.export import filter

    K = check_integer("K", arguments.K, 1, MAX_K)
    if arguments.cut is not None and not 0.01 <= arguments.cut <= 1:
        raise InputError(f"--cut is a share of lmax, from 0.01 to 1, not {arguments.cut}.")
    workspace = _workspace(arguments, filter)
    workspace.K = K
    state = KernelState(workspace, active=False, laplacian=arguments.laplacian)
    state.choose(arguments.response)
    state.cut = arguments.cut or state.cut
    if arguments.signal is not None:
        check_choice("--signal", arguments.signal, workspace.param.signal.objects)
        workspace.signal, state.show = arguments.signal, "filtered"
    return state


def _coarsening(arguments: argparse.Namespace) -> Any:
    from gcnn_engine.coarsening import MAX_LEVELS, METHODS
    from viz_gcnn.state.coarsening.replay import ReplayState
    from viz_gcnn.views.export import coarsening

    check_choice("--method", arguments.method, METHODS)
    seed = check_integer("--seed", arguments.seed, 0)
    workspace = _workspace(arguments, coarsening)
    state = ReplayState(workspace, active=False, seed=seed)
    workspace.method = arguments.method
    if arguments.levels is not None:
        workspace.levels = check_integer("--levels", arguments.levels, 1, MAX_LEVELS)
    state.active = True
    return state


def _run(arguments: argparse.Namespace) -> Any:
    from gcnn_engine.training import load_run

    return load_run(arguments.file)
