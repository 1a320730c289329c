import math

import numpy as np
import pytest

from robometrics import (
    EvaluationInputError,
    Evaluator,
    InputWarning,
    MetricRegistry,
    MetricResult,
    Trajectory,
    UnknownMetricError,
)

TRUTH = np.column_stack([np.arange(5.0), np.zeros(5)])
PATH = TRUTH + np.array([0, 1])


def evaluate(**arguments):
    return Evaluator().evaluate(**{"prediction": PATH, "ground_truth": TRUTH, **arguments})


def only(**arguments):
    (metric,) = evaluate(**arguments).results
    return metric


def custom(fn, thresholds=None, **fields):
    registry = MetricRegistry()
    registry.register(name="mine", fn=fn, category="own", required_inputs=["pred"], **fields)
    return Evaluator(registry).evaluate(prediction=PATH, thresholds=thresholds).results[0]


def test_all_runs_what_applies_without_errors():
    result = evaluate(prediction=Trajectory(PATH))
    assert [metric.name for metric in result.results] == [
        *("ade", "fde", "hausdorff_distance", "path_length", "curvature", "mean_curvature"),
        *("lateral_error", "longitudinal_error", "smoothness_score"),
    ]
    assert result.summary()["error_count"] == 0
    assert len(result.metadata["selected_metrics"]) == 60
    assert len(result.metadata["skipped_metrics"]) == 51


def test_all_on_modes_runs_the_prediction_metrics():
    result = evaluate(prediction=[PATH, TRUTH + 9], categories="Prediction", log_weights=[0, -99])
    values = {metric.name: metric.value for metric in result.results}
    assert values == {
        **dict.fromkeys(["min_ade", "min_fde", "topk_trajectory_error", "displacement_at_k"], 1),
        "miss_rate": 0,
        "prediction_nll": 0.5,
    }


def test_names_keep_their_order_without_repeats():
    result = evaluate(metrics=["FDE", "average-displacement error", "ade"], categories="safety")
    assert [metric.name for metric in result.results] == ["fde", "ade"]
    assert evaluate(metrics=[]).results == []


@pytest.mark.parametrize("name", ["end_effector_tracking_error", "long_horizon_drift"])
def test_a_named_metric_gets_the_paths_under_its_own_names(name):
    assert only(metrics=name).value == pytest.approx(1)


def test_arguments_come_from_defaults_then_inputs_then_metric_kwargs():
    misses = {"prediction": [PATH], "metrics": "miss_rate"}
    assert only(**misses).value == 0
    assert only(**misses, threshold=0.5).value == 1
    assert only(**misses, threshold=0.5, metric_kwargs={"Miss Rate": {"threshold": 3}}).value == 0
    assert only(metrics="ade", gt=PATH).value == 0
    assert (
        only(metrics="max_acceleration", metric_kwargs={"max_acceleration": {"dt": 1}}).value == 0
    )


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("kinematic_feasibility", {"positions": [0, 100], "max_velocity": 1}, 0),
        ("dynamic_feasibility", {"mass": 2, "accelerations": [9], "max_force": 1}, 0),
        ("time_to_collision", {"ego_state": TRUTH, "actor_state": [8, 0, 0, 0], "dt": 0.5}, 4),
        (
            "compounding_error_index",
            {"errors_or_predicted": PATH, "reference": [[0, 1]] * 5},
            2,
        ),
        ("goal_reaching_accuracy", {"positions": PATH, "goals": TRUTH}, 1),
        ("calibration_error", {"confidences": [0.5], "correctness": [1], "outcomes": [0]}, 0.5),
        ("nuscenes_min_ade_1", {"prediction": [PATH, TRUTH], "probabilities": [1, 0], "k": 2}, 1),
    ],
)
def test_optional_inputs_reach_the_metrics_that_name_them(name, inputs, expected):
    assert only(metrics=name, **inputs).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ground_truth": None}, "missing input: ground_truth"),
        ({"ground_truth": TRUTH[:3]}, "got pred (5, 2), gt (3, 2)"),
        ({"metric_kwargs": {"ade": {"oops": 1}}}, "oops"),
    ],
)
def test_a_metric_in_error_fails_its_threshold(arguments, message):
    result = evaluate(metrics="ade", thresholds={"ade": 9}, **arguments)
    (metric,) = result.results
    assert message in metric.error
    assert math.isnan(metric.value)
    assert (metric.threshold, metric.passed, result.strict_passed) == (9, False, False)
    assert only(metrics="ade", **arguments).passed is None


def test_a_misspelt_input_warns():
    with pytest.warns(InputWarning, match=r"no metric takes these inputs: max_velocty$"):
        evaluate(metrics="kinematic_feasibility", positions=PATH, max_velocty=1, mass=2)


def test_thresholds_follow_the_direction_and_include_their_end():
    thresholds = {"average_displacement_error": 1, "fde": 0.9, "smoothness_score": 1}
    result = evaluate(metrics=list(thresholds), thresholds=thresholds)
    assert [metric.passed for metric in result.results] == [True, False, True]


def test_a_threshold_on_a_metric_that_was_not_selected_warns():
    with pytest.warns(InputWarning, match="gate nothing: min_ade"):
        evaluate(metrics="ade", thresholds={"minade": 1})


def test_all_does_not_skip_a_gated_metric():
    result = evaluate(metrics="all", thresholds={"ade": 9, "collision_rate": 0})
    assert result.strict_passed is False
    assert result.get("collision_rate").error.startswith("missing input: actor_trajs")


@pytest.mark.parametrize(
    ("value", "higher", "passed"),
    [
        (math.inf, True, True),
        (math.inf, False, False),
        (-math.inf, False, False),
        (math.nan, True, False),
    ],
)
def test_only_a_favourable_plus_infinity_passes(value, higher, passed):
    assert custom(lambda pred: value, {"mine": 1}, higher_is_better=higher).passed is passed


@pytest.mark.parametrize(
    ("output", "value", "reduction"),
    [
        ([[3, 4], [0, 1], [math.nan, 0]], 3, "mean_norm"),
        ([1, 3, math.inf], 2, "mean"),
        ([], math.nan, "empty"),
    ],
)
def test_an_array_is_reduced(output, value, reduction):
    metric = custom(lambda pred: output)
    assert metric.value == pytest.approx(value, nan_ok=True)
    assert metric.metadata["reduction"] == reduction


def test_a_returned_result_is_kept_but_not_changed():
    returned = MetricResult("other", 2, "m", False, 1, {"note": "mine"})
    metric = custom(lambda pred: returned)
    assert (metric.name, metric.unit, metric.passed, metric.threshold) == ("mine", "m", False, 1)
    assert metric.metadata.items() >= {"note": "mine", "category": "own"}.items()
    assert returned.metadata == {"note": "mine"}


@pytest.mark.parametrize("fn", [lambda pred: None, lambda pred: {"a": 1}, lambda pred: 1 / 0])
def test_a_broken_metric_is_an_error_result(fn):
    assert custom(fn).metadata.keys() >= {"error", "error_type"}


def test_a_metric_cannot_edit_the_callers_path():
    custom(lambda pred: pred.fill(7) or 0)
    assert PATH[0, 0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prediction": [1, 2]}, "prediction must have shape"),
        ({"prediction": [[1e200, 0]]}, "beyond"),
        ({"ground_truth": [PATH]}, "ground_truth must have shape"),
        ({"prediction": None, "ground_truth": None}, "give a prediction"),
        ({"prediction": None}, "no metric applies"),
        ({"categories": "speed"}, "unknown category 'speed'"),
        ({"thresholds": {"ade": math.nan}}, "finite number"),
        ({"thresholds": {"ade": "low"}}, "finite number"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(EvaluationInputError, match=message):
        evaluate(**arguments)


@pytest.mark.parametrize(
    "arguments", [{"metrics": "adee"}, {"thresholds": {"adee": 1}}, {"metric_kwargs": {"adee": {}}}]
)
def test_a_misspelt_name_is_refused(arguments):
    with pytest.raises(UnknownMetricError, match="did you mean ade"):
        evaluate(**arguments)
