"""NVIDIA's GPUs, and AMD's through ROCm. The work itself is torch's, so it runs on the CPU too."""

import re
from functools import cached_property

import torch

from gcnn_engine.backends.base import Backend


class CudaBackend(Backend):
    def why_unavailable(self) -> str | None:
        if self.device.type != "cuda":  # under `use_backend`
            return None
        if not torch.cuda.is_available() or (self.device.index or 0) >= torch.cuda.device_count():
            return f"There is no device '{self.device}' here."
        major, minor = torch.cuda.get_device_capability(self.device)
        built = re.findall(r"(sm|compute)_(\d+)(\d)(a?)", " ".join(torch.cuda.get_arch_list()))
        for kind, their_major, their_minor, exact in built:
            code = int(their_major), int(their_minor)
            # Machine code (sm) runs within its generation, and PTX (compute) on any later one.
            later = code < (major, minor) and (kind == "compute" or code[0] == major)
            if code == (major, minor) or (later and not exact):
                return None
        if not built:  # ROCm names its targets in another way
            return None
        return (
            f"This build of torch has no code for the GPU, of compute capability {major}.{minor}; "
            "https://pytorch.org/get-started lists the other builds."
        )

    @cached_property
    def memory_budget(self) -> int:
        """Nine tenths of the card: the driver and the libraries' workspaces need the rest."""
        if self.device.type != "cuda":
            return super().memory_budget
        return int(0.9 * torch.cuda.get_device_properties(self.device).total_memory)
