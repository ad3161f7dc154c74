"""Colouring a canvas by what is known about its nodes."""

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Ints
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import CATEGORIES, SEQUENTIAL, Scale


def colour_by(canvas: GraphCanvas, values: pd.Series, title: str) -> None:
    """Numbers on a scale. Anything else, and integers with few values, as categories."""
    kind = values.dtype.kind
    if kind == "f" or (kind in "iu" and values.nunique() > len(CATEGORIES)):
        canvas.set_values(values.to_numpy(np.float64, na_value=np.nan), title=title)
    else:
        colour_by_kind(canvas, values, title)


def colour_by_kind(canvas: GraphCanvas, values: pd.Series, title: str) -> None:
    """The commonest kinds get a colour each. The rest stay grey, and show theirs on hovering."""
    kinds, hover = values.value_counts().index, None
    if len(kinds) > len(CATEGORIES):
        kinds, hover = kinds[: len(CATEGORIES)], {title: values.astype(str).to_numpy()}
    elif values.dtype.kind in "iub":
        kinds = kinds.sort_values()
    labels = [str(kind)[:24] for kind in kinds]
    canvas.set_categories(
        kinds.get_indexer(values), labels, title="colour" if hover else title, hover=hover
    )


def colour_by_count(canvas: GraphCanvas, counts: Ints, title: str) -> None:
    low, high = int(counts.min()), int(counts.max())
    if high - low < 8:
        shades = np.linspace(0, len(SEQUENTIAL) - 1, high - low + 1).astype(int)
        labels = [f"{count:,}" for count in range(low, high + 1)]
        labels[-1] += f" {title}"
        canvas.set_categories(counts - low, labels, [SEQUENTIAL[at] for at in shades], title=title)
    else:
        # A few hubs would otherwise leave every other node one colour.
        top = max(float(np.quantile(counts, 0.99)), low + 8)
        canvas.set_values(counts, Scale(low, top, SEQUENTIAL), title)
