"""The features of nodes: from attributes, scaled, and sparse where most are 0."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.foreign import check_indices, detached
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.samples.layout import packed_numbers
from gcnn_engine.io.samples.matching import as_samples, listed
from gcnn_engine.training.tasks.schema import Scaling

#: Features with a smaller share of non-zeros than this are multiplied as a sparse matrix.
SPARSE = 0.15
#: Sparse features with more cells than this are never made dense.
MOST_DENSE = 2**24
#: So many columns that are mostly 0 are a bag of words, or the like.
WIDE = 50


@dataclass(frozen=True, eq=False)
class SparseSample:
    """Stands for a (1, nodes, channels) array. Its one sample is the float32 ``matrix``."""

    matrix: sparse.csr_array

    def __len__(self) -> int:
        return 1

    def __getitem__(self, sample: int) -> sparse.csr_array:
        return (self.matrix,)[sample]

    @property
    def shape(self) -> tuple[int, ...]:
        return 1, *self.matrix.shape

    @property
    def nbytes(self) -> int:
        return sum(piece.nbytes for piece in self.pieces(dense=False))

    def pieces(self, dense: bool) -> Iterator[np.ndarray]:
        """Arrays that together hold it all: a few ``dense`` rows at a time, or else as stored."""
        matrix = self.matrix
        if dense:
            step = 1 + 2**22 // matrix.shape[1]
            yield from (matrix[at : at + step].toarray() for at in range(0, matrix.shape[0], step))
        else:
            yield from (matrix.indptr, matrix.indices, matrix.data)


def as_features(graph: Graph, features: Any, scaling: Scaling | None = None) -> Any:
    """(nodes, channels) ``features`` as one float32 sample: an array, or a `SparseSample`.

    None gives each node a channel of its own.
    """
    features = sparse.eye_array(graph.n_nodes) if features is None else detached(features)
    if sparse.issparse(features):
        check_indices(features)
        if features.ndim != 2 or features.shape[0] != graph.n_nodes:
            raise InputError(f"The features must have a row for each of {graph.n_nodes:,} nodes.")
        if features.shape[0] * features.shape[1] > MOST_DENSE and not (
            scaling and scaling.offset.any()
        ):
            matrix = sparse.csr_array(features / scaling.scale if scaling else features)
            matrix = matrix.astype(np.float32)
            matrix.sum_duplicates()
            if not np.isfinite(matrix.data).all():
                raise InputError("Found NaN or infinite values in the features. Fill them in.")
            return SparseSample(matrix)
        features = features.toarray()
    values = np.asarray(features)
    if scaling:
        values = scaling.apply(values.reshape(len(values), -1))
    return as_samples(graph, values[None])


def feature_scaling(values: Any, rows: Ints) -> Scaling:
    """The scaling of (nodes, channels) ``values``, fitted on some ``rows``.

    Many columns that are mostly 0 are not centred, so they stay sparse. A row then sums to 1 on
    average, like the bags of words for which the GCN's settings were chosen.
    """
    known = values[rows]
    if not sparse.issparse(known) and (known.shape[1] < WIDE or (known != 0).mean() > SPARSE):
        return Scaling.of_signals(known)
    known = abs(sparse.csr_array(known))
    largest = known.max(axis=0).toarray().ravel()
    largest = np.where(largest > 0, largest, largest.max() or 1)
    mean_sum = (known @ (1 / largest)).mean()
    return Scaling(np.zeros(len(largest)), largest * (mean_sum or 1))


def columns_of(table: pd.DataFrame, name: str) -> list[str]:
    """The features that ``name`` stands for: a column, the numbers packed in its cells, or the
    columns "name 0", "name 1" and so on that an array gave."""
    if name in table:
        packed = packed_numbers(table[name])
        return [name] if packed is None else [f"{name} {at}" for at in range(packed.shape[1])]
    return [each for each in table if re.fullmatch(rf"{re.escape(name)} \d+", each)]


def attribute_matrix(table: pd.DataFrame, names: Sequence[str]) -> Any:
    """These features from a table with a row a node. They are sparse if packed as positions."""
    table, blocks = table.rename(columns=str), []
    stems = pd.Series([None if name in table else name.rpartition(" ")[0] for name in names])
    for _, run in stems.groupby((stems.fillna("") != stems.fillna("").shift()).cumsum()):
        wanted, stem = [names[at] for at in run.index], run.iloc[0]
        if pd.isna(stem):
            blocks.append(_plain_columns(table, wanted))
            continue
        packed = packed_numbers(table[stem]) if stem in table else None
        places = [int(name.rpartition(" ")[2]) for name in wanted if packed is not None]
        if isinstance(packed, sparse.csr_array):  # a position that no cell lists is 0
            packed.resize((len(table), max(packed.shape[1], max(places) + 1)))
        if packed is None or max(places) >= packed.shape[1]:
            raise InputError(f"The nodes have no attribute {listed(wanted[::-1][:1])}.")
        blocks.append(packed[:, places])
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _plain_columns(table: pd.DataFrame, names: list[str]) -> Floats:
    chosen = table[names]
    if not all(kind.kind in "biuf" for kind in chosen.dtypes):
        chosen = chosen.apply(pd.to_numeric, errors="coerce")
    values = chosen.to_numpy(np.float64, na_value=np.nan)
    if (bad := ~np.isfinite(values)).any():
        raise InputError(
            f"The attribute {listed(np.array(names)[bad.any(axis=0)])} has no number for "
            f"{listed(table.index[bad.any(axis=1)])}. Fill in the gaps, or leave it out."
        )
    return np.asarray(values)
