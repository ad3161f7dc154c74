"""Finding the table in a file from its first rows: the separator, the header, the title above."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from gcnn_engine.io.formats.vocabulary import KNOWN, NAME, find_ends, plain
from gcnn_engine.io.tables.numbers import is_number, is_word

Row = list[str]

#: Stands for any run of spaces and tabs.
SPACES = " "
_MAX_ROWS_ABOVE = 30
_TUPLE = r"\((?=[^\n)]*,)(?:[^()\n]|\([^()\n]*\))*+\)"


@dataclass(frozen=True)
class Shape:
    #: The index of the first row of the table, which is its header if it has one.
    top: int
    header: bool
    #: False when nothing tells a header from data.
    certain: bool = True


def quote_tuples(text: str) -> str:
    """Where lines start with tuples, as networkx names the nodes of a grid, each is one cell.

    >>> quote_tuples("(0, 0) (0, 1) 0.5")
    '"(0, 0)" "(0, 1)" 0.5'
    """
    start = text[:4096]
    if '"' in start or not re.search(rf"(?m)^(\w+ (?=\([-\d']))?{_TUPLE}([ \t,;]|$)", start):
        return text
    return re.sub(rf"(?<![^\s,;]){_TUPLE}(?![^\s,;])", r'"\g<0>"', text)


def split(lines: list[str], separator: str) -> list[Row]:
    """One row a line. A quoted line break spoils two rows here, which is too few to matter."""
    return [[cell.strip() for cell in _cells(line, separator)] for line in lines]


def _cells(line: str, separator: str) -> Row:
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    if '"' in line:
        # Under the wrong separator a wide row is one cell, longer than the csv module allows.
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = line.split(separator) if line else []
    return list(filter(None, cells)) if separator == SPACES else cells


def find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of fields.

    >>> find_separator(["Friends, 2024", "a;b;1,5", "b;c;2"])
    ';'
    """
    one_column = plain(next(filter(str.strip, lines), "")) in NAME
    lines = [re.sub(r'"[^"]*"', "text", line) for line in lines if line.strip()]

    def agreement(separator: str) -> int:
        widths = [len(row) for row in split(lines, separator)]
        late = widths[len(widths) // 2 :]
        if 2 * sum(width > 1 for width in late) < len(late):
            return 0
        return max(Counter(width for width in widths if width > 1).values(), default=0)

    scores = {separator: agreement(separator) for separator in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    # In "1 2 0,5" and "1 2<tab>5" the spaces separate too. "1 200,5" may be one number.
    if scores[best] and not all(re.match(r"\s*\d+ +\d+\s", line) for line in lines[-20:]):
        return best
    return SPACES if agreement(SPACES) and not one_column else best


def find_shape(rows: list[Row]) -> Shape:
    """Where the table starts, and whether its first row names the columns.

    A header is known by familiar names, or by words above columns of numbers.

    >>> find_shape([["Survey"], [], ["who", "age"], ["Ann", "31"], ["Bob", "27"]])
    Shape(top=2, header=True, certain=True)
    """
    used = [index for index, row in enumerate(rows) if any(row)]
    body = [rows[index] for index in used[len(used) // 2 :]]
    width = Counter(map(extent, reversed(body))).most_common(1)[0][0]
    numeric = [column for column in range(width) if _mostly_numbers(body[-20:], column)]

    def words(index: int) -> int:
        return sum(is_word(rows[index][column]) for column in numeric if column < len(rows[index]))

    def cells(index: int) -> int:
        return len(set(rows[index]) - {""})

    def spans(index: int) -> bool:
        return extent(rows[index]) >= width and sum(map(bool, rows[index])) >= min(2, width)

    early = used[:_MAX_ROWS_ABOVE]
    first = next((index for index in early if spans(index) and not words(index)), early[-1])

    def familiar(index: int) -> bool:
        row = rows[index]
        if any(map(is_number, row)) or cells(index) < min(2, width):
            return False
        known = [cell for cell in row if plain(cell) in KNOWN]
        # Nodes are given such names too ("u", "v1", "name"), but then they come up again.
        plain_ends = find_ends(cell for cell in known if len(cell) > 1 and not cell[-1].isdigit())
        if known and not words(index) and not plain_ends:
            others = [other for other in rows if other != row]
            if any(_recurs(cell, [row, *others]) for cell in row if cell):
                return False
        if index > first and any(rows[index - 1]):
            return sum(len(cell) > 1 for cell in known) > 1
        return len(known) > 1 or (len("".join(known)) > 1 and spans(index))

    if named := [index for index in early if familiar(index)]:
        return Shape(max(named, key=lambda at: (at <= first, spans(at), cells(at), -at)), True)
    above = [index for index in early if index < first and words(index)]
    if above := [index for index in above if cells(index) > 1 or width == 1]:
        top = max(above, key=lambda at: (spans(at), words(at), cells(at), at))
        # R writes no name above its column of row names.
        if spans(top) or (extent(rows[top]) == width - 1 and top == first - 1):
            clear = 2 * words(top) >= len(numeric) and cells(top) > 1
            return Shape(top, True, certain=clear or not rows[top][0])
    row = rows[first]
    counting = [[str(start + step) for step in range(width)] for start in (0, 1)]
    if not row[0] and all(other[0] for other in body):
        return _from_blank_corner(first, [other for other in rows[first:] if any(other)])
    if width > 4 and row in counting:
        return Shape(first, True)
    if signs := _signs_of_numbered_header(row, [r for r in rows[first + 1 :] if any(r)], numeric):
        return Shape(first, True, certain=signs > 1)
    if not numeric and not any(_recurs(cell, rows) for cell in row[:2]):
        return Shape(first, True, certain=False)

    def lacks_last_cells(index: int) -> bool:
        in_triangle = width > 3 and 0 < extent(rows[index]) == extent(rows[index + 1]) - 1
        return (cells(index) > 1 or in_triangle) and not words(index)

    while first and lacks_last_cells(first - 1):
        first -= 1
    return Shape(first, False)


def _from_blank_corner(top: int, rows: list[Row]) -> Shape:
    """A blank first cell stands above the rows' names, or on the diagonal of a bare matrix."""
    heads, firsts = rows[0][1:], [row[0] for row in rows[1:]]
    if any(map(is_word, heads + firsts)) or len(firsts) > len(heads):
        return Shape(top, True)
    if len(set(heads)) < len(heads) and len(set(firsts)) < len(firsts):
        return Shape(top, False)
    filled = any(row[at] for at, row in enumerate(rows) if at < len(row))
    return Shape(top, True, certain=filled and all(map(str.isdigit, firsts)))


def _signs_of_numbered_header(row: Row, below: list[Row], numeric: list[int]) -> int:
    """How many things suggest that ``row`` holds the ids of stations or sensors, and no data."""
    ids = [row[column] for column in numeric]
    if len(ids) < 5 or len(set(ids)) < len(ids) or not all(map(str.isdigit, ids)) or not below:
        return 0
    columns = [[other[at] for other in below if at < len(other)] for at in range(extent(row))]
    whole = [cell.lstrip("+-").isdigit() for at in numeric for cell in columns[at] if cell]
    signs = int(2 * sum(whole) < len(whole))
    for at, (name, cells) in enumerate(zip(row, columns, strict=False)):
        if at not in numeric and name[:1].isalpha() and name not in cells:
            dates = all(cell[:1].isdigit() for cell in cells)
            signs += dates or 4 * len(set(cells)) <= len(cells)  # or a few classes
    return signs


def extent(row: Row) -> int:
    """The length of a row without its empty last cells."""
    return next((length for length in range(len(row), 0, -1) if row[length - 1]), 0)


def _mostly_numbers(rows: list[Row], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row)]
    count = sum(map(is_number, cells))
    return count == len(cells) or count > sum(map(is_word, cells))


def _recurs(cell: str, rows: list[Row]) -> bool:
    return sum(row.count(cell) for row in rows) > 1
