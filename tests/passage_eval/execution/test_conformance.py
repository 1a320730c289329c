from tests.passage_eval.workflow import cli, read_json, refusal


def test_conform_passes_then_fails_with_its_planner(spec_file, tmp_path):
    output = tmp_path / "checks"
    assert cli("conform", "--spec", spec_file(seeds=[5, 6]), "--output", output).code == 0
    assert [check["passed"] for check in read_json(output / "conformance.json")["checks"]] == [
        True
    ] * 7
    assert read_json(output / "candidate/seed-5/metrics.json")["metrics"]["n_samples"] == 1
    assert read_json(output / "analytic/requests.json")["requests"]["late"]["status"] == "timeout"

    result = cli("conform", "--spec", spec_file(faults={0: "stops_short"}), "--output", output)
    assert result.code == 1
    assert "FAIL    invalid_path on 0000000000: the route ends at" in result.out
    assert not read_json(output / "conformance.json")["passed"]


def test_a_broken_harness_fails_its_own_checks(spec_file, tmp_path, monkeypatch):
    monkeypatch.setattr("passage_eval.records.PlanResult.charged_work", lambda _: {"expansions": 3})
    assert cli("conform", "--spec", spec_file(), "--output", tmp_path).code == 1
    checks = read_json(tmp_path / "conformance.json")["checks"]
    assert [check["name"] for check in checks if not check["passed"]] == ["stage_work"]


def test_a_folder_that_conform_did_not_write_is_left_alone(spec_file, tmp_path):
    (tmp_path / "candidate").mkdir()
    (tmp_path / "candidate/model.pt").touch()
    assert "not empty" in refusal("conform", "--spec", spec_file(), "--output", tmp_path)
