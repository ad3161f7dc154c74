"""Flat views of the coordinates that a graph came with."""

import numpy as np

from gcnn_engine.base.arrays import Floats

_SAMPLE = 20_000


def map_view(degrees: Floats) -> Floats:
    """Longitude and latitude, with longitude shrunk so that shapes are true at mid-latitude.

    >>> map_view(np.array([[179.0, 59.0], [-179.0, 61.0]])).round(1).tolist()
    [[89.5, 59.0], [90.5, 61.0]]
    """
    longitude, latitude = degrees[:, 0], degrees[:, 1]
    # A region across the 180th (or, counted from 0 to 360, the prime) meridian stays in one piece.
    for turned in (longitude % 360, (longitude + 180) % 360 - 180):
        if np.ptp(turned) < np.ptp(longitude) / 2:
            longitude = turned
    middle = (latitude.min() + latitude.max()) / 2
    return np.column_stack([longitude * max(np.cos(np.radians(middle)), 0.05), latitude])


def solid_view(points: Floats) -> Floats:
    """3-D points seen from the side that shows most of them.

    Models are usually saved upright, so the view is along a coordinate axis unless another is
    clearly better. A sphere is unwrapped, and a lattice is tilted so that its rows do not coincide.
    """
    radii = np.linalg.norm(points, axis=1)
    if len(points) > 50 and np.ptp(radii) < 1e-4 * radii.max() and np.ptp(points, axis=0).all():
        # Lambert's equal-area map, centred on the top of the sphere.
        reach = np.sqrt(np.maximum(2 - 2 * points[:, 2] / radii, 0))
        angle = np.arctan2(points[:, 1], points[:, 0])
        return np.column_stack([reach * np.cos(angle), reach * np.sin(angle)])
    centred = points - points.mean(axis=0)
    unit = centred / (np.abs(centred).max() or 1)
    spread = unit.T @ unit
    # Ties drop the last axis.
    depth = 2 - int(np.argmin(np.diag(spread)[::-1].round(9)))
    kept = [axis for axis in range(3) if axis != depth]
    variances, axes = np.linalg.eigh(spread)
    better = 1.001 if variances[0] < 1e-4 * variances[1] else 2  # a sheet is always seen face on
    if variances[1] * variances[2] > better * np.linalg.det(spread[np.ix_(kept, kept)]) + 1e-9:
        flat, behind = centred @ axes[:, :0:-1], centred @ axes[:, 0]
    else:
        flat, behind = points[:, kept], centred[:, depth]
    if _distinct(flat) < 0.75 * _distinct(points):
        return np.asarray(flat + behind[:, None] * [0.37, 0.23])
    return np.asarray(flat)


def _distinct(points: Floats) -> int:
    sample = points[:_SAMPLE]
    return len(np.unique((sample / (np.ptp(sample) or 1)).round(9), axis=0))
