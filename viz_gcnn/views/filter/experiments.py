"""Two ways to break a filter: an lmax that is too low, and plain powers at a high K."""

from typing import Any

import numpy as np
from markupsafe import Markup

from viz_gcnn.plots.experiments import contrast_plot, escape_plot
from viz_gcnn.state.filter.comparisons import Breakage, FilterState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View


class ExperimentsPage:
    def __init__(self, view: View, state: FilterState) -> None:
        self.state = state
        self._escape, self._growth, self._condition, self._error = (
            widgets.Chart() for _ in range(4)
        )
        self._lmax_caption, self._powers_caption = (widgets.Text(height=80) for _ in range(2))
        self.controls = [widgets.slider(state.param.lmax_share, "λmax used, over the true one")]
        self.advanced = list[Any]()
        self.columns = [
            widgets.stack(
                widgets.heading("Set λmax too low"), self._lmax_caption, self._escape, self._growth
            ),
            widgets.stack(
                widgets.heading("Raise K with plain powers"),
                self._powers_caption,
                self._condition,
                self._error,
            ),
        ]
        view.draw(self._draw, state.param.breakage)

    def _draw(self) -> None:
        found: Breakage | None = self.state.breakage
        if found is None:
            return
        k, table = self.state.workspace.K - 1, found.conditioning
        self._escape.show(escape_plot(k, found.true_lmax, found.used_lmax))
        sizes = {"the true λmax": found.safe, "the λmax used": found.growth}
        terms = np.arange(len(found.safe), dtype=float)
        self._growth.show(
            contrast_plot("growth", terms, sizes, xlabel="term k", ylabel="‖Tₖx‖ / ‖x‖")
        )
        self._lmax_caption.say(
            "T<sub>k</sub> stays between −1 and 1 only up to the λmax used, <b>{:.3g}</b>; the "
            "spectrum goes up to <b>{:.3g}</b>. {} On white noise, term {} is <b>{:.3g}</b> times "
            "the size of the input.",
            found.used_lmax,
            found.true_lmax,
            "Whatever lies in the red part grows exponentially with k."
            if found.used_lmax < found.true_lmax
            else "All of it is covered, so nothing can grow.",
            k,
            found.growth[k],
        )
        for chart, name, label, good, bad in (
            (
                self._condition,
                "condition",
                "condition number",
                table.chebyshev_condition,
                table.powers_condition,
            ),
            (
                self._error,
                "rounding",
                "error in float32",
                table.chebyshev_error,
                table.powers_error,
            ),
        ):
            curves = {"Chebyshev": good, "plain powers": bad}
            chart.show(contrast_plot(name, table.K, curves, xlabel="K", ylabel=label))
        self._powers_caption.say(
            "Both bases give the same filters, but high powers of λ look alike, so their "
            "coefficients must be huge and cancel. At K = {}, rounding them to float32 moves the "
            "gain by <b>{}</b>; for Chebyshev's, by <b>{}</b>.",
            k + 1,
            _rough(table.powers_error[k]),
            _rough(table.chebyshev_error[k]),
        )


def _rough(number: float) -> str:
    """One digit, written as the axes write it.

    >>> print(_rough(0.31), _rough(2.2e-5))
    0.3 2×10<sup>−5</sup>
    """
    digit, _, power = f"{number:.1g}".partition("e")
    if not power:
        return digit
    return Markup("{}×10<sup>{}</sup>").format(digit, str(int(power)).replace("-", "−"))
