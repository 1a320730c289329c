"""The numbers of evo 1.38.1 on real KITTI, TUM and TurtleBot data."""

import numpy as np
import pytest

from robometrics import ape, load_poses, rpe
from tests.support.shared import golden, shared_path

pytestmark = pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
FACTS = ("matched", "ref_poses", "est_poses", "ref_path_length", "est_path_length")


@pytest.mark.parametrize("number", range(6))
def test_equal_to_evo(number):
    case, folder = golden("robometrics/peers.json")["slam"][number], shared_path("data/robometrics")
    format = "bag" if case["format"] == "mcap" else case["format"]
    poses = [load_poses(f"{folder}/{case[side]}", format) for side in ("ref", "est")]
    timing = {"max_time_diff": case.get("t_max_diff", 0.01), "time_offset": case.get("t_offset", 0)}
    for run in case["runs"]:
        names = ("align", "relation", "delta", "delta_unit", "all_pairs")
        options = {name: run[name] for name in names if name in run}
        result = {"ape": ape, "rpe": rpe}[run["metric"]](*poses, **options, **timing)
        facts = result.metadata["odometry"]
        # KITTI's rotations are orthonormal only to 1e-6, so its angles depend on the formula.
        loose = format == "kitti" and "angle" in run["relation"]
        found = {name: result.get(f"{run['metric']}_{name}").value for name in run["stats"]}
        assert found == pytest.approx(run["stats"], rel=1e-6, abs=1e-4 if loose else 1e-9), run
        assert facts["scored"] == run["n"]
        assert [facts[name] for name in FACTS] == pytest.approx([case[name] for name in FACTS])
        for ours, theirs in ("rotation", "R"), ("translation", "t"), ("scale", "scale"):
            if "transform" in run:
                np.testing.assert_allclose(facts[ours], run["transform"][theirs], 1e-6, 1e-9)
