"""Small tables and marks in HTML. Whatever is not already `Markup` is escaped."""

import math
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from viz_gcnn.plots.coarsening.marks import ACTIVE, COLOURS, KINDS, SYMBOLS
from viz_gcnn.plots.colours import Scale

# A narrow window gets a smaller table.
_TABLE = (
    "width:100%;border-collapse:collapse;font-size:clamp(11px,1.15vw,12.5px);"
    "font-variant-numeric:tabular-nums"
)
_CELL = "padding:1px min(3px,0.22vw);{}"
_WORDS, _NUMBERS = "text-align:left", "text-align:right;white-space:nowrap"
_LIT = f"background:{ACTIVE}30"
_FAINT = "opacity:0.5"


def table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    lit: int | None = None,
    faint: Sequence[bool] = (),
    left: int = 0,
) -> Markup:
    """The row ``lit`` stands out, ``faint`` ones recede, and ``left`` columns hold words."""
    head = Markup(
        f'<th style="{_CELL};font-weight:400;opacity:0.75;vertical-align:bottom">{{}}</th>'
    )
    cell = Markup(f'<td style="{_CELL}">{{}}</td>')

    def each(template: Markup, values: Sequence[object]) -> Markup:
        sides = (_WORDS if column < left else _NUMBERS for column in range(len(values)))
        return Markup().join(map(template.format, sides, values, strict=False))

    lines = [Markup('<tr style="border-bottom:1px solid #8886">{}</tr>').format(each(head, header))]
    for place, row in enumerate(rows):
        look = _LIT if place == lit else _FAINT if place < len(faint) and faint[place] else ""
        lines.append(Markup('<tr style="{}">{}</tr>').format(look, each(cell, row)))
    return Markup('<table style="{}">{}</table>').format(_TABLE, Markup().join(lines))


def mark(symbol: str, colour: str, words: object = "") -> Markup:
    return Markup('<span style="color:{}">{}</span>&nbsp;{}').format(colour, symbol, words)


def kind_mark(kind: int) -> Markup:
    return mark(SYMBOLS[kind], COLOURS[kind], KINDS[kind])


def figure(value: float, form: str = ".3g") -> str:
    """A number for a table, or a dash where there is none."""
    return "–" if math.isnan(value) else format(value, form).replace("-", "−")


def colour_key(scale: Scale) -> Markup:
    """A colour bar, for pictures that share one scale."""
    return Markup(
        '<div style="min-width:160px;height:9px;margin-top:6px;'
        'background:linear-gradient(to right,{})"></div>'
        '<div style="display:flex;justify-content:space-between;font-size:12.5px">'
        "<span>{}</span>signal<span>{}</span></div>"
    ).format(",".join(scale.palette[::12]), figure(scale.low), figure(scale.high))
