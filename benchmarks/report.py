"""Rows as Markdown, and their place in docs/speed.md."""

import inspect
import platform
import re
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import cores

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
MISSED = "**missed**"


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def size(n_bytes):
    if n_bytes is None:
        return ""
    if n_bytes < 1e6:
        return "<1 MB"
    return f"{n_bytes / 1e6:.0f} MB" if n_bytes < 999.5e6 else f"{n_bytes / 1e9:.1f} GB"


def cells(row):
    peak, peer_peak = (getattr(time, "peak", None) for time in (row.seconds, row.peer_seconds))
    ratio = row.peer_seconds and row.peer_seconds / row.seconds
    targets = {}
    if row.ratio and ratio:
        targets[f"{round(row.ratio, 2):g}x"] = ratio >= row.ratio
    if row.within:
        targets[duration(row.within)] = row.seconds <= row.within
    if row.under and peak is not None:
        targets[size(row.under)] = peak <= row.under
    verdicts = (f"{goal}: {'met' if met else MISSED}" for goal, met in targets.items())
    return {
        "Work": row.work,
        "Ours": duration(row.seconds),
        "Memory": size(peak),
        "Peer": row.peer,
        "Its time": duration(row.peer_seconds) if ratio else "",
        "Its memory": size(peer_peak),
        "Ratio": f"{ratio:,.{1 if ratio >= 2 else 2}f}x" if ratio else "",
        "Target": "; ".join(verdicts),
        "Note": row.note,
    }


def table(rows):
    """Columns that no row fills are left out."""
    filled = [cells(row) for row in rows]
    names = [name for name in filled[0] if any(row[name] for row in filled)]
    rules = ["---" if name in ("Work", "Peer", "Target", "Note") else "--:" for name in names]
    lines = [names, rules, *([row[name] for name in names] for row in filled)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def machine(device):
    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", about.read_text()) if about.exists() else None
    parts = [f"{cores()} cores of {model[1] if model else platform.machine()}"]
    if device != "cpu":
        import torch

        parts.append(torch.cuda.get_device_name(device))
    parts.append(f"Python {platform.python_version()}")
    return ", ".join(parts + [f"{name} {version(name)}" for name in ("torch", "numba")])


def section(name, module, rows, device):
    """A module's docstring gives the title and the method."""
    title, _, method = inspect.getdoc(module).partition("\n")
    command = f"python -m benchmarks {name}" + (f" --device {device}" if device != "cpu" else "")
    parts = f"### {title.rstrip('.')}", method.strip(), table(rows)
    return "\n\n".join(filter(None, [*parts, f"`{command}` on {machine(device)}."]))


def with_section(page, name, text):
    """``page`` with ``text`` between the marks for ``name``, which are added if it has none."""
    marked = f"<!-- {name} -->\n{text}\n<!-- end -->"
    page, found = re.subn(f"<!-- {name} -->.*?<!-- end -->", lambda _: marked, page, flags=re.S)
    return page if found else f"{page}\n{marked}\n"


def with_summary(page, names):
    """``page`` with a fresh list of the rows that miss a target, and of what was not measured."""
    lines, title = [], ""
    for line in page.splitlines():
        if line.startswith("### "):
            title = line[4:]
        elif line.startswith("| ") and MISSED in line:
            anchor = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            lines.append(f"- [{title}](#{anchor}): {line.split(' | ')[0][2:]}.")
    lines = lines or ["No measured row misses its target."]
    if absent := [f"`{name}`" for name in names if f"<!-- {name} -->\n###" not in page]:
        lines.append(f"\nNot measured: {', '.join(absent)}.")
    return with_section(page, "missed", "\n".join(lines))


def write(name, text, names):
    page = with_section(PAGE.read_text(encoding="utf-8"), name, text)
    PAGE.write_text(with_summary(page, names), encoding="utf-8")
