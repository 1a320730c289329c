import math
from pathlib import Path

import pytest

from robometrics import EvaluationResult, MetricResult

STORED = Path(__file__).parents[1] / "stored"


def result_of(**values):
    """A result whose metrics are all gated."""
    return EvaluationResult(
        [MetricResult(name, value, threshold=1.0) for name, value in values.items()]
    )


def assert_close(actual, expected, where=""):
    """Equal JSON documents, but for rounding and the text that `(free text)` stands for."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key, value in expected.items():
            assert_close(actual[key], value, f"{where}/{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, value in enumerate(expected):
            assert_close(actual[index], value, f"{where}/{index}")
    elif isinstance(expected, float) and math.isfinite(expected):
        assert actual == pytest.approx(expected, rel=1e-9, abs=1e-12), where
    elif expected == "(free text)":
        assert isinstance(actual, str), where
    else:
        assert actual == expected, where
