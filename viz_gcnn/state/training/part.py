"""What the parts of the Training tab's state have in common."""

from collections.abc import Mapping
from typing import Any

import param

from viz_gcnn.state.settings import Settable
from viz_gcnn.state.workspace import Workspace


class Part(Settable):
    """Choices are parameters and results are constant ones, so the two are all that a reloaded
    page needs. A part knows no other part, and runs its jobs in ``workspace`` under its name."""

    name: Any

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.workspace = workspace

    def choices(self) -> list[param.Parameter[Any]]:
        """The parameters that the user sets."""
        return [self.param[name] for name in self.param if not self.param[name].constant]

    def state_dict(self) -> dict[str, Any]:
        """The value of every parameter."""
        return {name: value for name, value in self.param.values().items() if name != "name"}

    def load_state_dict(self, values: dict[str, Any]) -> None:
        """Take the ``values`` that `state_dict` gave on another page."""
        self.workspace.jobs.cancel(self.name)
        self._publish(**values)

    def _publish(self, **results: object) -> None:
        with param.edit_constant(self):
            self.param.update({k: v for k, v in results.items() if v is not getattr(self, k)})


def choice(label: str, doc: str, options: Mapping[Any, str]) -> Any:
    """A parameter with this ``label`` and ``doc``. ``options`` maps its values to their labels."""
    return param.Selector(objects=labelled(options), label=label, doc=doc)


def labelled(options: Mapping[Any, str]) -> dict[str, Any]:
    """``options``, which maps values to labels, the way round that a selector takes it."""
    return {label: value for value, label in options.items()}
