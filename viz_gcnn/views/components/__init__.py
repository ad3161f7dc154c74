"""The tabs' own browser components, which must all be defined before any page connects.

Panel sends a later definition with the component's first instance only. Every other open page
would lack it, and a page that starts with that instance would stay blank.
"""

from viz_gcnn.views.components.arrows import ArrowKeys
from viz_gcnn.views.components.connection import ConnectionNotice
from viz_gcnn.views.components.motif_picker import MotifPicker
from viz_gcnn.views.components.redraw import RedrawOnResize
from viz_gcnn.views.components.sortable import SortableTable
from viz_gcnn.views.components.stored_token import StoredToken

__all__ = [
    "ArrowKeys",
    "ConnectionNotice",
    "MotifPicker",
    "RedrawOnResize",
    "SortableTable",
    "StoredToken",
]
