"""``viz-gcnn check``: what is in a graph file, and which K and depth suit it."""

import argparse
import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from viz_gcnn.cli.printing import say
from viz_gcnn.cli.reading import add_graph_arguments, for_terminal, read_from

if TYPE_CHECKING:
    from gcnn_engine.checkup.report import CheckUp, Memory

_WIDTH = 96


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("check", help="examine a graph, and recommend K and a depth")
    add_graph_arguments(parser, "FILE")
    parser.add_argument("--json", action="store_true", help="print JSON in place of prose")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    network = parser.add_argument_group("the network whose memory is estimated")
    network.add_argument("--architecture", metavar="LAYERS", help="default: the paper's")
    network.add_argument("-K", type=int, help="terms of its filters (default: as recommended)")
    network.add_argument("--batch-size", type=int, default=100, metavar="N", help="default: 100")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gcnn_engine.checkup.report import check_up
    from gcnn_engine.nn.architecture import PAPER

    checkup = check_up(read_from(arguments), arguments.seed)
    architecture = arguments.architecture or PAPER
    memory = checkup.memory(architecture, K=arguments.K, batch_size=arguments.batch_size)
    if arguments.json:
        print(json.dumps(checkup.to_dict() | {"memory": asdict(memory)}))
    else:
        say("\n".join(_report(checkup, memory)))


def _report(checkup: CheckUp, memory: Memory) -> Iterator[str]:
    import numpy as np

    from gcnn_engine.checkup.advice import percent
    from gcnn_engine.checkup.report import describe

    graph, reach = checkup.graph, checkup.reach
    yield for_terminal(f"{graph.title}: {describe(graph)}")
    yield from _section("On the way in", graph.notices or ["Nothing was changed."])
    yield from _section("Watch out", checkup.warnings)

    yield "\nNeighbours of a node"
    marks = {"fewest": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "99%": 0.99, "most": 1}
    counts = np.quantile(graph.neighbour_counts, list(marks.values()), method="nearest")
    yield from _table({"": list(marks), "neighbours": [f"{count:,}" for count in counts]})

    limit = reach.not_local_from
    yield "\nShare of the graph that a typical node reaches" + (
        f" (not local from K = {limit})" if limit else ""
    )
    shown = {2, 3, 5, 10, 25, 50, checkup.K.value, limit}
    terms, shares = [K for K in reach.terms if K in shown], reach.share()
    yield from _table(
        {
            "K": terms,
            "hops": [K - 1 for K in terms],
            "reached": [percent(shares[K - 1]) for K in terms],
        }
    )
    for method, shrinkage in checkup.shrinkage.items():
        yield f"\nPooling with {method}"
        yield from _table(
            {
                "depth": shrinkage.depths.tolist(),
                "nodes": [f"{count:,}" for count in shrinkage.nodes],
                "padding": [percent(share) for share in shrinkage.padding],
            }
        )
    yield from _section("Memory", [str(memory)])
    advice = checkup.K, checkup.levels, checkup.method
    title = "Advice: K = {}, levels = {}, method = {}".format(*(item.value for item in advice))
    yield from _section(title, [item.reason for item in advice])


def _section(title: str, sentences: Sequence[str]) -> Iterator[str]:
    if sentences:
        yield f"\n{title}"
    for sentence in map(for_terminal, sentences):
        yield textwrap.fill(
            sentence,
            _WIDTH,
            initial_indent="  - ",
            subsequent_indent="    ",
            break_on_hyphens=False,
        )


def _table(rows: dict[str, list[Any]]) -> Iterator[str]:
    for label, cells in rows.items():
        yield f"  {label:<10}" + "".join(f"{cell:>11}" for cell in cells)
