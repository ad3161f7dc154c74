"""Residual and skip connections, normalisation and global pooling, on (…, nodes, channels)."""

import torch
from torch import Tensor
from torch.nn import functional


class Branch(torch.nn.Sequential):
    """Layers with a way round them: the last joins the input to what the others made of it."""

    def forward(self, input: Tensor) -> Tensor:
        *body, join = self
        y = x = input.to_dense()
        for layer in body:
            y = layer(y)
        joined: Tensor = join(x, y)
        return joined


class Add(torch.nn.Module):
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return x + y


class Concat(torch.nn.Module):
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        """The channels of ``x``, then those of ``y``, laid out node-major."""
        return torch.cat([x.transpose(0, -2), y.transpose(0, -2)], -1).transpose(0, -2)


class GlobalMeanPool(torch.nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(-2)


class LayerNorm(torch.nn.LayerNorm):
    def forward(self, input: Tensor) -> Tensor:
        """Standardise each node's channels. Node-major input stays so."""
        return super().forward(input.to_dense().transpose(0, -2)).transpose(0, -2)


class BatchNorm(torch.nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        """Standardise each channel over samples and nodes; a lone row, by the running values."""
        x = input.to_dense().transpose(0, -2)
        state = self.running_mean, self.running_var, self.weight, self.bias
        learns = self.training and x.numel() > x.shape[-1]
        y = functional.batch_norm(x.flatten(0, -2), *state, learns, self.momentum or 0, self.eps)
        return y.view(x.shape).transpose(0, -2)
