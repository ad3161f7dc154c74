"""The main kernels against the hardware.

All in float32. For products the peer is the best rate that `torch.mm` or oneDNN reaches on 2048²
matrices. For the rest it is the rate of a 268 MB copy on all cores, applied to the bytes that the
kernel must read and write at the least. What fits in the cache can exceed that.
"""

import torch

import gcnn_engine as ge
from benchmarks.harness import Row, best, finished, random_knn
from gcnn_engine import nn
from gcnn_engine.backends.registry import backend_for
from gcnn_engine.backends.tensors import empty, matmul
from gcnn_engine.filters.ops import Operator

#: What each is in the paper's network at batch 100, and (rows, inner, columns).
PRODUCTS = {
    "the first layer's weights": (78_400, 25, 32),
    "the second layer's eigenbasis": (215, 215, 6400),
    "the dense layer": (100, 3776, 512),
}


def rows(device):
    def time_of(function, *arguments):
        return float(best(finished(lambda: function(*arguments), device), 20, budget=0.3))

    def random(*shape):
        return empty(torch.zeros(1, device=device), *shape).uniform_()

    square = random(2048, 2048)
    flops = 2 * 2048**3 / min(time_of(product, square, square) for product in (torch.mm, matmul))
    for name, (m, k, n) in PRODUCTS.items():
        seconds, count = time_of(matmul, random(m, k), random(n, k).T), 2 * m * k * n
        peer = f"the best rate, {flops / 1e9:.0f} GFLOP/s"
        note = f"{count / seconds / 1e9:.0f} GFLOP/s"
        yield Row(f"Matrix product, {name}", seconds, peer, count / flops, note)

    source = random(2**26)
    rate = 2 * source.nbytes / time_of(random(2**26).copy_, source)

    def streaming(work, seconds, n_bytes):
        note = f"{n_bytes / seconds / 1e9:.0f} GB/s"
        return Row(work, seconds, f"a copy, {rate / 1e9:.0f} GB/s", n_bytes / rate, note)

    graphs = {
        "the 28×28 grid": (ge.grid_graph(28), 100),
        "a 300×300 grid": (ge.grid_graph(300), 256),
        "100,000 nodes in random order": (random_knn(100_000), 256),
    }
    for name, (graph, width) in graphs.items():
        operator = Operator(ge.laplacian(graph).scaled)
        out, x = random(2, graph.n_nodes, width)
        backend = backend_for(x.device)
        step, (into, block) = backend.step(*operator.like(x)), map(backend.array, (out, x))
        seconds = time_of(step, into, 2.0, block, into)
        n_bytes = 3 * x.nbytes + 8 * operator.matrix.nnz
        yield streaming(f"Recurrence step, {width} columns, {name}", seconds, n_bytes)

    lap = ge.laplacian(random_knn(1_000_000))
    x = random(lap.n_nodes).cpu().numpy()
    seconds = time_of(ge.Chebyshev([1] * 25).apply, lap, x)
    n_bytes = 24 * (5 * x.nbytes + 8 * lap.scaled.nnz)
    if device == "cpu":
        yield streaming("Filtering one signal, K=25, 1,000,000 nodes", seconds, n_bytes)

    pool = nn.TreePool(ge.coarsen(ge.grid_graph(28), 2))
    x = random(784, 100, 32).transpose(0, 1)
    n_bytes = x.nbytes + 2 * pool(x).nbytes
    yield streaming("Max pooling after the first layer", time_of(pool, x), n_bytes)
