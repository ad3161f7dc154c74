import tempfile

import numba

from gcnn_engine.base.jit import kernel, vector_kernel


def double(x):
    return 2 * x


def test_kernels_run_where_no_folder_can_be_written(monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # how numba tries each folder
    for compiled in (kernel(double), vector_kernel(double)):
        assert numba.extending.is_jitted(compiled)
        assert compiled.stats.cache_path is None
        assert compiled(21) == 42
