"""The captions of a run."""

from markupsafe import Markup

from gcnn_engine.base.errors import counted
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import Evaluation
from gcnn_engine.training.tasks.schema import Schema
from gcnn_engine.training.tasks.task import DIGITS
from viz_gcnn.plots.colours import GREY, VERMILION
from viz_gcnn.state.training.run import Run
from viz_gcnn.views.tables import mark

_STAGE = Markup(
    f'<span style="display:inline-block;margin:2px 0;padding:1px 7px;border:1px solid {GREY}88;'
    'border-radius:5px" title="{}"><b>{}</b> {}</span>'
)
_ALERT = Markup(f'<b style="color:{VERMILION}">{{}}</b> {{}}')


def key(colour: str, words: object = "", dashed: bool = False) -> Markup:
    """A legend entry: a line of this ``colour``, ``dashed`` or not, and then ``words``."""
    return mark("╍" if dashed else "━", colour, words)


def title(settings: Settings, schema: Schema) -> str:
    """The data in ``schema`` and the network in ``settings``, in a few words."""
    family = FAMILIES[settings.family]
    terms = f", K={settings.K}" if family.k_counts else ""
    return f"{schema.name[:32]}: {settings.architecture[:40]}, {family.label}{terms}"


def score(found: Evaluation | None, schema: Schema) -> str:
    """The score that was ``found``, as the metric of ``schema`` writes it."""
    if found is None:
        return "–"
    return f"{found.score:.3f}" if schema.kind == "regress" else f"{found.score:.1%}"


def noun(schema: Schema) -> str:
    """What ``schema`` counts."""
    return "digit" if schema.name == DIGITS else schema.noun


def progress(run: Run) -> Markup:
    """Where ``run`` stands, with its scores and any warning."""
    history, schema, status = run.history, run.schema, run.status
    now = history.latest
    form = (
        "an R² of <b>{}</b> on the {} {}s"
        if schema.kind == "regress"
        else "<b>{}</b> of the {} {}s right"
    )
    held = Markup(form).format(score(history.validation, schema), "held-out", noun(schema))
    if status == "ready":
        watch = "the classes pull apart" if schema.kind == "nodes" else "its filters form"
        return Markup(
            "<b>Ready.</b> Before training, the network gets {}. Press Start and watch {}."
        ).format(held, watch)
    if status == "failed":
        return _ALERT.format("Failed.", now.message)
    word = "Training" if status == "running" else status.title()
    if now.test:
        tested = Markup(form).format(score(now.test, schema), "test", noun(schema))
        held = Markup("{}, and {} in validation").format(tested, score(history.validation, schema))
    caption = Markup("<b>{}</b> at epoch {:.1f} of {:,} (step {:,}, {:.0f} s): {}. {}").format(
        word, now.epoch, run.settings.epochs, now.step, now.seconds, held, now.message
    )
    return caption + Markup("<br>") + _ALERT.format("⚠", now.warning) if now.warning else caption


def layers(run: Run) -> Markup:
    """The layers of ``run`` as a row of boxes, each with the shape of its output."""
    total = counted(sum(weight.numel() for weight in run.model.parameters()), "parameter")
    footprint, schema = getattr(run.model, "footprint", None), run.schema
    if footprint is None:
        return Markup("Your own model &ensp;{}").format(total)
    first = "features" if schema.kind == "nodes" else noun(schema)
    boxes = [_STAGE.format("nodes × channels", first, f"{run.graph.n_nodes:,}×{schema.channels:,}")]
    for stage in footprint.stages:
        name = str(stage.layer).removeprefix("G" if run.model.blueprint.family.on_pixels else "")
        flat = stage.layer.kind == "FC" and schema.kind != "nodes"
        shape = "" if flat else f"{stage.nodes:,}×{stage.channels:,}"
        if stage is footprint.stages[-1]:
            unit = ("value", "values") if schema.kind == "regress" else ("class", "classes")
            name = counted(stage.channels, *unit)
        boxes.append(_STAGE.format(counted(stage.parameters, "parameter"), name, shape))
    return Markup("{} &ensp;{}").format(Markup(" → ").join(boxes), total)
