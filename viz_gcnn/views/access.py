"""Who may visit a served page: this computer alone, unless the server is told another host."""

import argparse
import logging
import sys
from collections.abc import Sequence
from contextvars import Context
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from bokeh.settings import settings

REFUSAL = (
    "This server answers only its own computer, at localhost. To share it, start it with "
    "--allow-websocket-origin HOST:PORT, where HOST is the name that visitors use."
)
#: A proxy on this computer sends these on behalf of a visitor from elsewhere.
_RELAYED = {"forwarded", "x-forwarded-for", "x-real-ip"}


def restrict(origins: Sequence[str]) -> bool:
    """Have the server refuse other computers from now on, unless one of ``origins`` names one.

    Panel then checks each request for the page, its autoload script and its websocket.

    Args:
        origins: The values of ``--allow-websocket-origin``. As in Bokeh, the variable
            ``BOKEH_ALLOW_WS_ORIGIN`` takes their place.

    Returns:
        Whether the request that is being handled, which came before that check, may be answered.
    """
    if not all(map(_names_this_computer, settings.allowed_ws_origin() or origins)):
        return True
    if pn.config.authorize_callback is None:
        # In the present context, Panel would keep the setting for this one session.
        Context().run(setattr, pn.config, "authorize_callback", _admit)
    return _admit()


def origins_on_command_line() -> list[str]:
    """The origins given to ``panel serve``, which tells its scripts nothing of them."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--allow-websocket-origin", action="append", default=[], dest="origins")
    parser.add_argument("--args", nargs=argparse.REMAINDER)
    return list(parser.parse_known_args(sys.orig_argv)[0].origins)


def is_local(request: Any) -> bool:
    """Whether ``request`` came straight from this computer, and asked for it by a local name.

    The name matters because another site can point its own name at 127.0.0.1 (DNS rebinding).
    """
    # With --use-xheaders a header sets remote_ip, so ask the socket where the server has one.
    connection = getattr(request, "connection", None)
    peer = connection.context.address if connection else (request.remote_ip,)
    relayed = _RELAYED & {name.lower() for name in request.headers}
    direct = bool(peer) and _is_loopback(peer[0]) and not relayed
    return direct and _names_this_computer(request.host)


def _admit(user: object = None) -> bool:
    session = pn.state.curdoc and pn.state.curdoc.session_context
    if not session or session.request is None or is_local(session.request):
        return True
    logging.getLogger(__name__).warning("Refused a visitor. %s", REFUSAL)
    return False


def _names_this_computer(host: str) -> bool:
    name = urlsplit(f"//{host}").hostname or ""
    return name in ("localhost", "0.0.0.0") or _is_loopback(name)


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
