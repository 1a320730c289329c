"""A damaged or unwritable kernel cache costs a recompile and nothing else."""

import importlib.util
import os
import sys

import numba
import pytest

SOURCE = """
from pavebench._jit import kernel

@kernel
def scaled(value):
    return value * {factor}
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Loads a kernel afresh, as a new process would; gives its result and its cache hits."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    path = tmp_path / "example.py"
    path.write_text(SOURCE.format(factor=2))

    def run():
        spec = importlib.util.spec_from_file_location("example", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "example", module)
        spec.loader.exec_module(module)
        return module.scaled(21), module.scaled.stats.cache_hits.total()

    return run


def flip_one_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[:-9]),
        ("*.nbc", lambda data: b""),
        ("*.nbc", flip_one_bit),
    ],
)
def test_a_damaged_cache_is_mended(start, tmp_path, pattern, damage):
    assert start() == (42, 0)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [start(), start()] == [(42, 0), (42, 1)]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on the size of files")
def test_a_failed_write_neither_stops_the_run_nor_revives_older_code(start, tmp_path):
    import resource

    assert start() == (42, 0)
    (tmp_path / "example.py").write_text(SOURCE.format(factor=10))
    (index,) = tmp_path.rglob("*.nbi")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (index.stat().st_size + 64, limits[1]))
    try:
        limited = start()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [limited, start(), start()] == [(210, 0), (210, 0), (210, 1)]
