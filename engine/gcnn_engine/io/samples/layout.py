"""Tables that are laid out another way: with the nodes as rows, or several numbers in a cell."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.tables.table import Table, distinct

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PACKED = rf"[\[({{]?\s*{_NUMBER}(?:(?:\s*[,;|]\s*|\s+){_NUMBER})*\s*[\])}}]?"
_MOST_POSITIONS = 1_000_000


def transposed(table: Table) -> Table:
    """The table whose columns are these rows. Its first column names them."""
    if len(table.columns) < 2 or (table.is_numeric(0) and table.header is None):
        raise InputError(f"To turn {table.name} round, its first column must name the rows.")
    heads = table.labels(0).to_pylist()
    # Columns that describe the nodes, such as a gene's symbol, are no samples.
    samples = [at for at in range(1, len(table.columns)) if table.is_numeric(at)]
    if not samples:
        raise InputError(f"{table.name} has no columns of numbers.")
    grid = np.array([table.text(at).to_numpy() for at in samples]).T
    cells = [[table.columns[at] for at in samples], *grid]
    header = ["sample", *heads]
    return replace(
        table,
        columns=distinct(header),
        cells=[pa.chunked_array([pa.array(each, pa.string())]) for each in cells],
        rows=np.array(samples) + 1,
        header=header,
        typed=False,
        name=f"{table.name} (turned round)",
        notices=[*table.notices, f"Each row of {table.name} is a node, and each column a sample."],
    )


def packed_numbers(column: pd.Series) -> np.ndarray | sparse.csr_array | None:
    """(rows, numbers) if each cell of a column of text holds several, and otherwise None.

    Lists of whole numbers that differ in length are the positions of the 1s.

    >>> packed_numbers(pd.Series(["[1, 0.5]", "[0, 2]"])).tolist()
    [[1.0, 0.5], [0.0, 2.0]]
    >>> packed_numbers(pd.Series(["0,2,3", "1"])).toarray().tolist()
    [[1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 0.0, 0.0]]
    """
    if column.dtype.kind != "O":
        return None
    texts = column.astype("string").fillna("").str.strip()
    top = texts[texts != ""][:20]
    if not len(top) or not top.str.fullmatch(_PACKED).all() or top.str.count(_NUMBER).max() < 2:
        return None
    cells = texts.str.replace(r"[\[\](){},;|]", " ", regex=True).str.split()
    lengths = cells.str.len().to_numpy(np.int64)
    values = pd.to_numeric(pd.Series(np.concatenate(cells.tolist())), errors="coerce")
    if (bad := values.isna().to_numpy()).any():
        row = np.searchsorted(lengths.cumsum(), bad.argmax(), "right")
        raise InputError(
            f"The column {column.name!r} has several numbers in a cell, but "
            f"{texts.iloc[row][:40]!r} is not such a list."
        )
    numbers = values.to_numpy(np.float64)
    if (lengths == lengths[0]).all():
        return numbers.reshape(len(lengths), -1)
    usual = np.bincount(lengths).argmax()
    ones = pd.DataFrame({"row": np.repeat(np.arange(len(lengths)), lengths), "at": numbers})
    counts = (numbers % 1 == 0) & (numbers >= 0) & (numbers < _MOST_POSITIONS)
    if not counts.all() or ones.duplicated().mean() > 0.1 or (lengths == usual).mean() > 0.9:
        odd = int((lengths != usual).argmax())
        raise InputError(
            f"Most cells of the column {column.name!r} hold {usual:,} numbers, but "
            f"{texts.iloc[odd][:40]!r} holds {lengths[odd]:,}."
        )
    ones = ones.drop_duplicates().astype(np.int64)
    shape = len(lengths), int(numbers.max()) + 1
    return sparse.csr_array((np.ones(len(ones)), (ones["row"], ones["at"])), shape)


def unpacked(table: Table) -> Table:
    """The table with a column for each number of a packed cell, named "x 0", "x 1" and so on."""
    heads, cells, notices = [], [], []
    for at, name in enumerate(table.columns):
        text = None if table.is_numeric(at) else table.text(at).to_pandas().rename(name)
        if text is None or (values := packed_numbers(text)) is None:
            heads.append(table.header[at] if table.header else name)
            cells.append(table.cells[at])
            continue
        values = values.toarray() if isinstance(values, sparse.csr_array) else values
        heads += [f"{name} {place}" for place in range(values.shape[1])]
        cells += [pa.chunked_array([each]) for each in values.T]
        notices.append(f"Each cell of {table.describe(at)} gives {values.shape[1]:,} columns.")
    if not notices:
        return table
    header, notices = table.header and heads, table.notices + notices
    return replace(table, columns=distinct(heads), cells=cells, header=header, notices=notices)
