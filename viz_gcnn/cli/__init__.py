"""The ``viz-gcnn`` command. Each sub-command imports its work only when it runs."""

import argparse
import sys
from collections.abc import Sequence

from gcnn_engine.errors import InputError
from viz_gcnn.cli import check, compare, export, reproduce, serve, train

#: Each module has ``add_parser(commands)``, which sets ``run`` to a function of the arguments.
COMMANDS = (serve, check, train, compare, reproduce, export)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="viz-gcnn", description="See a spectral graph CNN (ChebNet) work on your own graph."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.add_parser(commands)
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except InputError as problem:
        print(f"viz-gcnn: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
