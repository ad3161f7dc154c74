"""The ``viz-gcnn`` command. A sub-command is a typed function, and cyclopts derives its flags."""

import io
import os
import sys
from collections.abc import Sequence

from viz_gcnn.threads import share_the_cores

#: Each is the function, or the cyclopts app, of that name in the module of that name.
COMMANDS = {
    "serve": "Open the explorer in a browser.",
    "check": "Examine a graph, and recommend K and a depth.",
    "train": "Train a network and save the run.",
    "predict": "Write a saved run's predictions for new rows.",
    "compare": "Train variants side by side, with three controls.",
    "reproduce": "Run an experiment from one of the papers.",
    "export": "Save an interactive page that opens offline.",
}
_USAGE = """Usage: viz-gcnn COMMAND [--help]

See a spectral graph CNN (ChebNet) work on your own graph.
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line ``argv``, by default the process's own, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack σ, or a node's name
    share_the_cores()
    try:
        status = _run(sys.argv[1:] if argv is None else list(argv))
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        print("viz-gcnn: Interrupted.", *getattr(stop, "__notes__", ()), file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`; Python would meet it again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _run(words: list[str]) -> int:
    if words in ([], ["-h"], ["--help"]):  # loading cyclopts would take four times as long
        listing = (f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
        print(_USAGE, *listing, sep="\n", file=sys.stdout if words else sys.stderr)
        return 0 if words else 2

    from gcnn_engine.base.errors import InputError
    from viz_gcnn.cli.flags import app_of, parse
    from viz_gcnn.cli.printing import for_terminal

    try:
        parse(app_of(COMMANDS), words)()
    except InputError as problem:
        print(f"viz-gcnn: {for_terminal(problem.message)}", file=sys.stderr)
        return 2
    return 0
