from .inspector import Inspector as Inspector
