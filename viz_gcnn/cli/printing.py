"""Text and progress for a terminal."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gcnn_engine.base.errors import Message
from gcnn_engine.base.progress import Phase, listen
from viz_gcnn.cli.flags import spell

_WIDTH = 96
_CONTROL_CHARACTERS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "?")


def for_terminal(text: str) -> str:
    """``text`` with its remedies as flags, and without a file's control characters."""
    worded = text.worded(spell) if isinstance(text, Message) else text
    return worded.translate(_CONTROL_CHARACTERS)


def prose(*sentences: str, bullet: str = "") -> str:
    """Each of the ``sentences`` wrapped, on lines of its own that start with the ``bullet``."""
    wrapper = textwrap.TextWrapper(_WIDTH, bullet, " " * len(bullet), break_on_hyphens=False)
    return "\n".join(wrapper.fill(for_terminal(sentence)) for sentence in sentences)


def table(rows: Sequence[dict[str, str]], left: int = 1) -> str:
    """The columns of ``rows`` that are not empty, the first ``left`` of them flush left.

    >>> print(table([{"Name": "GCN", "Score": "81.5", "Note": ""}]))
    Name  Score
    GCN    81.5
    """
    columns = [[name, *(for_terminal(row[name]) for row in rows)] for name in rows[0]]
    padded = [
        [(cell.ljust if place < left else cell.rjust)(max(map(len, cells))) for cell in cells]
        for place, cells in enumerate(columns)
        if any(cells[1:])
    ]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def say(*paragraphs: str) -> None:
    """Print the ``paragraphs`` that are not empty."""
    print(*filter(None, paragraphs), sep="\n\n")


def warn(*lines: str) -> None:
    """Print the ``lines`` that are not empty on stderr, apart from the results."""
    for line in filter(None, lines):
        print(for_terminal(line), file=sys.stderr)


@contextmanager
def progress_bar(if_interrupted: str = "") -> Iterator[None]:
    """Show the engine's progress on stderr. ``if_interrupted`` says how to carry on."""
    from tqdm import tqdm

    form = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = tqdm(total=1, bar_format=form, leave=False, delay=0.5, mininterval=0.5)

    def show(stage: str, fraction: float | None) -> None:
        if stage is not Phase.EVALUATING:
            bar.set_description_str(for_terminal(stage), refresh=False)
            bar.update(min(fraction or 0, 1) - bar.n)

    try:
        with bar, listen(show):
            yield
    except KeyboardInterrupt as stop:
        stop.add_note(if_interrupted)
        raise
