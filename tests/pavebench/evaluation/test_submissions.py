import random
import warnings

import pytest

import pavebench
from pavebench import InputError, InputWarning
from tests.pavebench import samples
from tests.pavebench.samples import (
    CLICKED,
    STORED,
    box,
    fleet,
    metadata,
    polygon,
    prediction,
    scored,
    scored_quietly,
)


def varied(count):
    return [prediction(f"lot{n}", polygon(box(4, 2, 36 - n / 4, 18))) for n in range(count)]


def test_order_and_workers_change_nothing(tmp_path):
    cases, lines = fleet(12), varied(12)
    first = scored(tmp_path, lines, cases, workers=1)
    assert scored(tmp_path, lines, cases, workers=3) == first
    random.Random(0).shuffle(cases)
    shuffled = scored(tmp_path, lines[::-1], cases)
    assert (shuffled.summary, shuffled.provenance) == (first.summary, first.provenance)


def test_missing_and_extra_predictions_are_counted(tmp_path):
    lines = [
        prediction("lot0"),
        prediction("stray"),
        prediction("lot1", task="semantic_mask", track="mine"),
    ]
    with pytest.warns(InputWarning) as caught:
        scores = scored(tmp_path, lines, fleet(2))
    messages = "\n".join(str(warning.message) for warning in caught)
    for part in (
        "1 missing prediction: lot1",
        "2 predictions for nothing",
        "unknown track on 1 line: mine",
    ):
        assert part in messages
    assert [row.error for row in scores.results] == [None, "missing_prediction"]
    assert scores.ignored_predictions == 2


def test_no_id_in_common_is_a_prominent_warning(tmp_path):
    with pytest.warns(InputWarning) as caught:
        scored(tmp_path, [prediction("other")])
    assert "NO PREDICTION MATCHES" in str(caught[0].message)


def test_repeated_tries_each_get_a_row(tmp_path):
    scores = scored(tmp_path, [prediction()] * 3)
    assert [row.attempt for row in scores.results] == [1, 2, 3]
    assert (scores.summary.cases, scores.summary.distinct_cases) == (3, 1)


def test_one_case_takes_any_task_and_misses_nothing(tmp_path):
    lines = [prediction(task="scope_polygon"), prediction(answer={"count": 2}, task="stall_count")]
    submission = samples.write_lines(tmp_path / "p.jsonl", lines)
    scores = pavebench.score_case(samples.case(stallGold={"count": 2}), submission)
    assert (scores.summary.cases, scores.summary.passes, scores.stall_summary.passes) == (1, 1, 1)


def test_tasks_can_be_limited_but_not_misspelt(tmp_path):
    both = [CLICKED, "semantic_mask"]
    manifest = samples.write_dataset(tmp_path, [metadata()], both)
    submission = samples.write_lines(tmp_path / "p.jsonl", [prediction(task=task) for task in both])
    assert [
        row.task for row in pavebench.score_manifest(manifest, submission, tasks=[CLICKED]).results
    ] == [CLICKED]
    with pytest.raises(InputError, match="lists the task semantic"):
        pavebench.score_manifest(manifest, submission, tasks=["semantic"])


def test_a_score_file_keeps_the_original_keys_first(tmp_path):
    pavebench.save_scores(scored(tmp_path, [prediction()]), tmp_path / "new" / "scores.json")
    record = samples.read_json(tmp_path / "new" / "scores.json")
    original = samples.read_json(STORED / "scores-original.json")
    assert list(record) == [
        "summary",
        "results",
        "ignoredPredictions",
        "skippedAreaCases",
        "provenance",
        "warnings",
    ]
    assert list(record["results"][0])[:23] == list(original["results"][0])
    assert [key for key in record["summary"] if key in original["summary"]] == list(
        original["summary"]
    )
    assert "byTrack" not in record["summary"]["byGsdTier"][">15cm"]
    assert tmp_path.name not in str(record)


def test_validation_finds_the_rows_that_scoring_fails(tmp_path):
    answers = [samples.GOLD, polygon([]), polygon(box(0, 0, 99, 9)), {"maskPath": "gone.png"}]
    lines = [prediction(f"lot{n}", answer) for n, answer in enumerate(answers)]
    errors = [row.error for row in scored_quietly(tmp_path, lines, fleet(5)).results if row.error]
    with samples.quietly():
        found = pavebench.validate(tmp_path / "manifest.jsonl", tmp_path / "predictions.jsonl")
    assert (found.cases, found.predictions, len(errors)) == ({"reviewed_gold": 5}, 4, 4)
    assert all(error in problem for error, problem in zip(errors, found.problems, strict=True))


def test_validation_checks_images_and_stall_gold(tmp_path):
    samples.write_png(tmp_path / "small.png", samples.gold_mask()[:5])
    cases = [metadata(imagery={"imageFile": "../../small.png"})]
    no_count, wrong_size = pavebench.validate(
        samples.write_dataset(tmp_path, cases, ["stall_count"])
    ).problems
    assert "no stallGold.count" in no_count
    assert "the image is 40x5, but the case declares 40x20" in wrong_size


def test_scoring_on_threads_leaves_the_warning_filters_alone(tmp_path):
    lines = [prediction(f"lot{n}") for n in range(40)]
    before = list(warnings.filters)
    for _ in range(5):
        samples.scored(tmp_path, lines, samples.fleet(40), workers=4)
        assert not [each for each in warnings.filters if each not in before and each[2] is Warning]
