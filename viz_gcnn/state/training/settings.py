"""The settings of the next run, as parameters derived from the engine's `Settings`."""

from dataclasses import replace
from typing import Any

import param

from gcnn_engine.base.settings import Setting, declared
from gcnn_engine.training.protocols import PAPER_PROTOCOL
from gcnn_engine.training.settings import Settings
from viz_gcnn.state.training.part import Part, labelled
from viz_gcnn.state.workspace import MAX_K, Workspace

#: The coarsening method is the workspace's.
SETTINGS = {name: each for name, each in declared(Settings).items() if name != "method"}
_PROTOCOL = "optimizer learning_rate momentum decay weight_decay dropout init batch_size epochs"


class SettingsForm(Part):
    """A parameter for each of `SETTINGS`. They change the next run, never one that has begun."""

    suggested = param.ClassSelector(class_=Settings, constant=True, doc="What suits the data.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        for name, setting in SETTINGS.items():
            if options := setting.options():  # read now, since a registry may have grown
                unset = {"None": None} if setting.default is None else {}
                self.param[name].objects = unset | labelled(options)
        self.param.K.bounds = self.param.K.softbounds = (1, MAX_K)
        self._asked: set[str] = set()
        self.param.watch(self._note_asked, list(SETTINGS), onlychanged=False)

    def values(self) -> dict[str, Any]:
        """The keywords of `Settings`, not yet checked."""
        return {name: getattr(self, name) for name in SETTINGS} | {"method": self.workspace.method}

    def suggest(self, settings: Settings, K: int | None = None) -> None:
        """Take the ``settings`` that suit new data, with ``K`` if one was advised.

        Whatever was set before any data had loaded stays.
        """
        before = self.suggested
        self._publish(suggested=settings)
        if settings != (before or Settings()):
            self.take(replace(settings, K=K or settings.K), *(() if before else self._asked))

    def take(self, settings: Settings, *skipped: str) -> None:
        """Set every parameter from ``settings``, but for the device and the ``skipped`` ones."""
        capped = replace(settings, K=min(settings.K, MAX_K))
        self._copy(capped, *SETTINGS.keys() - {"device", *skipped})

    def use_paper_protocol(self) -> None:
        """Take the optimiser settings of the ChebNet authors' MNIST notebook."""
        self._copy(PAPER_PROTOCOL, *_PROTOCOL.split())

    def _copy(self, settings: Settings, *names: str) -> None:
        self.param.update({name: getattr(settings, name) for name in names})

    def _note_asked(self, *events: Any) -> None:
        self._asked.update(event.name for event in events)

    def default(self, name: str) -> Any:
        return getattr(self.suggested or Settings(), name)


def _parameter(setting: Setting) -> Any:
    """Its bounds are soft, so that the engine refuses a bad number in its own words."""
    about: Any = {"default": setting.default, "label": setting.label, "doc": setting.help}
    if setting.choices:
        return param.Selector(objects=[setting.default], check_on_set=True, **about)
    if setting.type is int:
        low, high = setting.bounds
        fits_javascript = high is not None and high < 2**53
        return param.Integer(softbounds=(low, high if fits_javascript else None), **about)
    if setting.type is float:
        return param.Number(step=setting.step, **about)
    return (param.Boolean if setting.type is bool else param.String)(**about)


for _name, _setting in SETTINGS.items():
    SettingsForm.param.add_parameter(_name, _parameter(_setting))
