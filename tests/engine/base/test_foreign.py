"""Whatever takes an array gives the same for a tensor from the middle of someone's training."""

import numpy as np
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn, training
from gcnn_engine.coarsening.pooling import pool
from gcnn_engine.inspection import Inspector

# Multiples of 1/64 up to 2, which bfloat16 holds exactly.
X = np.random.default_rng(0).integers(1, 128, (24, 6)).astype(np.float32) / 64
RING = ge.ring_graph(6)
LAP = ge.laplacian(RING)
LINE = np.arange(24)


def inputs(task):
    return np.concatenate([part.ravel() for part in task.splits["train"]])


def predicted(x):
    trainer = training.Trainer(
        training.signal_task(X, X[:, 0], RING), training.Settings("", epochs=1, device="cpu")
    )
    return training.SavedRun.of(trainer, trainer.fit()).predict(x)


def inspected(x):
    model = nn.build("", RING, n_classes=1)
    return Inspector(model, RING, x, x[:, 0], units=(x[0, 0], x[0, 1])).answers().score


CALLS = {
    "knn_graph": lambda x: ge.knn_graph(x, 3).weights.toarray(),
    "a list of rows": lambda x: ge.knn_graph(list(x), 3).weights.toarray(),
    "radius_graph": lambda x: ge.radius_graph(x, 2).weights.toarray(),
    "feature_graph": lambda x: ge.feature_graph(x, 2).weights.toarray(),
    "image_graph": lambda x: ge.image_graph(x).attributes,
    "sample_image": lambda x: ge.sample_image(X, "subsample", 9).signals(x[None]),
    "as_graph": lambda x: ge.as_graph(x[:6]).weights.toarray(),
    "from_edges": lambda x: ge.from_edges(LINE, LINE + 1, x[:, 0], n_nodes=25).degrees,
    "positions": lambda x: ge.as_graph(RING, positions=x[:6, :2]).positions,
    "attributes": lambda x: ge.as_graph(RING, attributes={"heat": x[0]}).attributes,
    "Chebyshev": lambda x: ge.Chebyshev(x[0]).response(LAP, x[1]),
    "Polynomial": lambda x: ge.Polynomial(x[0]).response(LAP, x[1]),
    "Spline": lambda x: ge.Spline(x[0]).response(LAP, x[1]),
    "Lanczos": lambda x: ge.Lanczos(lambda _: x[0]).response(LAP, x[1]),
    "pool": lambda x: pool(ge.coarsen(RING, 1), x[0]).values[1],
    "signal_task": lambda x: inputs(training.signal_task(x, x[:, 0], RING)),
    "on a grid": lambda x: inputs(
        training.signal_task(x.reshape(24, 2, 3), x[:, 0], ge.grid_graph(2, 3))
    ),
    "SignalRegression": lambda x: inputs(training.SignalRegression(RING, *[(x, x[:, 0])] * 2)),
    "NodeClassification": lambda x: inputs(
        training.NodeClassification(RING, x[:6], x[0], [0, 1], [2, 3])
    ),
    "predict": predicted,
    "Inspector": inspected,
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", CALLS)
def test_a_tensor_that_requires_a_gradient(name, dtype, device):
    tensor = torch.tensor(X, dtype=dtype, device=device, requires_grad=True)
    np.testing.assert_array_equal(CALLS[name](tensor), CALLS[name](X))
