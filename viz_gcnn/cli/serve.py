"""``viz-gcnn serve``: the explorer, for this computer alone unless told otherwise."""

import argparse
from typing import Any

from gcnn_engine.base.errors import InputError, check_integer
from viz_gcnn.cli.printing import say
from viz_gcnn.cli.reading import add_graph_arguments, for_terminal, names_a_file, read_from


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("serve", help="open the explorer in a browser")
    add_graph_arguments(parser, "FILE", nargs="?")
    parser.add_argument("--port", type=int, default=5006, help="default: %(default)s")
    parser.add_argument(
        "--address", default="127.0.0.1", help="the interface to listen on; default: %(default)s"
    )
    parser.add_argument(
        "--allow-websocket-origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="another name by which browsers reach this server",
    )
    parser.add_argument("--show", action="store_true", help="open a browser tab")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import panel as pn

    from viz_gcnn.state.workspace import drawing
    from viz_gcnn.views.explorer import Explorer

    source, address = arguments.file, arguments.address
    port = check_integer("The port", arguments.port, 1, 65535)
    if names_a_file(arguments):
        source = read_from(arguments)
        for notice in source.notices:
            say(for_terminal(notice))
        drawing(source)  # now, so that the first visitor does not wait for it
    origins = [f"{host}:{port}" for host in {"localhost", "127.0.0.1", address} if ":" not in host]
    try:
        pn.serve(
            dict.fromkeys(("/", "/explorer"), lambda: Explorer(source).page()),
            address=address,
            port=port,
            websocket_origin=origins + arguments.allow_websocket_origin,
            show=arguments.show,
            title="viz-gcnn",
        )
    except OSError as problem:
        raise InputError(
            f"Cannot listen on {address}:{port}: {problem.strerror}. Try another --port."
        ) from None
