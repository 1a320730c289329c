import numpy as np
import pytest

from robometrics import Evaluator, InputWarning

RNG = np.random.default_rng(0)
TRUTHS = RNG.normal(size=(12, 5, 2))
MODES = RNG.normal(size=(12, 6, 5, 2))
ROAD = [[[0, 0], [9, 0], [0, 9]], [[0, 0], [-9, 0], [-9, -9], [0, -9]]]


def run(**arguments):
    defaults = {"predictions": MODES, "ground_truths": TRUTHS, "metrics": ["min_ade", "miss_rate"]}
    return Evaluator().evaluate_dataset(**defaults | arguments)


@pytest.mark.parametrize(
    "change",
    [
        {"predictions": MODES + 1},
        {"predictions": [None, *MODES[1:]]},
        {"ground_truths": TRUTHS.tolist()},
        {"ground_truths": np.asfortranarray(TRUTHS)},
        {"valid": np.ones((12, 5))},
        {
            "predictions": MODES[::-1],
            "ground_truths": TRUTHS[::-1],
            "sample_ids": range(11, -1, -1),
        },
        {
            "predictions": [*MODES[:0:-1], None],
            "ground_truths": TRUTHS[::-1],
            "sample_ids": range(11, -1, -1),
        },
        {"threshold": 2},
        {"thresholds": {"min_ade": 1}, "bootstrap_ci": 100},
        {"metrics": ["min_ade", "displacement_at_k"], "k": 2},
    ],
)
def test_results_of_the_same_task_match(change):
    assert run().mismatches(run(**change)) == []


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"ground_truths": TRUTHS[::-1]}, "truth fingerprint"),
        ({"ground_truths": TRUTHS * [1, -1]}, "truth fingerprint"),
        ({"valid": np.tile([1, 1, 1, 1, 0], (12, 1))}, "truth fingerprint"),
        ({"threshold": 1.5}, "miss_rate.threshold: 2.0 against 1.5"),
        ({"metric_kwargs": {"miss_rate": {"threshold": 3}}}, "miss_rate.threshold"),
        ({"per_sample": {"threshold": [1.0] * 12}}, "miss_rate.threshold"),
        ({"predictions": MODES[:, :3]}, "min_ade.modes: 6 against 3"),
    ],
)
def test_compare_warns_of_another_truth_or_setting(change, named):
    with pytest.warns(InputWarning, match=named):
        run().compare(run(**change))


def test_maps_are_fingerprinted_and_actors_are_not():
    def drive(road, actors):
        return Evaluator().evaluate(
            prediction=TRUTHS[0], drivable_polygons=road, actor_trajs=actors
        )

    assert drive(ROAD, TRUTHS[1:]).mismatches(drive(ROAD, TRUTHS[2:])) == []
    (difference,) = drive(ROAD, []).mismatches(drive(ROAD[:1], []))
    assert difference.startswith("offroad_rate.drivable_polygons fingerprint")


def test_one_sample_has_the_fingerprint_of_a_dataset_of_one():
    single = Evaluator().evaluate(prediction=MODES[0], ground_truth=TRUTHS[0])
    assert single.mismatches(run(predictions=MODES[:1], ground_truths=TRUTHS[:1])) == []
