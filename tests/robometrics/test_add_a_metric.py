"""Follows "Add a metric" of docs/architecture.md on a copy of the package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import robometrics

TOY = '''

@metric("trajectory", "meters", label="error at the start")
def first_error(pred: Data, gt: Data) -> float:
    """The distance between the first points."""
    return float(distances(*checked_paths(pred=pred, gt=gt))[0])
'''
PROGRAM = """
from robometrics.cli import main
for name in "ab":
    files = f"--pred {name}.npy --gt gt.npy --output {name}.json"
    main(f"evaluate --metrics first_error {files}".split())
main("compare a.json b.json --paired --tolerance first_error=0 --output gate.json".split())
main("report b.json --output b.html".split())
"""


def test_a_declared_metric_reaches_the_score_the_comparison_and_the_report(tmp_path):
    copy = shutil.copytree(Path(robometrics.__file__).parent, tmp_path / "robometrics")
    with (copy / "trajectory.py").open("a", encoding="utf-8") as family:
        family.write(TOY)
    for name, errors in {"gt": [0] * 4, "a": [1, 2, 1, 2], "b": [7, 7, 7, 8]}.items():
        np.save(tmp_path / f"{name}.npy", [[[error, 0], [0, 0]] for error in errors])
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True, capture_output=True)

    assert json.loads((tmp_path / "b.json").read_text())["results"][0]["value"] == 7.25
    (check,) = json.loads((tmp_path / "gate.json").read_text())["checks"]
    assert (check["baseline"], check["candidate"], check["outcome"]) == (1.5, 7.25, "worse")
    page = (tmp_path / "b.html").read_text(encoding="utf-8")
    assert "error at the start; lower is better" in page
    assert ">7.25<" in page
