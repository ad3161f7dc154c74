"""Text for a terminal."""

import sys
from collections.abc import Sequence


def table(rows: Sequence[dict[str, str]], left: int = 1) -> str:
    """Columns that are not empty, the first ``left`` of them flush left.

    >>> print(table([{"Name": "GCN", "Score": "81.5", "Note": ""}]))
    Name  Score
    GCN    81.5
    """
    columns = [[name, *(row[name] for row in rows)] for name in rows[0]]
    padded = [
        [(cell.ljust if place < left else cell.rjust)(max(map(len, cells))) for cell in cells]
        for place, cells in enumerate(columns)
        if any(cells[1:])
    ]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def say(*paragraphs: str) -> None:
    """Print whatever the terminal's encoding can show."""
    encoding = sys.stdout.encoding or "utf-8"
    print("\n\n".join(filter(None, paragraphs)).encode(encoding, "replace").decode(encoding))
