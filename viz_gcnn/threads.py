"""How torch's threads wait, in a process that is ours: the server's or a command's."""

import os


def share_the_cores() -> None:
    """Let idle threads sleep soon. It must be called before torch is imported.

    By default they spin for milliseconds on cores that the browser needs, and then wait for those
    of them that were pushed off, which makes training several times slower.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
