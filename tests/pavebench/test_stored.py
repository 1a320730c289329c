"""Files as releases wrote them. Every later release must open them whole; never edit them."""

import msgspec
import pytest

import pavebench
from pavebench.io.score_files import scores_record
from tests.pavebench.samples import STORED, read_json


def assert_holds(actual, stored):
    """Everything stored is still there; a later release may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(actual[key], value)
    elif isinstance(stored, list):
        for ours, theirs in zip(actual, stored, strict=True):
            assert_holds(ours, theirs)
    else:
        assert actual == pytest.approx(stored)


def without_intervals(record):
    """Release 1.1 corrected them."""
    if not isinstance(record, dict):
        return record
    return {key: without_intervals(each) for key, each in record.items() if key != "intervals"}


@pytest.mark.parametrize("name", ["scores.json", "scores-original.json"])
def test_score_files_open_whole(name):
    assert_holds(scores_record(pavebench.load_scores(STORED / name)), read_json(STORED / name))


def test_the_dataset_and_submission_score_as_they_did():
    scores = pavebench.score_manifest(STORED / "manifest.jsonl", STORED / "predictions.jsonl")
    stored = read_json(STORED / "scores.json")
    assert scores.provenance.fingerprints == stored.pop("provenance")["fingerprints"]
    assert_holds(scores_record(scores), without_intervals(stored))


def test_a_released_score_file_is_gated_against_a_new_one():
    new = pavebench.score_manifest(STORED / "manifest.jsonl", STORED / "predictions.jsonl")
    old = pavebench.load_scores(STORED / "scores.json")
    comparison = pavebench.compare(old, new, tolerances={"meanIou": 0.01}, strict=True)
    iou = comparison.checks[0]
    assert (iou.worsening.value, iou.outcome, comparison.passed) == (0, "undecided", False)


def test_the_runs_file_and_imagery_config_open():
    (entry,) = pavebench.load_leaderboard(STORED / "runs.jsonl")
    assert (entry.run.system, entry.run.frontier_exclude) == ("stored", ("stall_count",))
    assert pavebench.load_imagery_source(STORED / "imagery.json").native_gsd_meters == 0.5


def test_the_comparison_keeps_its_layout():
    stored = read_json(STORED / "comparison.json")
    assert_holds(msgspec.to_builtins(msgspec.convert(stored, pavebench.Comparison)), stored)


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("scores.json", pavebench.load_scores),
        ("metadata.json", pavebench.load_case),
        ("manifest.jsonl", pavebench.load_manifest),
        ("runs.jsonl", pavebench.load_leaderboard),
        ("imagery.json", pavebench.load_imagery_source),
        ("predictions.jsonl", lambda path: pavebench.score_case(STORED, path)),
    ],
)
def test_a_newer_version_is_refused_by_name(name, load, tmp_path):
    text = (STORED / name).read_text(encoding="utf-8")
    newer = text.replace('"formatVersion": 1', '"formatVersion": 3').replace(
        '"format_version": 1', '"format_version": 3'
    )
    (tmp_path / name).write_text(newer, encoding="utf-8")
    with pytest.raises(pavebench.InputError, match="version 3 is newer"):
        load(tmp_path / name)


def test_the_files_of_version_2_open_and_score_as_they_did():
    folder = STORED / "version-2"
    stored = read_json(folder / "scores.json")
    assert_holds(scores_record(pavebench.load_scores(folder / "scores.json")), stored)
    scores = pavebench.score_manifest(
        folder / "manifest.jsonl",
        folder / "predictions.jsonl",
        settings=pavebench.Settings(min_island_area_m2=1),
    )
    assert scores.provenance.fingerprints == stored.pop("provenance")["fingerprints"]
    assert_holds(scores_record(scores), stored)
    comparison = read_json(folder / "comparison.json")
    assert_holds(msgspec.to_builtins(msgspec.convert(comparison, pavebench.Comparison)), comparison)
