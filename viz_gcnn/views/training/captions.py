"""The captions of a run."""

from markupsafe import Markup

from gcnn_engine.base.errors import counted
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.training.effects import described
from gcnn_engine.training.scoring.assessment import Assessment
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Evaluation, Snapshot
from gcnn_engine.training.tasks.metrics import ACCURACY
from gcnn_engine.training.tasks.schema import Level, Metric, Objective, Origin, Schema
from viz_gcnn.plots.colours import GREY, VERMILION
from viz_gcnn.plots.figures import shortened
from viz_gcnn.plots.training.curves import Line
from viz_gcnn.state.training.run import PageRun
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import mark, table

_STAGE = Markup(
    f'<span style="display:inline-block;margin:2px 0;padding:1px 7px;border:1px solid {GREY}88;'
    'border-radius:5px" title="{}"><b>{}</b> {}</span>'
)
_ALERT = Markup(f'<b style="color:{VERMILION}">{{}}</b> {{}}')


def key(colour: str, words: object = "", dashed: bool = False) -> Markup:
    """A legend entry: a line of this ``colour``, ``dashed`` or not, and then ``words``."""
    return mark("╍" if dashed else "━", colour, words)


def legend(lines: list[Line]) -> Markup:
    """The entries for these ``lines`` of the figures named loss and score."""
    figures = ("loss" if line.scores is None else "loss score" for line in lines)
    entries = (key(line.colour, line.label, line.dashed) for line in lines)
    return Markup(" &ensp;").join(map(key_of, figures, entries, strict=True))


def title(settings: Settings, schema: Schema) -> str:
    """The data in ``schema`` and the network in ``settings``, in a few words."""
    return f"{schema.name[:32]}: {shortened(described(settings, schema), 70)}"


def score(found: Evaluation | None, schema: Schema) -> str:
    """The score that was ``found``, as the metric of ``schema`` writes it."""
    return schema.metric.format(found.score) if found else "–"


def noun(schema: Schema) -> str:
    """What ``schema`` counts."""
    return "digit" if schema.origin is Origin.DIGITS else schema.level.noun


def progress(run: PageRun) -> Markup:
    """Where ``run`` stands, with its scores and any warning."""
    history, schema, status = run.history, run.schema, run.status
    now = history.latest
    held = _scored(history.validation, schema, "held-out")
    if status == "ready":
        watch = "its answers improve" if schema.level is Level.NODE else "its filters form"
        watch = "the classes pull apart" if run.classifies_nodes else watch
        return Markup(
            "<b>Ready.</b> Before training, the network gets {}. Press Start and watch {}."
        ).format(held, watch)
    if status == "failed":
        return _ALERT.format("Failed.", now.message)
    word = "Training" if status == "running" else status.title()
    if now.test:
        tested = _scored(now.test, schema, "test")
        if (final := now.assessment) and final.folds:
            tested = _over_folds(final, schema.metric)
        held = Markup("{}, and {} in validation").format(tested, score(history.validation, schema))
    caption = Markup("<b>{}</b> at epoch {:.1f} of {:,} (step {:,}, {:.0f} s): {}. {}").format(
        word, now.epoch, run.settings.epochs, now.step, now.seconds, held, now.message
    )
    return doubt(now) + caption


def doubt(now: Snapshot) -> Markup:
    """A line of warning, if there is reason at this moment to distrust the network."""
    warning = f"{now.assessment.warning if now.assessment else ''} {now.warning}".strip()
    return _ALERT.format("⚠", warning) + Markup("<br>") if warning else Markup()


def scores(now: Snapshot) -> Markup:
    """The final scores at this moment, if it has any, with their intervals and baselines."""
    if (final := now.assessment) is None:
        return Markup()
    rows, verdict = final.rows(), final.verdict if final.beats_baselines else ""
    return Markup('{}<small style="opacity:0.75">{} {}</small>').format(
        table(list(rows[0]), [list(row.values()) for row in rows], left=1), verdict, final.basis
    )


def data(run: PageRun, open_graph: Graph) -> Markup:
    """What ``run`` learns from, and whether that lies on the ``open_graph``."""
    summary, preset = run.schema.summary, run.inputs and run.inputs.data.request.preset
    if run.task is None:
        return Markup(
            "{} Its data is not loaded: to follow samples or carry on, load it on the Data page."
        ).format(summary)
    if run.schema.origin is not Origin.DIGITS:
        text = f"{summary} The graph is {repr(run.graph)[1:-1]}."
        if preset and preset.published:
            text += f" Published for {preset.label}: {preset.published}%."
        return Markup.escape(text)
    if run.graph is open_graph:
        return Markup(
            "Each of the 8,000 training digits is a signal on the open graph, {}: one pixel a node."
        ).format(open_graph.title)
    return Markup(
        "The digits are signals on 784 pixels, so <b>this network uses the {}</b>, not the open "
        "graph, {}. Open any graph of 784 nodes to train graph filters on it."
    ).format(run.graph.title, open_graph.title)


def layers(run: PageRun) -> Markup:
    """The layers of ``run`` as a row of boxes, each with the shape of its output."""
    total = counted(sum(weight.numel() for weight in run.model.parameters()), "parameter")
    footprint, schema = getattr(run.model, "footprint", None), run.schema
    if footprint is None:
        return Markup("Your own model &ensp;{}").format(total)
    first = "features" if schema.level is Level.NODE else noun(schema)
    boxes = [_STAGE.format("nodes × channels", first, f"{run.graph.n_nodes:,}×{schema.channels:,}")]
    for stage in footprint.stages:
        name = str(stage.layer).removeprefix("G" if run.model.blueprint.family.on_pixels else "")
        flat = stage.layer.kind == "FC" and not schema.level.per_node
        shape = "" if flat else f"{stage.nodes:,}×{stage.channels:,}"
        if stage is footprint.stages[-1]:
            unit = ("class", "classes") if schema.objective is Objective.CLASSES else ("output",)
            name = counted(stage.channels, *unit)
        boxes.append(_STAGE.format(counted(stage.parameters, "parameter"), name, shape))
    return Markup("{} &ensp;{}").format(Markup(" → ").join(boxes), total)


def _over_folds(final: Assessment, metric: Metric) -> Markup:
    found, key = final.report(), f"{final.split}_{metric.key}"
    mean, spread = (
        "–" if found[k] is None else metric.format(found[k]) for k in (key, f"{key}_std")
    )
    return Markup("test {} <b>{}</b> as the mean of {} folds (s.d. {})").format(
        metric.label, mean, len(final.folds), spread
    )


def _scored(found: Evaluation | None, schema: Schema, split: str) -> Markup:
    form = "<b>{1}</b> of the {2} right" if schema.metric == ACCURACY else "{} <b>{}</b> on the {}"
    samples = f"{split} {noun(schema)}s"
    return Markup(form).format(schema.metric.label, score(found, schema), samples)
