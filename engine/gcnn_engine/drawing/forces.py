"""The spring-electrical model that `layout` minimises.

    energy = Σ_edges w d³/3 − Σ_pairs q_i q_j log d

Edges pull with w d² and all nodes push with q_i q_j / d (Fruchterman and Reingold, 1991). The
charge q grows with the degree, which keeps the dense core of a social network from collapsing.
Positions are complex numbers, so the push on z from a charge q at p is conj(q / (z − p)).
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.jit import vector_kernel
from gcnn_engine.base.progress import report

type Plane = NDArray[np.complex128]

_LEAF = 16
#: The inward pull, which keeps a few trailing nodes from shrinking the rest of the picture.
_GRAVITY = 0.12
_TINY = 1e-12


def relax(
    springs: sparse.csr_array, charges: Floats, z: Plane, starts: Ints, steps: int, stage: str
) -> None:
    """Move ``z`` towards a minimum. Nodes ``starts[c]:starts[c + 1]`` push only on each other."""
    indptr, indices = springs.indptr.astype(np.int32), springs.indices.astype(np.int32, copy=False)
    order, velocity = np.arange(len(z)), np.zeros_like(z)
    for step in range(steps):
        report(stage, step / steps)
        field = push(z, charges, starts, order)
        if len(starts) == 2:
            offset = z - charges @ z / charges.sum()
            field -= offset * (
                _GRAVITY * charges.sum() ** 2 / np.vdot(offset, charges * offset).real
            )
        heat = min(1.0, 2.0 * (steps - step) / steps)
        _steer(indptr, indices, springs.data, charges, field, z, velocity, heat)
        # All at once: with momentum, moving the nodes in turn makes meshes oscillate and fold.
        z += velocity


def push(z: Plane, charges: Floats, starts: Ints, order: Ints) -> Plane:
    """Σ_j q_j (z_i − z_j) / |z_i − z_j|² for every i, to a few per cent, in O(n log n).

    A fast multipole method of the lowest order. ``order`` is scratch space: any permutation within
    the groups, which makes the next call quicker if kept.
    """
    n, groups = len(z), len(starts) - 1
    x, y, q = z.real[order], z.imag[order], charges[order]
    # Untouched rows cost no memory. A row is (first point, end, first child or 0).
    cells = np.empty((2 * n, 3), dtype=np.int64)
    cells[:groups, 0], cells[:groups, 1] = starts[:-1], starts[1:]
    discs = np.empty((2 * n, 4))
    size = _split(x, y, q, order, cells, discs, groups)
    stack = np.empty((groups + 2 * size, 2), dtype=np.int64)
    stack[:groups] = np.arange(groups)[:, None]
    near = np.zeros((2, n))
    far = np.zeros((size, 2), dtype=np.complex128)
    # Two cells interact as wholes when their radii add up to less than this share of their
    # distance. The overall shape is settled on small levels, so those get the exacter sums.
    opening = 0.4 if n < 5_000 else 0.8
    _interact(x, y, q, cells, discs, stack, groups, opening, far, *near)
    field = np.empty_like(z)
    field[order] = near[0] + 1j * near[1]
    return field


@vector_kernel
def _split(
    x: Floats, y: Floats, q: Floats, order: Ints, cells: Ints, discs: Floats, size: int
) -> int:
    """Halve cells across their longer side until small. A disc is (x, y, radius, charge)."""
    cell = 0
    while cell < size:
        first, end = cells[cell, 0], cells[cell, 1]
        total = cx = cy = wide = tall = radius = 0.0
        for i in range(first, end):
            total += q[i]
            cx += q[i] * x[i]
            cy += q[i] * y[i]
        cx, cy = cx / total, cy / total
        for i in range(first, end):
            dx, dy = (x[i] - cx) ** 2, (y[i] - cy) ** 2
            wide += dx
            tall += dy
            radius = dx + dy if dx + dy > radius else radius
        discs[cell, 0], discs[cell, 1], discs[cell, 2], discs[cell, 3] = cx, cy, radius**0.5, total
        cells[cell, 2] = 0
        if end - first > _LEAF:
            along, middle = (x, cx) if wide > tall else (y, cy)
            i, j = first, end - 1
            while i <= j:
                if along[i] < middle:
                    i += 1
                elif along[j] >= middle:
                    j -= 1
                else:
                    x[i], y[i], q[i], x[j], y[j], q[j] = x[j], y[j], q[j], x[i], y[i], q[i]
                    order[i], order[j] = order[j], order[i]
                    i, j = i + 1, j - 1
            if first < i < end:
                cells[cell, 2] = size
                cells[size, 0], cells[size, 1] = first, i
                cells[size + 1, 0], cells[size + 1, 1] = i, end
                size += 2
        cell += 1
    return size


@vector_kernel
def _interact(
    x: Floats,
    y: Floats,
    q: Floats,
    cells: Ints,
    discs: Floats,
    stack: Ints,
    top: int,
    opening: float,
    far: Plane,
    fx: Floats,
    fy: Floats,
) -> None:
    """Add up the pushes. ``far`` holds the value and slope of each cell's distant field."""
    while top:
        top -= 1
        a, b = stack[top, 0], stack[top, 1]
        dx, dy = discs[a, 0] - discs[b, 0], discs[a, 1] - discs[b, 1]
        if (discs[a, 2] + discs[b, 2]) ** 2 < opening**2 * (dx * dx + dy * dy):
            inverse = complex(dx, -dy) * (1 / (dx * dx + dy * dy + _TINY))
            far[a, 0] += discs[b, 3] * inverse
            far[b, 0] -= discs[a, 3] * inverse
            far[a, 1] -= discs[b, 3] * inverse * inverse
            far[b, 1] -= discs[a, 3] * inverse * inverse
        elif cells[a, 2] == 0 and cells[b, 2] == 0:
            for i in range(cells[a, 0], cells[a, 1]):
                sx = sy = 0.0
                for j in range(i + 1 if a == b else cells[b, 0], cells[b, 1]):
                    dx, dy = x[i] - x[j], y[i] - y[j]
                    scale = 1 / (dx * dx + dy * dy + _TINY)
                    sx += q[j] * dx * scale
                    sy += q[j] * dy * scale
                    fx[j] -= q[i] * dx * scale
                    fy[j] -= q[i] * dy * scale
                fx[i] += sx
                fy[i] += sy
        elif a == b:
            for pair in range(3):  # the first child with itself, both, the second with itself
                stack[top, 0], stack[top, 1] = cells[a, 2] + pair // 2, cells[a, 2] + (pair > 0)
                top += 1
        else:
            if cells[a, 2] == 0 or (cells[b, 2] and discs[b, 2] > discs[a, 2]):
                a, b = b, a
            for child in range(2):
                stack[top, 0], stack[top, 1] = cells[a, 2] + child, b
                top += 1
    for a in range(len(far)):
        centre = complex(discs[a, 0], discs[a, 1])
        if cells[a, 2]:
            for b in range(cells[a, 2], cells[a, 2] + 2):
                far[b, 0] += far[a, 0] + far[a, 1] * (complex(discs[b, 0], discs[b, 1]) - centre)
                far[b, 1] += far[a, 1]
        else:
            for i in range(cells[a, 0], cells[a, 1]):
                value = far[a, 0] + far[a, 1] * (complex(x[i], y[i]) - centre)
                fx[i] += value.real
                fy[i] -= value.imag


@vector_kernel
def _steer(
    indptr: Ints,
    indices: Ints,
    springs: Floats,
    charges: Floats,
    field: Plane,
    z: Plane,
    velocity: Plane,
    heat: float,
) -> None:
    """A Newton step with momentum for each node, never longer than its edges are."""
    for i in range(len(z)):
        force, stiffness, total = charges[i] * field[i], _TINY, _TINY
        for entry in range(indptr[i], indptr[i + 1]):
            gap = z[indices[entry]] - z[i]
            tension = springs[entry] * (gap.real**2 + gap.imag**2) ** 0.5
            force += tension * gap
            stiffness += tension
            total += springs[entry]
        step = 0.9 * heat * velocity[i] + force * (0.5 * heat / stiffness)
        length, longest = (step.real**2 + step.imag**2) ** 0.5, 0.5 * heat * stiffness / total
        velocity[i] = step * (longest / length) if length > longest else step
