"""The back ends. To add one, subclass `Backend` and list it under its torch device type."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

from gcnn_engine.backends.base import Backend
from gcnn_engine.backends.cpu import CpuBackend
from gcnn_engine.backends.cuda import CudaBackend

#: ``device="auto"`` takes the first that is available.
BACKENDS: dict[str, type[Backend]] = {"cuda": CudaBackend, "cpu": CpuBackend}

_instances: dict[tuple[type[Backend], torch.device], Backend] = {}
_chosen: ContextVar[str | None] = ContextVar("backend", default=None)


def backend_for(device: torch.device) -> Backend:
    """The back end of ``device``. One with no entry gets the plain `Backend`."""
    key = kind, _ = BACKENDS.get(_chosen.get() or device.type, Backend), device
    return _instances.get(key) or _instances.setdefault(key, kind(device))


@contextmanager
def use_backend(name: str | None) -> Iterator[None]:
    """Inside the block this thread uses that back end, so "cuda" can be tested on CPU tensors."""
    token = _chosen.set(name)
    try:
        yield
    finally:
        _chosen.reset(token)
