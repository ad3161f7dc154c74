"""The session store, through which a reloaded page finds its graphs, its data and its runs."""

import secrets
import threading
from collections.abc import Callable
from typing import Any

#: The parameters of a page's state, and of each of its parts.
type SessionState = list[dict[str, Any]]


class SessionStore:
    """The state of pages, each under a secret token. Any thread may use it.

    Args:
        seconds: How long the state of a closed page is held. A timer drops it: an expiring cache
            would do so only when next used, and leave an idle server holding the networks.
        capacity: How many states of closed pages are held at once. A page has one for its graphs
            and one for its runs.
    """

    def __init__(self, seconds: float = 600, capacity: int = 16) -> None:
        self._seconds, self._capacity = seconds, capacity
        self._open: dict[str, Callable[[], SessionState]] = {}
        self._closed: dict[str, SessionState] = {}
        self._claimed: set[str] = set()
        self._lock = threading.Lock()

    def register(self, read: Callable[[], SessionState]) -> str:
        """A new token for an open page, whose state ``read`` gives at any moment."""
        token = secrets.token_urlsafe(24)
        self._open[token] = read
        return token

    def claim(self, token: str) -> SessionState | None:
        """The state under ``token``. A page counts as open for a while after it is reloaded."""
        with self._lock:
            if read := self._open.get(token):
                self._claimed.add(token)
                return read()
            return self._closed.pop(token, None)

    def close(self, token: str) -> None:
        """Hold the state of the page with this ``token``, unless another has claimed it."""
        with self._lock:
            if (read := self._open.pop(token, None)) and token not in self._claimed:
                self._closed[token] = read()
                for oldest in list(self._closed)[: -self._capacity]:
                    self._closed.pop(oldest, None)
                timer = threading.Timer(self._seconds, self._closed.pop, [token, None])
                timer.daemon = True
                timer.start()
            self._claimed.discard(token)


#: The one that all served pages share.
SESSIONS = SessionStore()
