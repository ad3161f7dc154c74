"""``viz-gcnn serve``: the explorer, for this computer alone unless told otherwise."""

from collections.abc import Sequence
from typing import Any

from gcnn_engine.base.errors import InputError, check_integer
from viz_gcnn.cli.printing import warn
from viz_gcnn.cli.reading import ReadingFlags, Source, names_a_file, read_from


def serve(
    file: Source[str | None] = None,
    /,
    *,
    port: int = 5006,
    address: str = "127.0.0.1",
    allow_websocket_origin: Sequence[str] = (),
    show: bool = False,
    reading: ReadingFlags = None,
) -> None:
    """Open the explorer in a browser.

    Args:
        port: The port to listen on.
        address: The interface to listen on.
        allow_websocket_origin: Another HOST[:PORT] by which browsers reach this server.
        show: Open a browser tab.
    """
    import panel as pn

    from viz_gcnn.state.workspace import drawing
    from viz_gcnn.views import access
    from viz_gcnn.views.explorer import Explorer

    check_integer("The port", port, 1, 65535)
    source: Any = file
    if names_a_file(file, reading):
        source = read_from(source, reading)
        warn(*source.notices)
        drawing(source)  # now, so that the first visitor does not wait for it
    origins = [f"{host}:{port}" for host in {"localhost", "127.0.0.1", address} if ":" not in host]
    origins += allow_websocket_origin
    access.restrict(origins)
    try:
        pn.serve(
            dict.fromkeys(("/", "/explorer"), lambda: Explorer(source).page()),
            address=address,
            port=port,
            websocket_origin=origins,
            show=show,
            title="viz-gcnn",
        )
    except OSError as problem:
        raise InputError(
            f"Cannot listen on {address}:{port}: {problem.strerror}. Try another --port."
        ) from None
