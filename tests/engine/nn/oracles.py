"""Slow, obvious versions of the layers."""

import numpy as np
import torch


def randn(*shape, device="cpu", dtype=torch.float64, seed=0):
    values = torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))
    return values.to(device).requires_grad_()


def scrambled(layer, device, dtype=torch.float64):
    """The layer with every parameter random, the bias included."""
    for seed, parameter in enumerate(layer.to(device, dtype).parameters(), start=10):
        parameter.data = randn(*parameter.shape, device=device, dtype=dtype, seed=seed).detach()
    return layer


def dense_chebconv(lap, x, weight, bias=0):
    """By eigendecomposition, with T_k(cos t) = cos kt."""
    values, vectors = np.linalg.eigh(lap.matrix.toarray())
    angles = np.arccos(np.clip(2 * values / lap.lmax - 1, -1, 1))
    terms = x.new_tensor(np.cos(np.outer(angles, np.arange(len(weight)))))
    return dense_spectral(x.new_tensor(vectors), x, torch.tensordot(terms, weight, 1), bias)


def dense_spectral(modes, x, gains, bias=0):
    return modes @ torch.einsum("bmi,mio->bmo", modes.T @ x, gains) + bias


def padded_pool(tree, x, level, size, reduce):
    """The paper's 1-D pooling of the padded tree, with the fake nodes masked."""
    slots = torch.tensor(tree.slots(level), device=x.device)
    real, padded = (slots >= 0)[:, None], x[:, slots]
    if reduce == "max":
        line = padded.masked_fill(~real, -torch.inf).mT
        pooled = torch.nn.functional.max_pool1d(line, size).mT
    else:
        counts = real.view(-1, size, 1).sum(1).clamp(min=1)
        pooled = (padded * real).unflatten(1, (-1, size)).sum(2) / counts
    return pooled[:, tree.slot_of(level + size.bit_length() - 1)]


def pyg_edges(graph, like):
    entries = graph.weights.tocoo()
    index = torch.tensor(np.stack([entries.row, entries.col]), device=like.device).long()
    return index, like.new_tensor(entries.data)


def assert_same_with_gradients(ours, theirs, inputs, tolerance=1e-9):
    """The outputs agree, and so do their gradients for a random upstream one."""
    upstream = randn(*ours.shape, device=ours.device, dtype=ours.dtype, seed=99).detach()
    results = [(y, *torch.autograd.grad(y, inputs, upstream)) for y in (ours, theirs)]
    for found, expected in zip(*results, strict=True):
        scale = max(1, float(expected.detach().abs().max()))
        torch.testing.assert_close(found, expected, rtol=0, atol=tolerance * scale)
