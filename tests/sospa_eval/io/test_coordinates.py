import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sospa_eval.io.coordinates import parse_lines

pytestmark = pytest.mark.kernel


def assert_parsed_exactly(numbers):
    text = "[[" + ",".join(f"[{number},0]" for number in numbers) + "]]"
    found = parse_lines(text.encode(), 1, 1).points[:, 0]
    assert found.tobytes() == np.array([float(number) for number in numbers]).tobytes()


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
    text = "".join(json.dumps(scene, **options) for scene in scenes).replace("\n", "\r\n")
    points, sizes, widths, line_counts = parse_lines(text.encode(), 3, 3)
    assert points.tolist() == [[1, 2, 0], [3, 4, 0], [5, 6, 7]]
    assert [each.tolist() for each in (sizes, widths, line_counts)] == [
        [2, 0, 1],
        [2, 0, 3],
        [2, 0, 1],
    ]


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
        "[[[true,2]]]",
        "[{}]",
        "[[],[]]",
        "[]",
        "7",
        "null",
    ],
)
def test_anything_but_one_line_of_points_is_declined(text):
    assert parse_lines(text.encode(), 1, 1) is None
