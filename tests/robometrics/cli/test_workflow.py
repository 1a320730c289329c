"""Runs the scoring steps of the example GitHub workflow, as a runner would."""

import os
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.robometrics.examples import saved
from tests.support.shared import REPOSITORY

EXAMPLES = REPOSITORY / "packages" / "robometrics" / "examples"


@pytest.mark.skipif(sys.platform == "win32", reason="the workflow runs on Linux")
@pytest.mark.parametrize(("gain", "code", "verdict"), [(0.31, 0, "PASS"), (0.15, 1, "FAIL")])
def test_the_workflow_fails_only_a_worse_policy(gain, code, verdict, tmp_path):
    rollout = (EXAMPLES / "rollout.py").read_text()
    saved(tmp_path, "baseline/rollout.py", rollout)
    saved(tmp_path, "candidate/rollout.py", rollout.replace("GAIN = 0.3", f"GAIN = {gain}"))
    steps = yaml.safe_load((EXAMPLES / "policy-gate.yml").read_text())["jobs"]["gate"]["steps"]
    _install, *scripts = (step["run"] for step in steps if "run" in step)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}

    done = subprocess.run(["bash", "-ec", "\n".join(scripts)], cwd=tmp_path, env=environment)

    assert done.returncode == code
    assert (tmp_path / "summary.md").read_text().startswith(f"### robometrics: {verdict}")
    assert sorted(file.name for file in tmp_path.glob("gate.*")) == ["gate.html", "gate.xml"]
