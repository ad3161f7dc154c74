"""The explorer's own state: which tab is in sight, and the step of the tour."""

from enum import StrEnum

import param

from viz_gcnn.state.base import TabState
from viz_gcnn.state.tour import STEPS


class Tab(StrEnum):
    """The tabs, in order. Links and scripts name them by these values, so they must stay."""

    FILTER = "Filter"
    COARSENING = "Coarsening"
    TRAINING = "Training"
    GRAPH = "Graph"
    SPECTRUM = "Spectrum"
    MOTIFS = "Motifs"


#: The public name of each tab's view, which is imported and built when the tab is first opened.
TABS: dict[str, str] = {
    Tab.FILTER: "FilterView",
    Tab.COARSENING: "CoarseningView",
    Tab.TRAINING: "TrainingView",
    Tab.GRAPH: "GraphView",
    Tab.SPECTRUM: "SpectrumView",
    Tab.MOTIFS: "MotifView",
}


class ExplorerState(TabState):
    tab = param.Selector[str](objects=list(Tab), doc="The tab in sight.")
    tour = param.Integer(0, bounds=(0, len(STEPS)), doc="The step of the tour; 0 is none.")
    changed = param.Event(doc="Something that a link holds has changed.")
