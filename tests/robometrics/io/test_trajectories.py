import json

import numpy as np
import pytest

from robometrics import io
from robometrics.errors import InputError, InputWarning, TrajectoryIOError
from tests.robometrics.examples import saved

PATH = [[0.5, 1.0], [2.0, 3.25]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.5,1\n2,3.25",
        "\ufeffx,y\r\n0.5,1\r\n2,3.25\r\n\r\n",
        "x,y\r0.5,1\r2,3.25\r",
        "X\tY\n0.5\t1\n2\t3.25\n",
        "x;y\n0,5;1\n2;3,25\n",
        "x  y \n 0.5  1 \n2 3.25\n",
        " x , y \n 0.5 , 1 \n2 , 3.25\n",
        '"x","y"\n"0.5","1"\n"2","3.25"\n',
        "Run 7: x and y in metres,\n,\nx,y\n0.5,1\n,\n2,3.25\n",
        "# saved by hand\n# x,y\n0.5,1\n# a pause, 2\n2,3.25\n",
        ',y,note,x,\n0,1,"a,\nb",0.5,\n1,3.25,,2,\n',
        "x,y,z\n0.5,1,\n2,3.25,\n",
        "x,y\n0.5,1,\n2,3.25,\n",
    ],
)
def test_csv_as_people_save_it(text, tmp_path):
    assert io.load_trajectory(saved(tmp_path, "trajé 1.CSV", text)).tolist() == PATH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "is empty"),
        ("0,1\n2,3\n", "no header above the rows names x and y"),
        ("0,1\nx,y\n2,3\n", "no header above the rows"),
        ("x,height\n0,1\n", "names y"),
        ("x,y\n0,1\n2", "line 3: 1 cells under a header of 2"),
        ("x,y\n0,5,1,5\n", "line 2: 4 cells"),
        ("x,y\n0,1\n\n2,abc\n", "line 4: y must be a number, found 'abc'"),
        ("x,y\n0,1\n2,\n", "line 3: y must be a finite number"),
        ("x,y,z\n0,1,2\n2,3,\n", "line 3: z must be a finite number"),
        ("x;y\n1,234;1\n1.5;2\n", "found '1,234'"),
        ("x\ty\n1,200\t1\n90\t2\n", "found '1,200'; write decimals with a point"),
        ("x,y,x\n0,1,2\n", "2 columns are named 'x'"),
        ("t,x,y\n0,0,0\n1,1,1\n0,5,5\n", "line 4: t 0 is repeated with another point"),
        ('x,y\n0,"1\n2,3\n', "not readable as CSV"),
        ("x,y\n0,1\n".encode("utf-16"), "not readable as UTF-8 text"),
    ],
)
def test_bad_csv_names_file_and_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=f"bad.csv: .*{message}"):
        io.load_trajectory(saved(tmp_path, "bad.csv", text))


def test_rows_out_of_time_order_are_sorted_with_a_note(tmp_path):
    path = saved(tmp_path, "a.csv", "t,x,y\n1,2,3.25\n0,0.5,1\n1,2,3.25\n")
    with pytest.warns(InputWarning, match="sorted by t, dropping 1 repeated"):
        assert io.load_trajectory(path).tolist() == PATH


def test_height_is_used_unless_columns_are_named(tmp_path):
    path = saved(tmp_path, "a.csv", "x,y,z,up\n1,2,3,4\n")
    assert io.load_trajectory(path).tolist() == [[1, 2, 3]]
    assert io.load_trajectory_csv(path).tolist() == [[1, 2]]
    assert io.load_csv(path, x_col="y", y_col="x", z_col="up").tolist() == [[2, 1, 4]]


@pytest.mark.parametrize("key", [None, "trajectory", "points"])
@pytest.mark.parametrize("records", [PATH, io.trajectory_to_json_records(PATH)])
def test_json_layouts(key, records, tmp_path):
    path = saved(tmp_path, "a.json", json.dumps({key: records} if key else records))
    assert io.load_trajectory(path).tolist() == io.load_json(path).tolist() == PATH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", "expected a list"),
        ("[[0, 1], [0, 1, 2]]", "point 1: 3 coordinates after points of 2"),
        ('[{"x": 1}]', "point 0: y must be a finite number"),
        ("[[0, NaN]]", "point 0: y must be a finite number"),
        ("[[0, true]]", "point 0: y must be a finite number"),
        ("[[0, 1, 2, 3], [0, 1, 2, 3]]", "point 0: expected"),
    ],
)
def test_bad_json(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        io.load_trajectory(saved(tmp_path, "a.json", text))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(PATH, dtype=">f4"))
    np.savez(tmp_path / "named.npz", other=np.zeros((2, 2)), trajectory=PATH)
    np.savez_compressed(tmp_path / "first.npz", b=PATH, a=np.zeros((2, 2)))
    for name in "a.npy", "named.npz", "first.npz":
        assert io.load_trajectory(tmp_path / name).tolist() == PATH
    assert io.load_numpy(PATH).tolist() == PATH


def test_numpy_files_are_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1, 2], [3]], dtype=object))
    with pytest.raises(TrajectoryIOError, match="allow_pickle"):
        io.load_trajectory(tmp_path / "a.npy")


def test_transposed_array_is_refused_with_the_fix(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 30)))
    with pytest.raises(InputError, match="swap the last two axes"):
        io.load_trajectory(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.npy", "a.npz"])
def test_missing_and_empty_files_are_io_errors(name, tmp_path):
    with pytest.raises(TrajectoryIOError, match="no such file"):
        io.load_trajectory(tmp_path / name)
    with pytest.raises(TrajectoryIOError):
        io.load_trajectory(saved(tmp_path, name, ""))


def test_folder_is_sorted_and_skips_other_files(tmp_path):
    for name in "b.json", "a.json", "notes.md", "._a.json":
        saved(tmp_path, name, json.dumps(PATH))
    assert list(io.load_trajectory_dir(tmp_path)) == ["a.json", "b.json"]
    assert list(io.load_trajectory_dir(tmp_path, pattern="b*")) == ["b.json"]
    with pytest.raises(TrajectoryIOError, match="no such folder"):
        io.load_trajectory_dir(tmp_path / "absent")
    with pytest.raises(ValueError, match="unknown file type"):
        io.load_trajectory(tmp_path / "notes.md")
