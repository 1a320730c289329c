import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw

import sospa_eval as se
from sospa_eval.io.geometry import _from_text, read_geometry
from sospa_eval.io.sources import Entry, Source


def assert_parsed_exactly(numbers):
    # A whole number has no negative zero, and JSON has no infinity.
    numbers = ["1", *(each for each in numbers if each != "-0" and np.isfinite(float(each)))]
    text = "[[" + ",".join(f"[{number},0]" for number in numbers) + "]]"
    found = _from_text([Entry(Raw(text), [0])]).points[:, 0]
    assert found.tobytes() == np.array([float(number) for number in numbers]).tobytes()


def read(*texts):
    entries = {
        str(n): Entry(Raw(text), [0] * count, [1] * count) for n, (text, count) in enumerate(texts)
    }
    return read_geometry(Source("file", entries), list(entries))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_numbers_as_python_writes_them(dtype):
    rng = np.random.default_rng(0)
    values = rng.uniform(-6, 6, 50_000) * 10.0 ** rng.integers(-9, 4, 50_000)
    assert_parsed_exactly([repr(value) for value in values.astype(dtype).tolist()])


@pytest.mark.parametrize("form", [".17g", ".18e", ".16E", ".6f", ".20f", ".0f"])
def test_numbers_as_printf_writes_them(form):
    values = np.random.default_rng(0).uniform(-60, 60, 10_000)
    assert_parsed_exactly([format(value, form) for value in values.tolist()])


def test_numbers_on_and_beside_rounding_boundaries():
    halfway = [2**53 + 1, 2**53 + 3, 2**54 + 2, 2**56 + 8]
    numbers = [f"{n}{tail}" for n in halfway for tail in ("", ".0", ".1", ".01", "0e-1")]
    assert_parsed_exactly([*numbers, "4503599627370496.5", "4503599627370497.5", "-0", "-0.0"])


@given(
    st.lists(
        st.from_regex(
            r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,3})?", fullmatch=True
        )
    )
)
def test_any_json_number(numbers):
    assert_parsed_exactly(numbers)


@pytest.mark.parametrize("options", [{}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_structure_of_several_scenes(options):
    scenes = [[[[1, 2], [3, 4]], []], [], [[[5, 6, 7]]]]
    found, widths = read(
        *((json.dumps(each, **options).replace("\n", "\r\n"), len(each)) for each in scenes)
    )
    assert found.points.tolist() == [[1, 2, 0], [3, 4, 0], [5, 6, 7]]
    assert (found.ends - found.starts).tolist() == [2, 0, 1]
    assert (widths.tolist(), found.scene.tolist()) == ([2, 0, 3], [0, 0, 2])


@pytest.mark.parametrize(
    "text",
    [
        "[[[1,2],[3,4,5],[6]]]",
        "[[[1,2],[3,4,5]]]",
        "[[[1,2,3,4]]]",
        "[[[]]]",
        "[[1,2,3,4]]",
        "[[[[1,2]]]]",
        "[[[1,null]]]",
        '[[["1",2]]]',
        "[{}]",
        "[[],[]]",
        "[]",
        "7",
        "null",
    ],
)
def test_anything_but_one_line_of_points_is_refused(text):
    with pytest.raises(se.InputError, match="file: token '0'"):
        read((text, 1))
