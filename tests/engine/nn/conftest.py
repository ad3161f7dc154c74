from contextlib import nullcontext

import pytest

from gcnn_engine.filters.torch_step import device_path


@pytest.fixture(params=[nullcontext, device_path], ids=["kernels", "device-path"])
def both_paths(request):
    """Run the test twice: on the CPU kernels, and on the code that CUDA tensors take."""
    with request.param():
        yield
