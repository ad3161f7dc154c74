"""Peak memory, as Linux or CUDA counts it. Elsewhere it is None."""

import ctypes
import re
import sys
from pathlib import Path

LINUX = sys.platform == "linux"


def watch():
    """Start watching. The result gives the most bytes since held beyond those held now."""
    torch = sys.modules.get("torch")
    on_gpu = torch and torch.cuda.is_initialized()
    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
    on_host = _watch_host()
    return lambda: (on_gpu and torch.cuda.max_memory_allocated() - held) or on_host()


def _watch_host():
    try:
        ctypes.CDLL("libc.so.6").malloc_trim(0)  # or freed memory would be reused unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark; see proc(5)
    except OSError:
        return lambda: None
    before = high_water("self")
    return lambda: max(high_water("self") - before, 0)


def high_water(process):
    """The most bytes that a process has had resident."""
    status = Path(f"/proc/{process}/status")
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) if LINUX else None
