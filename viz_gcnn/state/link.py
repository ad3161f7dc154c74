"""What is on screen as the query of a URL, and back. A link can only name embedded examples.

Each setting has a key: its section's name and its own, as in ``filter-lmax-share``.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.state.base import TabState
from viz_gcnn.state.explorer import TABS, ExplorerState, Tab
from viz_gcnn.state.settings import Local, Settable, in_words
from viz_gcnn.state.spelling import parsed, spelt
from viz_gcnn.state.tour import STEPS
from viz_gcnn.state.workspace import central_node

#: The sections are the tabs and these: the workspace, and the Graph tab's constructions.
SHARED, BUILD = "", "Build"
#: Keys that are shorter than the rule gives. Links in circulation use them, so they must stay.
SHORT_KEYS = {
    "filter-mode": "look",
    "filter-preset": "filter",
    "filter-on-rings": "rings",
    "spectrum-page": "spectrum",
    "spectrum-mode": "mode",
    "spectrum-preset": "spectrum-filter",
    "coarsening-mode": "coarsening",
    **{f"filter-{name}": name for name in ("cut", "gains", "theta", "laplacian", "tight")},
    **{f"filter-{name}": name for name in ("show", "term", "alone")},
    **{f"coarsening-{name}": name for name in ("seed", "level", "decision")},
}
_LONG = {short: key for key, short in SHORT_KEYS.items()}
#: A longer value is left out, since servers and mail programs cut long addresses.
_MAX_LENGTH = 4000


class Links:
    """Describes an ``explorer`` as a query, follows one, and takes the steps of the tour.

    ``open_section`` makes the state of a tab or of `BUILD` if need be, and passes it to `add`.
    """

    def __init__(self, explorer: ExplorerState, open_section: Callable[[str], object]) -> None:
        self._explorer, self._workspace = explorer, explorer.workspace
        self._open_section = open_section
        self._sections: dict[str, Settable] = {}
        #: The graph that a server gives every visitor, which a link therefore does lead to.
        self.served: Graph | None = None
        #: A link that waits for its graph to be opened, and what the last link said it omits.
        self._waiting: Mapping[str, str] = {}
        self._lacking: list[str] = []
        self.add(SHARED, self._workspace)
        explorer.param.watch(self._changed, "tab")
        explorer.param.watch(self._take_step, "tour")
        self._workspace.param.watch(self._changed, "node")
        self._workspace.param.watch(self._graph_changed, "graph", precedence=10)  # after the tabs'

    def add(self, section: str, state: Settable) -> None:
        """Have links hold the settings of ``state``, under the name of its ``section``."""
        if section not in self._sections:
            self._sections[section] = state
            for owner in _owners(state):
                owner.param.watch(self._changed, [*owner.setting_names(), *owner.local])

    def fields(self, section: str) -> Iterator[tuple[str, Settable, str]]:
        """The key, owner and name of each setting of a ``section`` that is open."""
        for owner in _owners(self._sections[section]):
            for name in owner.setting_names():
                key = f"{section.lower()}-{name}".removeprefix("-").replace("_", "-")
                yield SHORT_KEYS.get(key, key), owner, name

    def describe(self) -> dict[str, str]:
        """The query that leads here. It leaves out what the tour's step or the defaults give."""
        workspace, number, tab = self._workspace, self._explorer.tour, self._explorer.tab
        query = {"tour": str(number)} if number else {}
        start = STEPS[number - 1].query if number else {}
        if workspace.example:
            query["example"] = workspace.example
        else:
            query["graph"] = digest(workspace.graph)
        query["node"] = str(workspace.node_name)
        if tab != start.get("tab", Tab.FILTER):
            query["tab"] = str(tab)
        for section in (SHARED, *TABS, BUILD):
            texts = self._texts(section, start)
            query |= {key: text for key, text in texts.items() if len(text) <= _MAX_LENGTH}
        if omitted := [each for each in self.omitted() if each != Local.GRAPH]:
            query["omits"] = ",".join(omitted)
        return query

    def omitted(self) -> list[str]:
        """What is in sight and not in the link: each a `Local`, or the key of a long setting."""
        workspace, tab = self._workspace, self._explorer.tab
        known = workspace.example or workspace.graph is self.served
        found: list[str] = [] if known else [Local.GRAPH]
        building = tab == Tab.GRAPH and getattr(self._sections.get(tab), "section", "") == "build"
        for section in (SHARED, BUILD if building else tab):
            if section in self._sections:
                found += self._sections[section].omitted().values()
                found += [k for k, text in self._texts(section).items() if len(text) > _MAX_LENGTH]
        return list(dict.fromkeys(map(str, found)))

    def follow(self, query: Mapping[str, str]) -> None:
        """Go where ``query`` leads. A notice names its bad parts, which are skipped one by one."""
        self._waiting, self._lacking = {}, []
        self._workspace.jobs.dismiss("link")
        step, bad = query.get("tour", "0"), []
        if step not in map(str, range(len(STEPS) + 1)):
            bad.append("tour")
        elif "tour" in query:
            self._explorer.tour = int(step)
        bad += self._apply(query)
        lacking = [each for each in query.get("omits", "").split(",")[:10] if each]
        if "graph" in query and query["graph"] != digest(self._workspace.graph):
            self._waiting = {key: text for key, text in query.items() if key != "tour"}
            lacking, bad = [Local.GRAPH, *lacking], []  # they may well suit the right graph
        self._lacking = lacking
        self._tell_lacking()
        if bad:
            parts = ", ".join(f"{key[:40]}={query[key][:40]}" for key in bad)
            self._workspace.jobs.fail(InputError(f"Ignored this part of the link: {parts}."))

    def activate(self, tab: str | None) -> None:
        """Let only this ``tab`` compute."""
        for section, state in self._sections.items():
            if section in TABS and isinstance(state, TabState):
                state.active = section == tab

    def _texts(self, section: str, start: Mapping[str, str] = {}) -> dict[str, str]:
        if section not in self._sections:
            return {}
        chosen = {owner: owner.settings() for owner in _owners(self._sections[section])}
        texts = {}
        for key, owner, name in self.fields(section):
            text = spelt(getattr(owner, name))
            if (text != start[key]) if key in start else (name in chosen[owner]):
                texts[key] = text
        return texts

    def _apply(self, query: Mapping[str, str], afresh: bool = False) -> list[str]:
        """Returns the bad keys. ``afresh`` first resets the workspace and the tab of ``query``."""
        explorer, workspace = self._explorer, self._workspace
        bad, tab = [], explorer.tab
        try:
            tab = parsed(query.get("tab", tab), explorer.param.tab)
        except ValueError:
            bad.append("tab")
        named = {key: _section_of(key) for key in query if _section_of(key)}
        self.activate(None)  # so that no tab draws a half-way state
        if not self._open_graph(query):
            bad.append("example")
        for section in dict.fromkeys([tab, *named.values()]):
            self._open_section(section)
        if afresh:
            workspace.node = central_node(workspace.graph)
            for owner in (workspace, *_owners(self._sections[tab])):
                owner.restore_defaults()
        try:
            if "node" in query:
                workspace.node_name = query["node"]
        except ValueError, KeyError:
            bad.append("node")
        for section in list(self._sections):
            for key, owner, name in self.fields(section):
                named.pop(key, None)
                if key in query and not _set(owner, name, query[key]):
                    bad.append(key)
        explorer.tab = tab
        self.activate(tab)
        return [*bad, *named]

    def _open_graph(self, query: Mapping[str, str]) -> bool:
        workspace = self._workspace
        source: Any = query.get("example")
        if source is not None and source not in EXAMPLES:
            return False
        if source is None and query.get("graph") not in (None, digest(workspace.graph)):
            own = (each for each in workspace.graphs if digest(each.graph) == query["graph"])
            source = next(own, None)
        if source is not None:
            workspace.open(source)
            workspace.jobs.wait()
        return True

    def _take_step(self, event: Any) -> None:
        if event.old:
            aids = STEPS[event.old - 1].aids
            for section in self._sections:
                for key, owner, name in self.fields(section):
                    if key in aids:
                        setattr(owner, name, owner.default(name))
        if event.new:
            self._apply(STEPS[event.new - 1].query, afresh=True)
        self._changed()

    def _graph_changed(self, _: object) -> None:
        if self._waiting and self._waiting["graph"] == digest(self._workspace.graph):
            self.follow(self._waiting)
        self._changed()

    def _changed(self, *_: object) -> None:
        if self._lacking and self._lacking != self._still_lacking():
            self._tell_lacking()
        self._explorer.param.trigger("changed")

    def _still_lacking(self) -> list[str]:
        """A reloaded page gets its own run and uploads back, a moment after it has opened."""
        here = self.omitted()
        return [each for each in self._lacking if each == Local.GRAPH or each not in here]

    def _tell_lacking(self) -> None:
        self._lacking = self._still_lacking()
        if not self._lacking:
            self._workspace.jobs.dismiss("link")
            return
        text = f"This link leaves out {in_words(self._lacking)} that it was made with, so this "
        text += "page differs from the one it came from."
        if self._waiting:
            text += " Drop the same graph on the Graph tab, and the link will apply to it."
        self._workspace.jobs.fail(InputError(text), "link")


@per_graph
def digest(graph: Graph) -> str:
    """Eight characters by which a link knows its graph again, and from which none can be made."""
    weights, total = graph.weights, 0
    for part, kind in ((weights.indptr, "<i8"), (weights.indices, "<i8"), (weights.data, "<f4")):
        total = zlib.crc32(np.ascontiguousarray(part, kind).data, total)
    return f"{total:08x}"


def _owners(state: Settable) -> list[Settable]:
    return [state, *state.parts] if isinstance(state, TabState) else [state]


def _section_of(key: str) -> str:
    """`SHARED` for any key that is not a tab's, such as those of Panel and of proxies."""
    first, dash, _ = _LONG.get(key, key).partition("-")
    return next((each for each in (*TABS, BUILD) if dash and each.lower() == first), SHARED)


def _set(owner: Settable, name: str, text: str) -> bool:
    with suppress(ValueError):
        value = parsed(text, owner.param[name])
        if owner.accepts(name, value):
            setattr(owner, name, value)
            return True
    return False
