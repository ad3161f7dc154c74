from .state.workspace import Workspace as Workspace
from .views.coarsening import CoarseningView as CoarseningView
from .views.explorer import Explorer as Explorer
from .views.filter import FilterView as FilterView
from .views.graph import GraphView as GraphView
from .views.motif import MotifView as MotifView
from .views.spectrum import SpectrumView as SpectrumView
from .views.training import TrainingView as TrainingView
