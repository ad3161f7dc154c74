"""The ``viz-gcnn`` command. Each sub-command imports its work only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence

from gcnn_engine.base.errors import InputError
from viz_gcnn.cli import check, compare, export, reproduce, serve, train
from viz_gcnn.threads import share_the_cores

#: Each module has ``add_parser(commands)``, which sets ``run`` to a function of the arguments.
COMMANDS = (serve, check, train, compare, reproduce, export)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="viz-gcnn", description="See a spectral graph CNN (ChebNet) work on your own graph."
    )
    parser.set_defaults(interrupted="")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.add_parser(commands)
    arguments = parser.parse_args(argv)
    share_the_cores()
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except InputError as problem:
        print(f"viz-gcnn: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"viz-gcnn: Interrupted. {arguments.interrupted}".strip(), file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`; Python would meet it again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0
