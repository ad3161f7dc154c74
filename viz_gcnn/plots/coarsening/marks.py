"""How the three kinds of node look, wherever they are drawn. Each is indexed by its kind."""

from viz_gcnn.plots.colours import BLUE, GREEN, ORANGE, PURPLE

KINDS = ("regular", "singleton", "fake")
COLOURS = (BLUE, ORANGE, PURPLE)
MARKERS = ("circle", "square", "diamond")
SYMBOLS = ("●", "■", "◆")
#: The node being visited, its candidates, and whatever wins.
ACTIVE = GREEN
#: Text drawn on a plot, which must read on light and on dark.
INK = "#7d848d"
