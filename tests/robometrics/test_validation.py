import json

import pytest

from robometrics import validate_dataset
from tests.robometrics.examples import saved


def test_a_clean_file(tmp_path):
    path = saved(tmp_path, "a.csv", "t,x,y\n0,0,0\n1,1,0\n")
    findings = validate_dataset(path)
    assert findings.to_text() == (
        f"PASS: {path}\nformat: csv\nrows: 2\ndimensions: 2\ntimestamps: True\nissues: none"
    )
    assert json.loads(findings.to_json()) == {
        "path": str(path),
        "format": "csv",
        "row_count": 2,
        "dimensions": 2,
        "has_timestamps": True,
        "issues": [],
        "metadata": {"columns": ["t", "x", "y"]},
        "passed": True,
    }


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "", [("unsupported_format", None, None)]),
        ("a.json", "[", [("parse_error", None, None)]),
        ("a.json", "[]", [("empty_trajectory", None, None)]),
        ("a.json", "{}", [("missing_required_field", "trajectory", None)]),
        ("a.csv", "x,y\n", [("empty_trajectory", None, None)]),
        ("a.csv", "x,b\n1,2\n", [("missing_required_field", "y", None)]),
        (
            "a.csv",
            "t,x,y,z\n0,0,0,1\n0,a,0,\n2,2,0.5,1\n",
            [
                ("invalid_numeric_value", "x", 1),
                ("inconsistent_dimensions", "z", 1),
                ("non_monotonic_timestamps", "timestamp", 1),
            ],
        ),
        (
            "a.json",
            '{"points": [{"x": 1, "y": 2, "t": 1}, [1, 2, 3], 5, {"x": 1}]}',
            [
                ("invalid_record", None, 2),
                ("missing_required_field", "y", 3),
                ("inconsistent_dimensions", None, None),
            ],
        ),
    ],
)
def test_issues(name, content, expected, tmp_path):
    findings = validate_dataset(saved(tmp_path, name, content))
    assert [(issue.code, issue.field, issue.index) for issue in findings.issues] == expected
    assert findings.to_text().startswith("FAIL")
    assert all(None not in issue.values() for issue in findings.to_dict()["issues"])


def test_paths_that_are_no_file(tmp_path):
    assert validate_dataset(tmp_path / "a.csv").issues[0].code == "missing_file"
    assert validate_dataset(tmp_path).issues[0].code == "not_a_file"
