"""``viz-gcnn predict``: a saved run's answers for a file of new rows."""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.writing import write_whole
from gcnn_engine.io.options import Options
from viz_gcnn.cli.flags import flag, flags_of, group
from viz_gcnn.cli.printing import progress_bar, warn

RowFlags: Any = group(
    "Reading the file",
    {
        "id": flag(str, "The column that names the rows. By default it is found."),
        "ignore": flag(list[str], "A column that is no node. May be repeated."),
    }
    | flags_of(Options, ["header", "separator", "decimal", "sheet", "encoding"]),
    "Most are needed only when a message asks for one.",
)


def predict(
    run: Path,
    data: Path | None = None,
    /,
    *,
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    reading: RowFlags = None,
) -> None:
    """Write each row's id, prediction and class probabilities as CSV.

    Args:
        run: A run's folder, or a zip archive of one.
        data: A table, .npz or .mat of new rows. A run on nodes takes a node table, or nothing if
            it uses no features.
        out: The file to write. By default the table is printed.
    """
    from gcnn_engine import training
    from gcnn_engine.io.write import to_csv

    if out:
        _check_not_an_input(out := out.expanduser(), run, data)
    with progress_bar():
        saved = training.load_run(run)
        found = training.predict(saved, data, **reading or {})
    warn(*found.notices, saved.metrics["warning"])
    text = to_csv(found.table).decode()
    if out:
        write_whole(out, text)
        print(f"Wrote {counted(len(found.table), 'prediction')} to {out}.")
    else:
        sys.stdout.write(text.removeprefix("\ufeff"))


def _check_not_an_input(out: Path, run: Path, data: Path | None) -> None:
    from gcnn_engine.training.runs.folder import PARTS

    for path in filter(None, (data, run, *(run / part for part in PARTS))):
        if out.exists() and (path := path.expanduser()).exists() and out.samefile(path):
            raise InputError(f"Will not write the predictions over {path}. Choose another file.")
