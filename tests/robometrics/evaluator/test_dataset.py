import math

import numpy as np
import pytest

from robometrics import (
    EvaluationInputError,
    EvaluationResult,
    Evaluator,
    InputWarning,
    MetricRegistry,
    registry,
)
from robometrics.evaluator import running
from robometrics.results import gate_failures
from tests.robometrics.original.calls import polygon, walk

LINE = np.column_stack([np.arange(5.0), np.zeros(5)])
BATCHED = [definition for definition in registry.list_metrics() if definition.batch]
evaluate_dataset = Evaluator().evaluate_dataset


def shifted(*offsets):
    return [LINE + np.array([0, offset]) for offset in offsets]


def three(**arguments):
    defaults = {"predictions": shifted(1, 2, 3), "ground_truths": [LINE] * 3, "metrics": "ade"}
    return evaluate_dataset(**defaults | arguments)


def scene(rng, own):
    """Paths of three lengths, and inputs that each sample has for itself or that all share."""

    def inputs():
        actors = [walk(rng, length, 2) for length in rng.integers(3, 12, rng.integers(0, 4))]
        weights = rng.dirichlet(np.ones(6))
        return {
            "actor_trajs": actors,
            "actor_valid": [rng.random(len(actor)) < 0.8 for actor in actors],
            "probabilities": weights,
            "log_weights": np.log(weights),
            "dt": rng.choice([0.5, 1.0]),
            "lane_boundary": lanes[rng.integers(2)],
            "drivable_polygons": [polygon(rng), polygon(rng)],
        }

    lanes = [polygon(rng), polygon(rng)]
    truths = [walk(rng, length, 2) for length in rng.integers(6, 9, 24)]
    shared = inputs()
    return truths, [inputs() if own else shared for _ in truths]


@pytest.mark.parametrize("own", [False, True], ids=["shared", "per_sample"])
@pytest.mark.parametrize("definition", BATCHED, ids=lambda definition: definition.name)
def test_blocks_give_what_single_samples_do(definition, own, monkeypatch):
    rng = np.random.default_rng(1)
    truths, inputs = scene(rng, own)
    modes = (6,) if "predictions" in definition.required_inputs else ()
    predictions = [truth + rng.normal(size=(*modes, *truth.shape)) for truth in truths]
    settings = {"metrics": definition.name, "ego_radius": 0.4, "actor_radius": 0.3}
    expected = [
        Evaluator()
        .evaluate(prediction=path, ground_truth=truth, **settings, **given)
        .results[0]
        .value
        for path, truth, given in zip(predictions, truths, inputs, strict=True)
    ]
    assert not np.isnan(expected).any()

    monkeypatch.setattr(running, "BLOCK_CELLS", 250)
    monkeypatch.delattr(running, "score_sample")  # so that it cannot fall back on single samples
    columns = {"per_sample": {name: [given[name] for given in inputs] for name in inputs[0]}}
    result = evaluate_dataset(
        predictions=predictions, ground_truths=truths, **settings, **(columns if own else inputs[0])
    )
    assert result.sample_values(definition.name) == pytest.approx(expected, rel=1e-12)


def test_the_mean_and_its_statistics():
    (metric,) = three(thresholds={"ade": 2}).results
    assert (metric.value, metric.passed) == (2, True)
    expected = {"values": [1, 2, 3], "min": 1, "max": 3, "finite_count": 3, "errors": []}
    assert metric.metadata.items() >= expected.items()
    assert metric.metadata["std"] == pytest.approx(math.sqrt(2 / 3))


@pytest.mark.filterwarnings("ignore:.*left out samples")
@pytest.mark.parametrize("metrics", ["ade", "all"])
@pytest.mark.parametrize(
    ("bad", "cause"), [(LINE[:4], "two paths of one shape"), (None, "prediction")]
)
def test_a_failed_sample_fails_the_threshold(bad, cause, metrics):
    result = three(
        predictions=[LINE, bad, LINE],
        metrics=metrics,
        thresholds={"ade": 1},
        sample_ids=["a", "b", "c"],
    )
    assert (result.get("ade").value, result.get("ade").passed) == (0, False)
    assert result.summary()["error_count"] >= 1
    ((position, message),) = result.sample_errors("ade").items()
    assert position == 1
    assert message.startswith("sample b: ")
    assert cause in message


def test_a_missing_prediction_is_never_just_skipped():
    result = three(predictions=[LINE, None, LINE], metrics="all")
    assert all(metric.metadata["error_samples"] == [1] for metric in result.results)


def test_skipped_samples_keep_the_others_aligned():
    with pytest.warns(InputWarning, match=r"ade, fde, .*: left out samples .* such as 0"):
        result = three(predictions=[LINE[:4], *shifted(2, 3)], metrics="all")
    assert "skipped on 1" in gate_failures(three(thresholds={"ade": 9}), result)["ade"]
    assert result.results[0].name == "hausdorff_distance"
    assert result.get("ade").metadata["values"] == [2, 3]
    assert result.sample_values("ade") == pytest.approx([math.nan, 2, 3], nan_ok=True)


def test_one_bad_sample_does_not_spoil_its_block():
    actors = [[LINE], [LINE * math.nan], None]
    result = three(metrics="min_distance_to_actors", per_sample={"actor_trajs": actors})
    assert result.sample_values("min_distance_to_actors")[0] == 1
    errors = result.sample_errors("min_distance_to_actors")
    assert "must be finite" in errors[1]
    assert "missing input: actor_trajs" in errors[2]


def test_weights_for_each_sample_are_not_taken_as_shared():
    result = three(
        predictions=[[LINE, LINE]] * 3, metrics="av2_brier_min_fde", probabilities=[[1, 0]] * 3
    )
    assert len(result.sample_errors("av2_brier_min_fde")) == 3


def test_explicit_paths_replace_the_samples():
    assert three(gt=shifted(3)[0].tolist()).sample_values("ade") == [2, 1, 0]
    assert three(per_sample={"pred": shifted(7, 8, 9)}).sample_values("ade") == [7, 8, 9]


def test_metrics_of_other_inputs_need_no_paths():
    result = evaluate_dataset(
        predictions=[None] * 2, ground_truths=[None] * 2, per_sample={"outcomes": [[1, 1], [1, 0]]}
    )
    assert result.sample_values("task_success_rate") == [1, 0.5]


def test_infinite_clearances_survive_storage():
    gate = {"metrics": "min_distance_to_actors", "thresholds": {"min_distance_to_actors": 0.5}}
    (alone,) = three(actor_trajs=[], **gate).results
    assert (alone.value, alone.passed) == (math.inf, True)
    mixed = three(per_sample={"actor_trajs": [[LINE], [], [LINE]]}, **gate)
    loaded = EvaluationResult.from_json(mixed.to_json())
    assert (loaded.results[0].value, loaded.results[0].passed) == (2, True)
    assert loaded.sample_values("min_distance_to_actors") == [1, math.inf, 3]


def test_limit_verdicts_are_pooled():
    limits = {"metrics": "acceleration_limits_violated", "dt": 1, "max_accel": 1}
    assert three(**limits).results[0].passed is True
    assert three(predictions=[LINE, LINE, LINE**2], **limits).results[0].passed is False


def test_a_pack_metric_runs_on_each_sample():
    own = MetricRegistry()
    own.register(
        name="end",
        fn=lambda pred, scale=1: pred[-1, 1] * scale,
        category="own",
        required_inputs=["pred"],
        compatibility=lambda inputs: inputs["pred"][0, 1] > 1,
    )
    result = Evaluator(own).evaluate_dataset(
        predictions=shifted(1, 2, 3),
        ground_truths=[LINE] * 3,
        metrics="end",
        per_sample={"scale": [1, 1, 2]},
    )
    assert result.sample_values("end") == pytest.approx([math.nan, 2, 6], nan_ok=True)


@pytest.mark.parametrize("modes", [(), (3,)])
def test_padding_with_a_mask_equals_ragged_lists(modes):
    rng = np.random.default_rng(0)
    truths, predictions = walk(rng, 9, 8, 2), walk(rng, 9, *modes, 8, 2)
    lengths = rng.integers(4, 9, 9)
    ragged = evaluate_dataset(
        predictions=[path[..., :n, :].copy() for path, n in zip(predictions, lengths, strict=True)],
        ground_truths=[path[:n].copy() for path, n in zip(truths, lengths, strict=True)],
        dt=0.1,
    )
    for prediction, truth, length in zip(predictions, truths, lengths, strict=True):
        prediction[..., length:, :] = truth[length:] = np.nan
    valid = np.arange(8) < lengths[:, None]
    padded = evaluate_dataset(predictions=predictions, ground_truths=truths, valid=valid, dt=0.1)
    assert padded.to_dict() == ragged.to_dict()


def test_gaps_are_scored_only_by_metrics_that_ignore_time():
    ramp = LINE + np.column_stack([np.zeros(5), np.arange(5)])
    valid = [[1, 1, 1, 1, 0], [0, 1, 0, 1, 1], [0] * 5]
    result = three(predictions=[ramp] * 3, valid=valid, metrics=["ade", "max_acceleration"], dt=1)
    assert result.sample_values("ade") == pytest.approx([1.5, 8 / 3, math.nan], nan_ok=True)
    assert result.get("ade").metadata["skipped_samples"] == [2]
    assert list(result.sample_errors("max_acceleration")) == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"predictions": shifted(1, 2)}, "predictions has 2, ground_truths has 3"),
        ({"predictions": [], "ground_truths": []}, "no samples"),
        ({"predictions": iter(shifted(1, 2, 3))}, "must be a sequence"),
        ({"predictions": shifted(1, 2, math.nan), "sample_ids": list("abc")}, "sample c: .* mask"),
        ({"predictions": np.array(shifted(1, math.inf, 3))}, "sample 1: prediction must be finite"),
        ({"predictions": [LINE, LINE.T, LINE]}, "sample 1: .* swap"),
        ({"predictions": [LINE, LINE, [[0, 0], [1]]]}, "sample 2: .* regular array"),
        ({"predictions": [LINE, LINE, []]}, "sample 2: prediction is empty"),
        ({"predictions": LINE[:3]}, "sample 0: prediction must have shape"),
        ({"predictions": np.zeros(3), "valid": np.ones((3, 5))}, "sample 0"),
        (
            {"predictions": [LINE, LINE, [LINE[:2]]], "metrics": "all", "categories": "trajectory"},
            "sample 2: no metric",
        ),
        ({"valid": np.ones((3, 4))}, "sample 0: valid must hold one flag per step"),
        ({"valid": np.full((3, 5), 2)}, "only booleans"),
        ({"valid": np.zeros((3, 5))}, "no sample has a valid step"),
        ({"sample_ids": [1, "2", 2.0]}, "'2' occurs 2 times"),
        ({"groups": [1, math.nan, 2]}, "no label"),
        ({"groups": [1, 2]}, "2 labels for 3 samples"),
        ({"slices": {"scene": "abc"}}, "one label per sample"),
        ({"per_sample": {"dt": [1, 1]}}, r"\['dt'\] has 2"),
        ({"per_sample": {"dt": [1, 1, 1]}, "dt": 1}, "both"),
        ({"bootstrap_ci": 99}, "at least 100"),
        ({"bootstrap_ci": 100.0}, "whole number"),
        ({"ci_alpha": 0.5}, "ci_alpha"),
        ({"bootstrap_seed": True}, "bootstrap_seed"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(EvaluationInputError, match=message):
        three(**arguments)


def test_a_threshold_says_which_samples_it_does_not_cover():
    with pytest.warns(InputWarning, match="grasp_success_rate: undefined on 1 of 2 samples"):
        result = Evaluator().evaluate_dataset(
            predictions=np.zeros((2, 1, 2)),
            ground_truths=np.zeros((2, 1, 2)),
            metrics="grasp_success_rate",
            thresholds={"grasp_success_rate": 0.5},
            per_sample={"attempts": [[1], [0]], "successes": [[1], [0]]},
        )
    assert (result.results[0].value, result.strict_passed) == (1, True)
