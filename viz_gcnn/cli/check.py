"""``viz-gcnn check``: what is in a graph file, and which K and depth suit it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from json import dumps
from typing import TYPE_CHECKING, Any

from gcnn_engine.base.errors import check_integer
from gcnn_engine.training.settings import Settings
from viz_gcnn.cli.flags import Terms
from viz_gcnn.cli.printing import for_terminal, prose
from viz_gcnn.cli.reading import ReadingFlags, Source, read_from

if TYPE_CHECKING:
    from gcnn_engine.checkup.report import CheckUp, Memory


def check(
    file: Source[str],
    /,
    *,
    json: bool = False,
    seed: int = 0,
    architecture: str = Settings.architecture,
    K: Terms[int | None] = None,
    batch_size: int = Settings.batch_size,
    reading: ReadingFlags = None,
) -> None:
    """Examine a graph, and recommend K and a depth.

    Args:
        json: Print JSON in place of prose.
        seed: Decides the coarsening, and the nodes that are sampled.
        architecture: The network whose memory is estimated.
        K: The terms of its filters. By default, as recommended.
        batch_size: The samples in each of its steps.
    """
    from gcnn_engine.checkup.report import check_up

    checkup = check_up(read_from(file, reading), check_integer("The seed", seed, 0))
    memory = checkup.memory(architecture, K=K, batch_size=batch_size)
    if json:
        print(dumps(checkup.to_dict() | {"memory": asdict(memory)}))
    else:
        print(*_report(checkup, memory), sep="\n")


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
        yield prose(*sentences, bullet="  - ")


def _table(rows: dict[str, list[Any]]) -> Iterator[str]:
    for label, cells in rows.items():
        yield f"  {label:<10}" + "".join(f"{cell:>11}" for cell in cells)
