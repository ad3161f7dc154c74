"""What the state of every tab has in common."""

from collections.abc import Callable
from typing import Any, ClassVar

import param

from viz_gcnn.state.settings import Settable
from viz_gcnn.state.workspace import Workspace


class TabState(Settable):
    """Settings as parameters, and results that follow them while the tab is in sight."""

    active = param.Boolean(True, doc="Whether the tab is in sight. If not, its results wait.")
    #: The name of the parameter that says which page is in sight, if there are several.
    page_choice: ClassVar[str] = "page"
    #: The objects that a composed state is made of.
    parts: tuple[Settable, ...] = ()

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(**settings)  # type: ignore[no-untyped-call]
        self.workspace = workspace
        self._stale: dict[Callable[[], None], None] = {}
        self.param.watch(self._catch_up, "active")

    def owners(self) -> list[Settable]:
        """The objects whose parameters are the view's attributes. The first with a name has it."""
        return [self, *self.parts, self.workspace]

    def owner(self, name: str) -> Settable | None:
        """The one of `owners` that has the parameter ``name``."""
        return next((owner for owner in self.owners() if name in owner.param), None)

    def settings(self) -> dict[str, Any]:
        """The choices that differ from the defaults, those of its `parts` too."""
        parts = {name: value for part in self.parts for name, value in part.settings().items()}
        return parts | super().settings()

    def follow(self, update: Callable[[], None], *parameters: param.Parameter[Any]) -> None:
        """Call ``update`` now, and whenever one of ``parameters`` has changed."""

        def changed(*_: object) -> None:
            self._stale[update] = None
            self._catch_up()

        watch_all(changed, *parameters)
        changed()

    def is_current(self, result: Any) -> bool:
        """Whether ``result`` exists and may be shown: it was made from the present graph."""
        return result is not None and result.graph is self.workspace.graph

    def compute(self, result: str, label: str, work: Callable[[], object]) -> None:
        """Run ``work`` as a job, and put what it returns in the parameter named ``result``."""
        key = f"{self.name} {result}"
        self.workspace.jobs.run(key, label, work, lambda value: setattr(self, result, value))

    def _catch_up(self, *_: object) -> None:
        while self.active and self._stale:
            update = next(iter(self._stale))
            del self._stale[update]
            update()


def watch_all(callback: Callable[..., None], *parameters: param.Parameter[Any]) -> None:
    """Watch parameters of any owners. Those of one owner that change together give one call."""
    by_owner: dict[Any, list[str]] = {}
    for parameter in parameters:
        by_owner.setdefault(parameter.owner, []).append(str(parameter.name))
    for owner, names in by_owner.items():
        owner.param.watch(callback, names)
