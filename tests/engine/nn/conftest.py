import pytest

from gcnn_engine.backends.registry import use_backend


@pytest.fixture(params=[None, "cuda"], ids=["own", "cuda"])
def both_paths(request):
    """Run the test twice: on the device's own back end, and on CUDA's."""
    with use_backend(request.param):
        yield
