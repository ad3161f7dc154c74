"""Two ways to break a filter: an lmax that is too low, and plain powers at a high K."""

import numpy as np
from markupsafe import Markup

from viz_gcnn.plots.experiments import contrast_plot, escape_plot
from viz_gcnn.state.filter.comparisons import FilterState, Instability
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.pages import ResultPage


class ExperimentsPage(ResultPage[FilterState]):
    key = "experiments"

    def __init__(self, view: View, state: FilterState) -> None:
        super().__init__(view, state)
        self._charts = [widgets.Chart() for _ in range(4)]
        self._lmax_caption, self._powers_caption = (widgets.Text(min_height=80) for _ in range(2))
        self.controls = [widgets.slider(state.param.lmax_share, "λmax used, over the true one")]
        self.columns = [
            widgets.stack(widgets.heading(title), caption, *charts)
            for title, caption, charts in (
                ("Set λmax too low", self._lmax_caption, self._charts[:2]),
                ("Raise K with plain powers", self._powers_caption, self._charts[2:]),
            )
        ]
        self.follow(self._draw, state.param.instability)

    def clear(self) -> None:
        for caption in (self._lmax_caption, self._powers_caption):
            caption.say("The result appears once it has been computed.")
        for chart in self._charts:
            chart.visible = False

    def _draw(self, found: Instability) -> None:
        escape, growth, condition, rounding = self._charts
        k, table = self.state.workspace.K - 1, found.conditioning
        escape.show(escape_plot(k, found.true_lmax, found.used_lmax))
        sizes = {"the true λmax": found.safe, "the λmax used": found.growth}
        terms = np.arange(len(found.safe), dtype=float)
        growth.show(contrast_plot("growth", terms, sizes, "term k", "‖Tₖx‖ / ‖x‖"))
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
        curves = {"Chebyshev": table.chebyshev_condition, "plain powers": table.powers_condition}
        condition.show(contrast_plot("condition", table.K, curves, "K", "condition number"))
        curves = {"Chebyshev": table.chebyshev_error, "plain powers": table.powers_error}
        rounding.show(contrast_plot("rounding", table.K, curves, "K", "error in float32"))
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
