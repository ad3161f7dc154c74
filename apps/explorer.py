"""panel serve apps/explorer.py [--args FILE [NODE_TABLE]]"""

import sys

from viz_gcnn.views.app import explorer_page

explorer_page(*sys.argv[1:3]).servable(title="viz-gcnn")
