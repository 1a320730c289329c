"""Real logs, runs and submissions, against values from their own files and from other tools."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robometrics import EvaluationResult, load_poses
from robometrics.errors import InputWarning
from robometrics.io import load_eth_ucy
from tests.support.shared import golden, shared_path

GOLDEN, DATA = golden("robot-logs.json"), shared_path("data/robometrics")


def scored(run, command, output="r.json"):
    if "constant_velocity" in command:
        scenes = load_eth_ucy(DATA / "eth_ucy")
        last, step = scenes.observed[:, -1:], np.diff(scenes.observed[:, -2:], axis=1)
        paths = last + step * np.arange(1, 13)[:, None]
        np.savez("constant_velocity.npz", ids=scenes.ids, trajectories=paths)
    name, *words = command.split()
    done = run(
        name, *(DATA / w if "/" in w or w == "eth_ucy" else w for w in words), "--output", output
    )
    assert done.code == 0, done.err
    return EvaluationResult.load(output), done


@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda case: case["command"])
def test_values(case, run):
    result, done = scored(run, case["command"])
    values = {name: result.get(name).value for name in case["values"]}
    assert values == pytest.approx(case["values"], rel=case.get("rtol", 1e-6))
    assert case.get("warns", "") in done.err
    assert not any(map(result.get, case.get("absent", ())))
    assert str(DATA) not in result.to_json()
    if "samples" in case:
        assert result.samples.count == case["samples"]
    if "units" in case:
        assert len(set(result.samples.groups)) == case["units"]
    for name, expected in case.get("across_tasks", {}).items():
        found = result.get(name).metadata["across_tasks"]
        assert found["iqm"] == pytest.approx(expected["iqm"])
        ends = expected.get("iqm_interval_within_0_02", found["iqm_interval"])
        assert found["iqm_interval"] == pytest.approx(ends, abs=0.02)
        shares = [1, *found["profile"]["share_above"]]
        for tau, share in expected.get("share_above", {}).items():
            step = np.searchsorted(found["profile"]["tau"], float(tau), side="right")
            assert shares[step] == pytest.approx(share)
    if "ape_rmse_of_runs" in case:
        runs = np.concatenate(list(case["ape_rmse_of_runs"].values()))
        assert result.sample_values("ape_rmse") == pytest.approx(runs, rel=1e-6)


@pytest.mark.parametrize("case", GOLDEN["comparisons"], ids=lambda case: case["flags"])
def test_comparisons(case, run):
    scored(run, case["baseline"], "a.json")
    scored(run, case["candidate"], "b.json")
    check = json.loads(run(f"compare a.json b.json --json {case['flags']}").out)["checks"][0]
    assert check["probability_of_improvement"] == pytest.approx(
        case.get("probability_of_improvement")
    )
    for key in {"value", "low", "high"} & case.get("worsening", {}).keys():
        assert check["worsening"][key] == pytest.approx(case["worsening"][key], rel=1e-6)


def test_a_chain_of_transforms():
    chain = GOLDEN["tf_chain"]
    with pytest.warns(InputWarning, match=r"dropped \d+ stamps"):
        poses = load_poses(f"{DATA}/{chain['poses']}")
    assert len(poses) == chain["count"]
    for row, expected in chain["rows_t_xyz_xyzw"].items():
        found = [poses.times[int(row)], *poses.positions[int(row)]]
        assert found == pytest.approx(expected[:4], abs=1e-6)
        rotation = Rotation.from_quat(expected[4:]).as_matrix()
        np.testing.assert_allclose(poses.rotations[int(row)], rotation, atol=1e-6)


def test_a_topic_beside_one_without_a_definition():
    assert len(load_poses(f"{DATA}/field/unknown_topic.mcap:/p")) == 20


def test_published_routes_with_different_gaps_pair_by_their_list(run):
    for name, file in {"a": "UniAD-Base", "b": "VAD"}.items():
        command = f"evaluate --episodes policy/bench2drive/{file}.json"
        scored(run, f"{command} --expect policy/bench2drive/routes.txt", f"{name}.json")
    gate = json.loads(run("compare a.json b.json --paired --tolerance driving_score=0 --json").out)
    assert (gate["paired_by"], gate["sample_count"]) == ("id", 220)
    assert gate["checks"][0]["worsening"]["value"] == pytest.approx(45.8131641 - 42.3507364)
