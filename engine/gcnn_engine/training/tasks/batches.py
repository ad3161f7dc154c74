"""A split on the device that trains, from which batches are taken."""

import warnings
from dataclasses import dataclass

from torch import Tensor

from gcnn_engine.base.errors import InputError

#: Node features with a smaller share of non-zeros than this are multiplied as a sparse matrix.
_SPARSE = 0.15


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


def compressed(features: Tensor) -> Tensor:
    """(1, nodes, channels) ``features`` as a sparse (nodes, channels) matrix, if most are 0."""
    if features.count_nonzero() > _SPARSE * features.numel():
        return features
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return features[0].to_sparse_csr()
