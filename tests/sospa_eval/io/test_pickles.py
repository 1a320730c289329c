import collections
import os
import pickle
import pickletools

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval.io.pickles import read_pickle


def saved(tmp_path, data):
    path = tmp_path / "data.pkl"
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_containers_and_numpy_data_load_as_saved(protocol, tmp_path):
    grid = np.arange(24.0).reshape(2, 3, 4)
    ragged = np.empty(2, object)
    ragged[:] = [grid[0], [1, 2]]
    arrays = [grid.astype(kind) for kind in ("f2", "f4", ">f8", "i2", "u1", "?")]
    content = collections.OrderedDict(
        arrays=[*arrays, grid.T, grid[:, ::2], grid.transpose(1, 0, 2), np.empty((0, 2))],
        scalars=(np.int64(3), np.float32(0.5), np.str_("é")),
        lists=collections.defaultdict(list, {np.int32(0): [{1, 2}]}),
    )
    loaded = read_pickle(saved(tmp_path, pickle.dumps([content, ragged], protocol)))
    np.testing.assert_equal(loaded[0], content)
    np.testing.assert_equal(loaded[1].tolist(), ragged.tolist())


@pytest.mark.parametrize("module", [b"numpy.core", b"numpy._core"])
def test_pickles_of_numpy_one_and_two(module, tmp_path):
    data = pickle.dumps([np.eye(2), np.float64(1)], 2)
    data = data.replace(b"numpy._core", b"numpy.core").replace(b"numpy.core", module)
    np.testing.assert_equal(read_pickle(saved(tmp_path, data)), [np.eye(2), 1])


@pytest.mark.parametrize("inside_array", [False, True])
def test_other_classes_are_refused_unrun(inside_array, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    content = np.array([MakesFolder()]) if inside_array else {"a": MakesFolder()}
    with pytest.raises(se.InputError, match=r"data\.pkl: the pickle needs \w+\.mkdir"):
        read_pickle(saved(tmp_path, pickle.dumps(content)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("function", [np.load, np.frombuffer, eval, getattr])
def test_numpy_and_builtins_are_not_allowed_wholesale(function, tmp_path):
    with pytest.raises(se.InputError, match=function.__name__):
        read_pickle(saved(tmp_path, pickle.dumps(function)))


@pytest.mark.parametrize(
    "data",
    [
        b"\x80\x04]r\xff\xff\xff\x7f.",
        b"(lp2000000000\n.",
        b"\x80\x04\x8e\xff\xff\xff\xff\xff\x00\x00\x00.",
    ],
    ids=["memo index", "text memo index", "length"],
)
def test_sizes_beyond_the_file_are_refused_before_allocation(data, tmp_path):
    with pytest.raises(se.InputError, match="damaged at byte"):
        read_pickle(saved(tmp_path, data))


def test_an_array_larger_than_its_data_is_refused(tmp_path):
    data = pickletools.optimize(pickle.dumps(np.array([None] * 3), 2))
    with pytest.raises(se.InputError, match="does not fit its shape"):
        read_pickle(saved(tmp_path, data.replace(b"K\x03\x85", b"K\xff\x85")))
