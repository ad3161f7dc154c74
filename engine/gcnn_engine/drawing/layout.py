"""Where to draw each node: its own coordinates if it has any, or else a force layout."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.progress import report
from gcnn_engine.drawing.forces import Plane, relax
from gcnn_engine.drawing.projection import map_view, solid_view
from gcnn_engine.graphs.graph import Graph

_COARSEST = 300
#: Components below this size are laid out together, except for the largest few.
_SMALL, _FEW = 64, 12
_ASPECT = 1.3


def layout(graph: Graph, seed: int = 0) -> Floats:
    """(nodes, 2) coordinates for drawing ``graph``, with the same unit on both axes.

    Given 2-D positions are returned as they are; geographic and 3-D ones are projected. Without
    positions each component gets a multilevel force layout (after Walshaw, 2003, and Hu, 2005),
    started from ``seed``, and the components are packed side by side, largest first.

    >>> from gcnn_engine import as_graph, ring_graph
    >>> radii = np.hypot(*layout(as_graph(ring_graph(40).weights)).T)
    >>> bool(radii.max() < 1.05 * radii.min())
    True
    """
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    if graph.positions is not None:
        if graph.geographic:
            return map_view(graph.positions)
        return graph.positions if graph.positions.shape[1] == 2 else solid_view(graph.positions)

    report("Laying out the graph")
    order, sizes = _by_component(graph)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    springs = graph.weights[order][:, order]
    if springs.nnz:
        # Heavy edges are drawn shorter, but no weight may shrink one to a point or leave it slack.
        typical = np.exp(np.log(springs.data).mean())
        springs.data = np.clip(springs.data, typical / 10, typical * 10) / typical
    charges = springs.sum(axis=1) + 1

    z = np.zeros(graph.n_nodes, dtype=np.complex128)
    linked = int((sizes > 1).sum())
    large = min(max(int((sizes >= _SMALL).sum()), _FEW), linked)
    for component in range(large):
        part = slice(starts[component], starts[component + 1])
        z[part] = _multilevel(springs[part, part], charges[part], rng, graph.n_nodes)
    if large < linked:
        part = slice(starts[large], starts[linked])
        z[part] = _from_circles(springs[part, part], charges[part], sizes[large:linked])

    z = _pack(_standardise(z, springs, starts), starts)
    positions = np.empty((graph.n_nodes, 2))
    positions[order] = np.column_stack([z.real, z.imag])
    return positions


def _by_component(graph: Graph) -> tuple[Ints, Ints]:
    """The nodes grouped by component, largest first, and the components' sizes.

    Within one the order is breadth first, which puts neighbours close together in memory.
    """
    sizes = np.bincount(graph.components)
    ranked = np.argsort(-sizes, kind="stable")
    order = _traversal(graph.weights, np.unique(graph.components, return_index=True)[1], "breadth")
    ranks = np.argsort(ranked)[graph.components[order]]
    return order[np.argsort(ranks, kind="stable")], sizes[ranked]


def _traversal(edges: sparse.csr_array, roots: Ints, how: str) -> Ints:
    """One search through every component: each root is given an arc to the next."""
    if len(roots) > 1:
        edges = edges + sparse.csr_array(
            (np.ones(len(roots) - 1), (roots[:-1], roots[1:])), shape=edges.shape
        )
    search = csgraph.breadth_first_order if how == "breadth" else csgraph.depth_first_order
    return np.asarray(search(edges, roots[0], return_predecessors=False))


def _from_circles(springs: sparse.csr_array, charges: Floats, sizes: Ints) -> Plane:
    """Many small components at once. Depth first round a circle, trees and rings start flat."""
    starts = np.concatenate([[0], np.cumsum(sizes)])
    component = np.repeat(np.arange(len(sizes)), sizes)
    order = _traversal(springs, starts[:-1], "depth")
    order = order[np.argsort(component[order], kind="stable")]
    z = np.empty(len(order), dtype=np.complex128)
    z[order] = sizes[component] * np.exp(2j * np.pi * np.arange(len(z)) / sizes[component])
    relax(springs, charges, z, starts, _steps(len(z), 60), "Laying out small components")
    return z


def _multilevel(
    springs: sparse.csr_array, charges: Floats, rng: np.random.Generator, n_total: int
) -> Plane:
    """Lay out a coarse version of one component first, and refine from there."""
    n = len(charges)
    groups = _merge(springs, charges, rng) if n > _COARSEST else np.zeros(1, dtype=np.int32)
    if groups.max() < 20:  # small already, or so like a star that merging leaves no shape
        z = _pivot_scaling(springs, rng)
    else:
        merged = np.bincount(groups, charges).astype(np.float64)
        z = _multilevel(_contract(springs, groups), merged, rng, n_total)[groups]
        for _ in range(2):
            z = (z + springs @ z / springs.sum(axis=1)) / 2
    # Nodes with the same neighbours coincide so far, and would feel the same force for ever.
    lengths = _lengths(springs, z)
    z = z + 0.1 * (lengths.mean() or 1) * (rng.standard_normal(n) + 1j * rng.standard_normal(n))
    # At a minimum Σ w d³ = Σ q_i q_j, since scaling cannot lower the energy. Start at that scale.
    pulls = springs.data @ _lengths(springs, z) ** 3
    z *= np.cbrt((charges.sum() ** 2 - charges @ charges) / pulls)
    steps = _steps(max(n, int(np.sqrt(n * n_total))), 300)
    relax(springs, charges, z, np.array([0, n]), steps, f"Laying out {n:,} nodes")
    return z


def _steps(n_nodes: int, most: int) -> int:
    """Fine levels start near their minimum and cost the most, so they get the fewest steps."""
    return int(np.clip(10_000 / np.sqrt(n_nodes), 10, most))


def _rows(matrix: sparse.csr_array) -> Ints:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def _lengths(springs: sparse.csr_array, z: Plane) -> Floats:
    gaps = z[springs.indices]
    gaps -= z[_rows(springs)]
    return np.asarray(np.abs(gaps))


def _merge(springs: sparse.csr_array, charges: Floats, rng: np.random.Generator) -> Ints:
    """Join every node to its best neighbour. Unlike a matching, this at least halves any graph."""
    n, rows, columns = len(charges), _rows(springs), springs.indices
    noise = rng.random(n)
    # Both ends of an edge must score it alike, or chains of choices grow without bound.
    scores = springs.data * (1 + (noise[rows] + noise[columns]) % 1 / 4)
    scores /= charges[rows] * charges[columns]
    best = np.flatnonzero(scores == np.maximum.reduceat(scores, springs.indptr[:-1])[rows])
    choices = sparse.csr_array((np.ones(len(best)), (rows[best], columns[best])), shape=(n, n))
    return np.asarray(csgraph.connected_components(choices, directed=False)[1])


def _contract(springs: sparse.csr_array, groups: Ints) -> sparse.csr_array:
    rows, columns = groups[_rows(springs)], groups[springs.indices]
    between = rows != columns
    return sparse.csr_array((springs.data[between], (rows[between], columns[between])))


def _pivot_scaling(springs: sparse.csr_array, rng: np.random.Generator) -> Plane:
    """Classical scaling of the hops to a few far-apart nodes (Brandes and Pich, 2006).

    It gets the overall shape right, which forces alone do not: they leave rings and sheets twisted.
    """
    n = springs.shape[0]
    pivots = rng.permutation(n)[:100] if n <= _COARSEST else rng.integers(n, size=8)
    squares = csgraph.dijkstra(springs, unweighted=True, indices=pivots) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    x, y = np.linalg.eigh(squares @ squares.T)[1][:, :-3:-1].T @ squares
    return np.asarray(x + 1j * y)


def _standardise(z: Plane, springs: sparse.csr_array, starts: Ints) -> Plane:
    """Lay each component on its long side, at a scale that leaves its nodes about 1 apart."""
    first, sizes = starts[:-1], np.diff(starts)
    z = z - np.repeat(np.add.reduceat(z, first) / sizes, sizes)
    radius = np.sqrt(np.add.reduceat(np.abs(z) ** 2, first) / sizes)
    second, fourth = np.add.reduceat(z**2, first), np.add.reduceat(z**4, first)
    # A square has no long side; its fourth moment points at a corner.
    oblong = np.abs(second) > 0.1 * sizes * radius**2
    turn = np.exp(-1j * np.where(oblong, np.angle(second) / 2, np.angle(-fourth) / 4))
    component = np.repeat(np.arange(len(sizes)), sizes)
    total = np.bincount(component[springs.indices], _lengths(springs, z), len(sizes))
    edge = total / np.maximum(np.diff(springs.indptr[starts]), 1)
    # Unit edges suit a mesh, but would compress a small world into a few units; a disc suits that.
    disc = np.sqrt(sizes / 8) / np.where(sizes > 1, radius, 1)
    scale = np.clip(1 / np.where(sizes > 1, edge, 1), disc, 2 * disc)
    return np.asarray(z * np.repeat(turn * scale, sizes))


def _pack(z: Plane, starts: Ints) -> Plane:
    """Stack the components' bounding boxes in columns, widest first."""
    first, sizes = starts[:-1], np.diff(starts)
    if len(sizes) == 1:
        return z
    # Beside a giant component the rest are magnified, or they would be too small to see.
    zoom = max(1.0, np.sqrt(min(0.4 * sizes[0] / sizes[1:].sum(), sizes[0] / 400)))
    z = np.concatenate([z[: sizes[0]] / zoom, z[sizes[0] :]])
    left, right = np.minimum.reduceat(z.real, first), np.maximum.reduceat(z.real, first)
    low, high = np.minimum.reduceat(z.imag, first), np.maximum.reduceat(z.imag, first)
    margin = 1.2 + 0.04 * (right - left)
    widths, heights = right - left + margin, high - low + margin
    limit = max(heights.max(), np.sqrt(widths @ heights / _ASPECT))
    order = np.argsort(-widths.round(3), kind="stable")
    depth = np.concatenate([[0], np.cumsum(heights[order])])
    centres = np.empty(len(sizes), dtype=np.complex128)
    x, done = 0.0, 0
    while done < len(order):
        end = max(done + 1, int(np.searchsorted(depth, depth[done] + limit, "right")) - 1)
        column, width = order[done:end], widths[order[done]]
        y = (depth[done:end] + depth[done + 1 : end + 1]) / 2 - depth[done]
        top = (depth[end] - depth[done] if done == 0 else limit) / 2
        centres[column] = x + width / 2 + 1j * (top - y)
        x, done = x + width, end
    return np.asarray(z + np.repeat(centres - (left + right) / 2 - 0.5j * (low + high), sizes))
