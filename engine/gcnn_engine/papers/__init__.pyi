from .experiments import EXPERIMENTS as EXPERIMENTS
from .experiments import reproduce as reproduce
from .named import NAMED as NAMED
from .named import presets as presets
