"""python -m benchmarks [NAME ...] [--device cuda] [--write]

Each module ``bench_NAME`` has ``rows(device)``, which yields its results. They print as Markdown.
"""

import argparse
import importlib
import sys
import time
import warnings
from pathlib import Path

from benchmarks import report
from benchmarks.harness import Unavailable

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def measure(name, device):
    module, rows = importlib.import_module(f"benchmarks.bench_{name}"), []
    for row in module.rows(device):
        print("  ", "; ".join(filter(None, report.cells(row).values())), file=sys.stderr)
        rows.append(row)
    return report.section(name, module, rows, device)


parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
parser.add_argument("--device", default="cpu", help="where the torch rows run")
parser.add_argument("--write", action="store_true", help="put each table into docs/speed.md too")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no benchmark is named {', '.join(unknown)}")

warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
for name in arguments.names or NAMES:
    start = time.perf_counter()
    try:
        text = measure(name, arguments.device)
    except ModuleNotFoundError as absent:
        print(f"`{name}` is skipped: it needs the package `{absent.name}`.\n", flush=True)
    except Unavailable as absent:
        print(f"`{name}` is skipped: it needs {absent}.\n", flush=True)
    else:
        print(f"   {name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
        print(text, end="\n\n", flush=True)
        if arguments.write:
            report.write(name, text, NAMES)
