import errno
import hashlib
import json
import os

import numpy as np
import pytest

from evalcore.storage import (
    atomic_path,
    fingerprint_arrays,
    fingerprint_file,
    write_json,
    write_text,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and pipes")


def test_json_is_strict_at_any_depth(tmp_path):
    path = tmp_path / "new folder" / "é.json"
    write_json(path, {"a": [np.array([1.5, np.nan]), {"b": -np.float64("inf")}], "n": np.int8(3)})
    assert json.loads(path.read_bytes()) == {"a": [[1.5, None], {"b": None}], "n": 3}


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "result.json"
    write_text(path, "old")

    def fill_the_disk():
        with atomic_path(path) as scratch:
            scratch.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match=r"No space left.*result\.json"):
        fill_the_disk()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(IsADirectoryError):
        write_text(tmp_path, "text")


@posix_only
def test_a_link_and_its_targets_mode_survive(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_text(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@posix_only
def test_a_pipe_is_written_to_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(pipe, "through")
        assert reader.read() == "through"


def test_array_fingerprints_see_values_and_shapes_but_not_layout():
    grid = np.arange(6.0).reshape(2, 3)
    same = [grid, np.asfortranarray(grid), grid.astype(">f8"), grid.tolist()]
    assert len({fingerprint_arrays([each]) for each in same}) == 1
    different = [[grid], [grid + 1e-15], [grid.reshape(3, 2)], list(grid), [grid, []], [["a"]], [1]]
    assert len({fingerprint_arrays(each) for each in different}) == len(different)


def test_a_file_fingerprint_is_its_sha256(tmp_path):
    write_text(tmp_path / "file", "a\nb")
    assert fingerprint_file(tmp_path / "file") == hashlib.sha256(b"a\nb").hexdigest()
