"""The page that steps through the graph's Fourier modes."""

from gcnn_engine.base.errors import counted
from gcnn_engine.spectra.fourier import basis_cost
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.spectrum import density_plot, eigenvalue_plot
from viz_gcnn.state.spectrum import Fourier, SpectrumState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.pages import ResultPage


class ModesPage(ResultPage[SpectrumState]):
    key = "modes"

    def __init__(self, view: View, state: SpectrumState) -> None:
        super().__init__(view, state)
        self._canvas = view.canvas("mode")
        self._caption, self._note = widgets.Text(min_height=40), widgets.Text(muted=True, margin=8)
        self._formula = widgets.Formula()
        self._player = widgets.player(
            "modes", "Fourier mode", "From the smoothest mode to the roughest.", interval=700
        )
        self._number = widgets.number(state.param.mode, "Mode")
        self._player.param.watch(lambda event: setattr(state, "mode", event.new), "value")
        self._values, self._density = widgets.Chart(), widgets.Chart()
        self._titles = [widgets.heading("") for _ in range(2)]
        why = (
            "The Laplacian's eigenvectors are to a graph what sines are to a line, and each "
            "eigenvalue is a frequency. A filter multiplies every mode by a gain."
        )
        self.controls = [
            self._number,
            self._player,
            widgets.Text(why, muted=True, margin=8),
            self._note,
        ]
        self.columns = [
            widgets.stack(self._caption, self._formula, view.pane(self._canvas), share=1.7),
            widgets.stack(self._titles[0], self._values, self._titles[1], self._density),
        ]
        self.follow(self._draw, state.param.fourier, state.param.mode)
        self.follow(self._draw_charts, state.param.fourier, state.param.mode, later=True)

    def clear(self, reason: str = "The modes appear once they are found.") -> None:
        self._canvas.set_graph(self.workspace.graph, self.workspace.xy)
        self._canvas.clear()
        self._caption.say("{}", reason)
        self._formula.write("")
        for text in (self._note, *self._titles):
            text.say("")
        self._values.visible = self._density.visible = False

    def _draw(self, fourier: Fourier) -> None:
        modes, n = fourier.modes, fourier.lap.n_nodes
        if isinstance(modes, str):
            self.clear(modes)
            return
        self._canvas.set_graph(fourier.graph, self.workspace.xy)
        index = min(self.state.mode, len(modes.basis.values) - 1)
        count, copies = len(modes.basis.values), int(modes.basis.multiplicities()[index])
        self._player.param.update(end=max(count - 1, 1), value=index)
        values = modes.mode(index)
        self._canvas.set_values(values, Scale.centred(values), f"mode {index}")
        self._caption.say(
            "Mode <b>{}</b> has the eigenvalue <b>λ = {:.4g}</b>, which is also its roughness uᵀLu "
            "({}). It changes sign along <b>{:.1%}</b> of the edges.",
            index,
            round(modes.basis.values[index], 13),
            fourier.lap.label,
            modes.sign_changes(index),
        )
        value = widgets.tex(round(modes.basis.values[index], 13), 4)
        ends = r"u_i - u_j"
        if fourier.lap.kind == "normalized":
            ends = r"d_i^{-1/2} u_i - d_j^{-1/2} u_j"
        rough = rf"\sum_{{i \lt j}} W_{{ij}}\,({ends})^2"
        if fourier.lap.kind == "normalized" and not fourier.lap.graph.neighbour_counts.all():
            rough += r" + \sum_{d_i = 0} u_i^2"
        self._formula.write(rf"L u = {value}\,u, \qquad {rough} = {value}")
        notes = []
        if count < n:
            size = len(modes.nodes)
            part = f" of the largest component ({size:,} nodes)" if size < n else ""
            notes.append(
                f"These are only the {counted(count, 'lowest mode')}{part}. "
                f"All of them would take {basis_cost(n)}."
            )
        if copies > 1:
            notes.append(
                f"{copies:,} modes share this eigenvalue, or all but, and any rotation of them is "
                "as good. So this picture, and any gain set by index, depends on the solver's "
                "basis."
            )
        self._note.say("<b>{}</b>", " ".join(notes))

    def _draw_charts(self, fourier: Fourier) -> None:
        marked, title = 0.0, ""
        if not isinstance(fourier.modes, str):
            values = fourier.modes.basis.values
            index = min(self.state.mode, len(values) - 1)
            self._values.show(eigenvalue_plot(values, index))
            marked = values[index]
            whole = len(values) == fourier.graph.n_nodes
            title = "Eigenvalues" if whole else "The lowest eigenvalues"
        self._density.show(density_plot(fourier.eigenvalues, fourier.lap.lmax, marked))
        self._titles[0].say("<b>{}</b>", title)
        self._titles[1].say(
            "<b>Spectral density</b>{}", "" if fourier.eigenvalues.exact else ", estimated"
        )
