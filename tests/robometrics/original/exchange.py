"""A history that version 0.3.1 and ours can both make. Run as a script, it prints the JSON."""

from robometrics import EvaluationHistory, Evaluator

TRUTH = [[0, 0], [1, 0], [2, 0]]
PATHS = [[[0, 0], [1, 1], [2, 3]], [[0, 1], [1, 1], [2, 1]]]


def history():
    """An array value, an infinite one, an error, both verdicts, and a dataset with an interval."""
    single = Evaluator().evaluate(
        prediction=PATHS[0],
        ground_truth=TRUTH,
        actor_trajs=[],
        metrics=["ade", "fde", "curvature", "min_distance_to_actors", "jerk_cost"],
        thresholds={"ade": 2, "fde": 2},
    )
    dataset = Evaluator().evaluate_dataset(
        predictions=PATHS,
        ground_truths=[TRUTH] * 2,
        metrics=["ade", "fde"],
        thresholds={"ade": 2},
        bootstrap_ci=100,
    )
    made = EvaluationHistory()
    made.record(1, single, "single")
    made.record(2, dataset, "dataset")
    return made


if __name__ == "__main__":
    print(history().to_json())
