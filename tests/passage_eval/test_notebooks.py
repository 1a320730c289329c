import re
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.shared import REPOSITORY

FOLDER = REPOSITORY / "packages" / "passage-eval" / "notebooks"
EXPECTED = {
    "1-score-a-planner": (r"success_rate +higher +1 +1\n.*enters the blocked cell", 1),
    "2-compare-stored-results": (r"cost_regret_median .*win_a.*decision: partial_evidence", 0),
    "3-classical-baselines": (r"energy +A\* +0\.000 \[0\.000, 0\.000\] +64 of 64 valid", 1),
    "4-results-format": (r"pooled again alike: True", 0),
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_the_notebook_runs_and_shows_its_result(path, tmp_path, monkeypatch):
    for setting in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(setting, str(tmp_path))
    monkeypatch.setenv("JUPYTER_PLATFORM_DIRS", "1")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": FOLDER}})
    client.km = client.create_kernel_manager()
    client.km.ip = "127.0.0.1"
    client.km.kernel_spec.argv[0] = sys.executable
    client.execute(cleanup_kc=True)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pattern, pictures = EXPECTED[path.stem]
    printed = "".join(each.text for each in outputs if each.get("name") == "stdout")
    assert re.search(pattern, printed, re.DOTALL), printed
    assert sum("image/png" in each.get("data", {}) for each in outputs) == pictures
