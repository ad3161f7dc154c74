"""The node attributes that the Data page offers, to predict and to learn from."""

from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.io.formats.vocabulary import plain
from gcnn_engine.io.samples.given import SPLIT
from gcnn_engine.io.samples.table import TARGETS
from gcnn_engine.training.tasks.features import columns_of


@per_graph
def target_attributes(graph: Graph) -> tuple[str, ...]:
    """What could be predicted on ``graph``, the likeliest first: classes, then quantities."""
    table = graph.attributes.rename(columns=str)
    names = [name for name in _attributes(graph) if name in table]
    counts = {name: table[name].dropna().astype(str).nunique() for name in names}
    classes = [n for n in names if 2 <= counts[n] <= max(10, table[n].count() // 4)]
    classes.sort(key=lambda name: table[name].dtype.kind in "iufb")
    numbers = [n for n in _attributes(graph) if n not in table or table[n].dtype.kind in "iuf"]
    found = dict.fromkeys([*(n for n in classes if columns_of(table, n) == [n]), *numbers])
    return tuple(sorted(found, key=lambda name: plain(name) not in TARGETS))


def feature_attributes(graph: Graph, target: str) -> list[str]:
    """The attributes of ``graph`` from which ``target`` could be learnt."""
    table = graph.attributes.rename(columns=str)
    return [
        name
        for name in _attributes(graph)
        if name != target
        and (columns_of(table, name) != [name] or table[name].dtype.kind in "iufb")
    ]


def _attributes(graph: Graph) -> list[str]:
    """Without those that give a split. The columns "x 0", "x 1", … of an array count as "x"."""
    names = list(map(str, graph.attributes))
    arrays = {name.removesuffix(" 0") for name in names if name.endswith(" 0")}
    stems = (stem if (stem := name.rpartition(" ")[0]) in arrays else name for name in names)
    marks = (*SPLIT, *(f"{split}mask{s}" for split in ("train", "val", "test") for s in ("", "s")))
    return [name for name in dict.fromkeys(stems) if plain(name) not in marks]
