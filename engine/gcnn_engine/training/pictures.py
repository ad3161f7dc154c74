"""What a snapshot shows of a network: its first filters, or where it puts each node."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gcnn_engine.base.arrays import Floats
from gcnn_engine.nn.base import GraphConv
from gcnn_engine.nn.network import Network
from gcnn_engine.training.snapshot import FilterGains, Snapshot

#: The most filters that a snapshot carries.
MAX_FILTERS = 64


@torch.no_grad()
def with_filters(snapshot: Snapshot, model: torch.nn.Module, probe: int | None) -> Snapshot:
    """Add the first convolution's responses and, given a ``probe`` node, its kernels there."""
    first = next((layer for layer in model.modules() if isinstance(layer, GraphConv)), None)
    if first is not None and (found := first.responses()):
        snapshot = replace(snapshot, responses=FilterGains(found[0].cpu().numpy(), _rows(found[1])))
    if first is not None and probe is not None:
        snapshot = replace(snapshot, kernels=_rows(first.kernels(probe)))
    return snapshot


@torch.no_grad()
def embedding(model: torch.nn.Module, inputs: Tensor, before: Floats | None) -> Floats | None:
    """Each node's last hidden values: as they are if there are two, and else in their main plane.

    That plane's axes are arbitrary, so it is turned to lie nearest to the embedding ``before``.
    """
    if not isinstance(model, Network) or not model.blueprint.layers:
        return None
    inputs = inputs[0] if inputs.ndim == 3 else inputs
    hidden = model.eval().layers[:-1](inputs).cpu().numpy()
    if hidden.shape[1] <= 2:
        return np.pad(hidden, ((0, 0), (0, 2 - hidden.shape[1])))
    centred = hidden - hidden.mean(axis=0, dtype=np.float64)
    plane: Floats = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    if before is not None:
        left, _, right = np.linalg.svd(plane.T @ before)
        plane = plane @ (left @ right)
    return plane


def _rows(filters: Tensor) -> Floats:
    """From (points, in, out) to a copy with one row for each of the first filters."""
    return np.array(filters.detach().flatten(1).T[:MAX_FILTERS].cpu().numpy())
