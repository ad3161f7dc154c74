"""There may be no GPU, so torch's answers about one are stand-ins."""

from types import SimpleNamespace

import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.backends.cuda import CudaBackend
from gcnn_engine.backends.registry import use_backend
from gcnn_engine.training.devices import choose_device, is_out_of_memory


@pytest.mark.parametrize(
    ("capability", "built", "works"),
    [
        ((8, 9), "sm_75 sm_80 sm_86 sm_120", True),
        ((6, 1), "sm_75 sm_80 compute_120", False),
        ((12, 0), "sm_75 sm_90", False),
        ((12, 0), "sm_75 compute_90", True),
        ((8, 0), "sm_86", False),
        ((10, 0), "sm_100a", True),
        ((10, 3), "sm_100a compute_90a", False),
        ((9, 4), "gfx90a gfx942", True),
    ],
)
def test_a_gpu_is_used_only_if_torch_has_code_for_it(monkeypatch, capability, built, works):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
    assert choose_device("auto").type == ("cuda" if works else "cpu")
    if works:
        assert choose_device("cuda:0") == torch.device("cuda:0")
    else:
        with pytest.raises(ge.InputError, match="no code for the GPU"):
            choose_device("cuda")


def test_the_cpu_can_be_chosen_while_it_stands_in_for_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with use_backend("cuda"):
        assert choose_device("auto") == choose_device("cpu") == torch.device("cpu")


@pytest.mark.parametrize("name", ["mps", "cuda:99", "cuda:999", "cuda:-1", "cuda:01", "gpu", ""])
def test_other_devices_are_refused(name):
    with pytest.raises(ge.InputError, match="There is no device"):
        choose_device(name)


def test_a_gpus_budget_follows_its_memory(monkeypatch):
    card = SimpleNamespace(total_memory=80 * 2**30)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    assert CudaBackend(torch.device("cuda")).memory_budget == 72 * 2**30


@pytest.mark.parametrize(
    "text",
    [
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes.",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes.",
        "CUDA error: out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "CUDA error: insufficient resources when calling `cusparseSpMM`",
        "std::bad_alloc",
        "bad allocation",
    ],
)
def test_each_wording_of_out_of_memory(text):
    assert is_out_of_memory(RuntimeError(text))
    assert not is_out_of_memory(ge.InputError(f"No column is named {text!r}."))


def test_other_failures_are_not_out_of_memory():
    assert is_out_of_memory(MemoryError())
    assert not is_out_of_memory(
        RuntimeError("CUDA error: an illegal memory access was encountered")
    )
