"""Flags from the engine's declared settings, and the one way that they are parsed and spelt."""

import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from types import GenericAlias
from typing import Annotated, Any, TypedDict, get_args

from cyclopts import App, CycloptsError, Group, Parameter, Token, convert

from gcnn_engine.base.errors import InputError, Remedy
from gcnn_engine.base.settings import declared

#: A lone k would be taken for the K of a filter.
_NAMES = {"k": ["--neighbours"], "K": ["--K", "-K"]}

type Given = dict[str, Any]
type Terms[T] = Annotated[T, Parameter(name=_NAMES["K"], metavar="K")]


def _convert(kind: Any, tokens: Sequence[Token]) -> Any:
    """As cyclopts does, except that it would round 3.5 to a whole number."""
    for token in tokens if int in (kind, *get_args(kind)) else ():
        if not token.value.lstrip("+-").isdecimal():
            raise ValueError(f"{token.value!r} is not a whole number.")
    return convert(kind, tokens)


_USUAL = Parameter(
    converter=_convert,
    allow_repeating=True,
    negative_bool=(),
    negative_iterable=(),
    json_list=False,
)


def app_of(commands: Mapping[str, str]) -> App:
    """An app of these ``commands``, by name and summary. Each is imported when it is named."""
    app = App("viz-gcnn", default_parameter=_USUAL, help_format="plaintext", parse_mode="strict")
    for name, summary in commands.items():
        app.command(f"viz_gcnn.cli.{name}:{name}", name=name, help=summary)
    return app


def parse(app: App, words: str | Sequence[str]) -> Callable[[], Any]:
    """The command of ``app`` that ``words`` name, ready to be called."""
    try:
        command, bound, _ = app.parse_args(words, print_error=False, exit_on_error=False)
    except CycloptsError as problem:
        raise InputError(" ".join(str(problem).split())) from None
    return partial(command, *bound.args, **bound.kwargs)


def flag(kind: Any, help: str, **more: Any) -> Any:
    """The annotation of a flag of this ``kind``. ``more`` goes to cyclopts's `Parameter`."""
    return Annotated[kind, Parameter(help=help, negative_bool="no-", **more)]


def choices(names: Collection[str]) -> str:
    """The end of a flag's help. It only lists the ``names``: the engine checks them."""
    return f" [choices: {' | '.join(names)}]" if names else ""


def flags_of(owner: type, names: Iterable[str] = (), many: bool = False) -> dict[str, Any]:
    """A `flag` for these ``names`` of the dataclass ``owner``, or for all its settings.

    With ``many``, each takes one value or more.
    """
    flags = {}
    for name in names or declared(owner):
        setting = declared(owner)[name]
        several = setting.length and GenericAlias(tuple, (setting.type,) * setting.length)
        flags[name] = flag(
            GenericAlias(list, setting.type) if many else several or setting.type,
            setting.help + choices(setting.options()),
            name=_NAMES.get(name, ()),
            consume_multiple=1 if many else None,
        )
    return flags


def group(title: str, flags: dict[str, Any], help: str = "") -> Any:
    """The annotation of an argument that receives those of the ``flags`` that were given."""
    given = TypedDict("Given", flags, total=False)  # type: ignore[misc]
    return Annotated[given, Parameter("*", group=Group(title, help), show_default=False)]


def spell(remedy: Remedy) -> str:
    """A remedy as it is typed.

    >>> spell(Remedy("", "bad_weights", "drop")), spell(Remedy("", "header", False))
    ('--bad-weights drop', '--no-header')
    """
    _, option, value = remedy
    name = _NAMES.get(option, [f"--{option.replace('_', '-')}"])[0]
    if isinstance(value, bool):
        return name if value else f"--no-{name[2:]}"
    text = repr(value) if value in (".", ",") else shlex.quote(str(value))
    return f"{name}={text}" if text.startswith("-") else f"{name} {text}"
