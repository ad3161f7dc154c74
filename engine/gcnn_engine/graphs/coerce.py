"""Lets the layers below `io` take whatever `as_graph` takes."""

from gcnn_engine.graphs.graph import Graph


def ensure_graph(source: object) -> Graph:
    """``source`` if it is a `Graph`, and otherwise ``as_graph(source)``."""
    if isinstance(source, Graph):
        return source
    # The engine's only upward import, which the import contract names.
    from gcnn_engine.io.convert import as_graph

    return as_graph(source)
