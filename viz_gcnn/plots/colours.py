"""One colour language for every tab. It reads on light and dark, and with colour blindness."""

from dataclasses import dataclass

import numpy as np
from bokeh.palettes import Viridis256, interp_palette

from gcnn_engine.base.arrays import Floats

# After Okabe and Ito's palette.
BLUE = "#2b8cce"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
YELLOW = "#d9c521"
GREY = "#8a9099"
CATEGORIES = (
    *(BLUE, ORANGE, GREEN, PURPLE, VERMILION, SKY, YELLOW),
    *("#8c6d31", "#7b61c9", "#44aa99", "#a8324e", "#a3d977"),
)
#: The ring round the selected node.
SELECTED = "#c026d3"

DIVERGING = interp_palette(("#14569e", "#3f97d6", "#d5d5d6", "#ee8a3c", "#b5330a"), 255)
SEQUENTIAL = Viridis256[24:]


@dataclass(frozen=True)
class Scale:
    """How values become colours. Share one between canvases to make them comparable."""

    low: float
    high: float
    palette: tuple[str, ...]

    @classmethod
    def centred(cls, *signals: Floats) -> Scale:
        """Blue below zero, red above, and pale at zero."""
        peak = max(map(abs, _extremes(signals))) or 1.0
        return cls(-peak, peak, DIVERGING)

    @classmethod
    def spanning(cls, *signals: Floats) -> Scale:
        """From the lowest value to the highest; centred if they differ in sign."""
        low, high = _extremes(signals)
        if low < -0.2 * high and high > -0.2 * low:
            return cls.centred(*signals)
        # Rounding noise on a constant signal must not look like structure.
        margin = (abs(high) or 1.0) * 0.01 if np.isclose(low, high, rtol=1e-9, atol=0) else 0.0
        return cls(low - margin, high + margin, SEQUENTIAL)


def _extremes(signals: tuple[Floats, ...]) -> tuple[float, float]:
    finite = np.concatenate([np.empty(0), *(values[np.isfinite(values)] for values in signals)])
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
