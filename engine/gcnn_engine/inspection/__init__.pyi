from .inspector import Inspector as Inspector
from .receptive import receptive_field as receptive_field
