"""The explorer's own state: which tab is in sight, and the step of the tour."""

import param

from viz_gcnn.state.base import TabState
from viz_gcnn.state.tour import STEPS

#: Each tab's view, by its public name. A view is imported and built when its tab is first opened.
TABS = {
    "Filter": "FilterView",
    "Coarsening": "CoarseningView",
    "Training": "TrainingView",
    "Graph": "GraphView",
    "Spectrum": "SpectrumView",
    "Motifs": "MotifView",
}


class ExplorerState(TabState):
    tab: param.Selector[str] = param.Selector(objects=list(TABS), doc="The tab in sight.")
    tour = param.Integer(0, bounds=(0, len(STEPS)), doc="The step of the tour; 0 is none.")
    changed = param.Event(doc="Something that a link holds has changed.")
