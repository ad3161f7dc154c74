"""The Predict page: the run's answer for each row, to sort and download."""

from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.errors import counted
from gcnn_engine.io.write import to_csv
from viz_gcnn.plots.figures import shortened
from viz_gcnn.state.jobs import for_page
from viz_gcnn.views import widgets
from viz_gcnn.views.components import SortableTable
from viz_gcnn.views.training import captions
from viz_gcnn.views.training.page import TrainingPage
from viz_gcnn.views.upload import drop_box, question_cards

_ROWS, _COLUMNS = 50, 60


class PredictPage(TrainingPage):
    def build(self) -> None:
        prediction, p = self.state.prediction, self.state.prediction.param
        code = "ge.training.predict(view.state.saver()(), path)"
        box = drop_box(
            "Predict new rows: drop or click", prediction.take, "drop-new-rows", code, 48
        )
        self._back = widgets.button(
            "Back to the run's own rows",
            lambda: prediction.take(None),
            "Forget the new rows.",
            **widgets.FIELD,
        )
        self._download = widgets.download(
            "Download the table",
            "predictions.csv",
            lambda: to_csv(self._sorted),
            "Every row and column, in this order, as CSV.",
        )
        about = (
            "A table like the training data, with or without the target. It stays on this server."
        )
        self.controls = [widgets.explained(box, about), self._back, self._download]
        self._caption = widgets.Text(css_classes=["prediction-caption"])
        self._notes = widgets.Text(muted=True)
        look = {"sizing_mode": "stretch_both", "margin": (4, 8), "css_classes": ["predictions"]}
        self._table = SortableTable(styles={"min-height": "0"}, **look)  # type: ignore[no-untyped-call]
        self._table.on_msg(lambda event: prediction.sort(self._sorted.columns[event.data]))
        pager = pmui.Pagination(count=1, size="small", margin=(2, 4))
        self._pager = widgets.explained(pager, "Turn to other rows of the table.")
        self._pager.param.watch(lambda _: self._draw_rows(), "value")
        self._range = widgets.Text(muted=True, align="center")
        foot = pn.Row(self._pager, self._range, sizing_mode="stretch_width")
        top = self._caption, question_cards(prediction), self._notes
        self.columns = [widgets.stack(*top, self._table, foot)]
        self._sorted = pd.DataFrame()
        self.view.draw(
            self._draw, p.predicted, p.problem, p.questions, p.new_rows, p.sort_by, p.descending
        )

    def _draw(self) -> None:
        prediction, run = self.state.prediction, self.state.current.run
        table, file = prediction.table(), prediction.new_rows
        self._sorted = pd.DataFrame() if table is None else table
        self._back.visible, self._download.disabled = file is not None, table is None
        if table is None or run is None:
            self._caption.say("<b>{}</b>", prediction.problem)
            self._notes.say("")
        else:
            self._caption.say(
                "{}<b>{} for {}</b>, by run {}.",
                captions.doubt(run.history.latest),
                counted(len(table), "prediction"),
                file.name if file else run.schema.name,
                self.state.archive.number,
            )
            hint = "Click a heading to sort."
            if run.task and not file:
                hint += " The network has seen the truth of the training rows."
            self._notes.say("{}", " ".join([*map(for_page, prediction.predicted.notices), hint]))
        pages = -(-len(self._sorted) // _ROWS)
        self._pager.param.update(count=max(pages, 1), value=0, visible=pages > 1)
        self._draw_rows()

    def _draw_rows(self) -> None:
        prediction, (count, width) = self.state.prediction, self._sorted.shape
        start = _ROWS * (self._pager.value or 0)
        part = self._sorted.iloc[start : start + _ROWS, :_COLUMNS]
        order = {prediction.sort_by: "descending" if prediction.descending else "ascending"}
        columns = [
            (shortened(name, 30), part[name].dtype.kind in "iuf", order.get(name)) for name in part
        ]
        rows = zip(*(_cells(column) for _, column in part.items()), strict=True)
        self._table.content = {"columns": columns, "rows": list(rows)}
        more = f" The download has all {width:,} columns." if width > _COLUMNS else ""
        shown = f"{start + 1:,} to {start + len(part):,} of {count:,}.{more}"
        self._range.say("{}", shown if count else "")


def _cells(column: pd.Series) -> list[str]:
    def text(value: Any) -> str:
        if column.dtype.kind != "f":
            return shortened(value, 60)
        return f"{value:.3f}" if str(column.name).startswith("p_") else f"{value:.7g}"

    return ["" if gap else text(value) for value, gap in zip(column, column.isna(), strict=True)]
