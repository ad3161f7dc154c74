"""python -m benchmarks [NAME ...] [--device cuda]

Each module ``bench_NAME`` has ``rows(device)``, which yields its results. They print as Markdown.
"""

import argparse
import importlib
from pathlib import Path

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
parser.add_argument("--device", default="cpu")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no benchmark is named {', '.join(unknown)}")

for name in arguments.names or NAMES:
    module = importlib.import_module(f"benchmarks.bench_{name}")
    print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')} (`{name}`)\n")
    print("| Work | Ours | Peer | Its time | Ratio | Note |\n|---|--:|---|--:|--:|---|")
    for row in module.rows(arguments.device):
        peer = row.peer_seconds
        versus = f"{duration(peer)} | {peer / row.seconds:,.1f}x" if peer else " | "
        print(
            f"| {row.work} | {duration(row.seconds)} | {row.peer} | {versus} | {row.note} |",
            flush=True,
        )
