"""A split on the device that trains, from which batches are taken."""

import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.limits import check_memory
from gcnn_engine.training.tasks.features import SPARSE, SparseSample


@dataclass
class Batches:
    """(samples, nodes, channels) ``inputs`` and their ``targets``. Either may be a view, such as
    the windows that `Tensor.unfold` gives: only the samples of a batch are ever copied."""

    inputs: Tensor
    targets: Tensor

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: Tensor | slice) -> tuple[Tensor, Tensor]:
        if isinstance(rows, slice):
            return self.inputs[rows], self.targets[rows]
        return self.inputs.index_select(0, rows), self.targets.index_select(0, rows)

    def scored(self, outputs: Tensor) -> Tensor:
        """The part of a model's ``outputs`` that has targets."""
        return outputs


@dataclass
class NodeBatches(Batches):
    """One sample, whose ``targets`` are those of the positions ``nodes``."""

    nodes: Tensor

    def __len__(self) -> int:
        return 1

    def __getitem__(self, rows: Tensor | slice) -> tuple[Tensor, Tensor]:
        return self.inputs, self.targets

    def scored(self, outputs: Tensor) -> Tensor:
        if outputs.shape[:-1] != (1, self.inputs.shape[-2]):
            raise InputError(f"The model must answer for each node, not give {(*outputs.shape,)}.")
        return outputs[0].index_select(0, self.nodes)


def node_inputs(features: Any, sparse: bool) -> Tensor:
    """One sample of ``features`` as a (1, nodes, channels) tensor. If most are 0 and the model
    takes ``sparse`` input, it is a sparse (nodes, channels) matrix instead."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        if not isinstance(features, SparseSample):
            dense = torch.as_tensor(features)
            few = sparse and dense.count_nonzero() <= SPARSE * dense.numel()
            return dense[0].to_sparse_csr() if few else dense
        matrix = features[0]
        if sparse:
            starts, columns, values = map(
                torch.as_tensor, (matrix.indptr, matrix.indices, matrix.data)
            )
            return torch.sparse_csr_tensor(
                starts.long(), columns.long(), values, matrix.shape, check_invariants=True
            )
    remedy = "A model of your own takes them dense, so give the nodes fewer."
    check_memory(4 * matrix.shape[0] * matrix.shape[1], "These node features", remedy)
    return torch.from_numpy(matrix.toarray()[None])
