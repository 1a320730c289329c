"""Seeded calls on which version 0.3.1 and ours must agree. Run as a script, it prints the outcomes.

It uses only the public names that both have, and stays clear of the faults that we correct.
"""

import inspect
import json
import sys
import warnings

import numpy as np

import robometrics

FREE_TEXT = {"description", "reference", "warning", "error", "input_schema", "limitations"}
OURS_ONLY = {"provenance", "skipped_samples", "inf_samples", "robometrics_version", "timestamp"}


def walk(rng, *shape):
    return np.cumsum(rng.normal(0.4, 0.6, shape), axis=-2)


def polygon(rng):
    angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 9)))
    ring = rng.uniform(1, 4, (len(angles), 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return ring + rng.normal(1, 1, 2)


def inputs(rng):
    """A value for every parameter name, in shapes that fit each other."""
    steps, dims, modes = rng.integers(1, 9), rng.integers(2, 4), rng.integers(1, 5)
    lengths = rng.integers(3, 10, rng.integers(0, 4))
    series = (steps, rng.integers(1, 5)) if rng.random() < 0.5 else (2, steps, 3)
    paths = ("pred", "gt", "ref", "traj", "ego_traj", "ee_traj", "target_traj", "positions")
    rows = ("goals", "accelerations", "forces", "torques", "tangential_forces", "contact_forces")
    points = ("samples", "points", "behaviors", "joint_angles")
    masks = ("opportunities", "successes", "attempts", "outcomes", "correctness", "interventions")
    limits = ("accel", "jerk", "curvature", "velocity", "acceleration", "force", "torque")
    sizes = ("dt", "ego_radius", "actor_radius", "threshold", "tolerance", "mass", "cell_size")
    weights = rng.dirichlet(np.ones(modes))
    return {
        **{name: walk(rng, steps, dims) for name in paths + rows + points},
        **{name: walk(rng, *series) for name in ("predicted", "reference", "actions")},
        **{name: rng.random(steps) < 0.5 for name in (*masks, "collision_mask")},
        **{f"max_{name}": rng.uniform(0.5, 4) for name in limits},
        **{name: rng.uniform(0.2, 1.5) for name in sizes},
        **{name: rng.random(steps) for name in ("confidences", "clearances", "failures")},
        **{name: rng.uniform(0, 3, steps) for name in ("normal_forces", "friction_coefficients")},
        "predictions": walk(rng, modes, steps, dims),
        "log_weights": np.log(weights),
        "k": int(rng.integers(1, 5)),
        "errors_or_predicted": rng.random(series) if len(series) == 2 else rng.random(steps),
        "actor_trajs": [walk(rng, length, dims) for length in lengths],
        "actor_dims": [rng.uniform(0.2, 2, (length, 2)) for length in lengths],
        "actor_yaws": [rng.uniform(-4, 4, length) for length in lengths],
        "ego_dims": rng.uniform(0.2, 2, 2),
        "ego_yaws": rng.uniform(-4, 4, steps),
        "ego_state": [*rng.normal(size=4), rng.random()],
        "actor_state": [*rng.normal(size=4) * 2, rng.random()],
        "lane_boundary": polygon(rng),
        "drivable_polygons": [polygon(rng) for _ in range(rng.integers(0, 3))],
        "timestamps": np.cumsum(rng.uniform(0.1, 1, steps)),
        "constraints": {"max_speed": 2.0, "max_accel": 3.0, "max_jerk": 9.0, "max_curvature": 2.0},
        "violations": rng.random((3, steps)) < 0.2,
        "bounds": [[-1, 3]] * dims,
        "bins": int(rng.integers(1, 6)),
        "n_bins": int(rng.integers(1, 12)),
        "max_pairs": int(rng.integers(1, 30)),
        "normalize": bool(rng.random() < 0.5),
        "mode": str(rng.choice(["longest", "mean"])),
        "aggregation": str(rng.choice(["max", "mean"])),
        "lower_limits": [-0.5] * dims,
        "upper_limits": [2.0] * dims,
    }


def arguments(definition, pool, seed):
    """The required arguments, and each optional one at random."""

    pool = {**pool, "ground_truth": pool["gt"]}
    if definition.name == "calibration_error":
        del pool["outcomes"]
    if definition.name == "compounding_error_index":
        pool["reference"] = pool["errors_or_predicted"] / 2
    chosen = {}
    for name, parameter in inspect.signature(definition.fn).parameters.items():
        if name not in ("gt", "ground_truth") or not {"gt", "ground_truth"} & chosen.keys():
            listed = name in (*definition.required_inputs, *definition.default_kwargs)
            lucky = np.random.default_rng([seed, *name.encode()]).random() < 0.8
            needed = parameter.default is parameter.empty or name == "ground_truth"
            if name in pool and (listed or needed or lucky):
                chosen[name] = pool[name]
    return chosen


def outcome(function, *args, **kwargs):
    try:
        return comparable(function(*args, **kwargs))
    except (ValueError, KeyError) as error:
        return "ValueError" if isinstance(error, ValueError) else "KeyError"


def comparable(value):
    if hasattr(value, "to_dict"):
        return comparable(value.to_dict())
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if key not in OURS_ONLY}
        return {key: "text" if key in FREE_TEXT else comparable(item) for key, item in kept.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [comparable(item) for item in value]
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value


def original_metrics():
    return robometrics.registry.list_metrics()[:60]


def function_calls(seed):
    pool = inputs(np.random.default_rng(seed))
    for definition in original_metrics():
        yield definition.name, outcome(definition.fn, **arguments(definition, pool, seed))


def evaluator_calls(seed):
    rng = np.random.default_rng(seed)
    pool, evaluator = inputs(rng), robometrics.Evaluator()
    _steps, dims = pool["gt"].shape
    scene = {name: pool[name] for name in ("dt", "ego_radius", "actor_radius", "lane_boundary")}
    scene |= {"actor_trajs": [walk(rng, 6, dims)], "drivable_polygons": [polygon(rng)]}
    path_categories = ["trajectory", "Comfort", "physics", "temporal"]
    modes_metrics = ["minade", "MIN-FDE", "miss_rate", "topk_trajectory_error", "min_ade"]
    one = {"prediction": pool["pred"], "ground_truth": pool["gt"], **scene}
    yield "path", outcome(evaluator.evaluate, **one, categories=[*path_categories, "safety"])
    yield (
        "named",
        outcome(evaluator.evaluate, **one, metrics=["fde", "min_ade", "task_success_rate"]),
    )
    limits = {"max_accel": 2.0, "metrics": "acceleration_limits_violated"}
    yield "limits", outcome(evaluator.evaluate, **one, **limits)

    truths = [walk(rng, length, dims) for length in rng.integers(4, 7, 12)]
    paths = [truth + rng.normal(size=truth.shape) for truth in truths]
    modes = [truth + rng.normal(size=(3, *truth.shape)) for truth in truths]
    drawn = {"ground_truths": truths, "bootstrap_ci": 150, "bootstrap_seed": seed, "ci_alpha": 0.1}
    safety = ["collision_rate", "min_distance_to_actors", "lane_departure_rate", "offroad_rate"]
    by_path = evaluator.evaluate_dataset(
        predictions=paths, categories=path_categories, thresholds={"ade": 1.3}, **drawn, **scene
    )
    by_modes = evaluator.evaluate_dataset(
        predictions=modes,
        metrics=modes_metrics,
        thresholds={"minfde": 0.8},
        metric_kwargs={"miss_rate": {"threshold": 0.7}},
        k=2,
        **drawn,
    )
    yield "paths", comparable(by_path)
    yield "modes", comparable(by_modes)
    yield (
        "safety",
        outcome(evaluator.evaluate_dataset, predictions=paths, metrics=safety, **drawn, **scene),
    )
    mixed = [paths[0][:-1], paths[1][:-1], *paths[2:]]
    yield (
        "mixed",
        outcome(evaluator.evaluate_dataset, predictions=mixed, categories="trajectory", **drawn),
    )
    yield (
        "unscorable",
        outcome(
            evaluator.evaluate_dataset,
            predictions=[modes[0], *paths[1:]],
            categories="trajectory",
            **drawn,
        ),
    )
    yield "tables", [by_path.to_markdown(), by_path.compare(by_modes).to_markdown()]
    yield "comparison", comparable(by_path.compare(by_modes))

    history = robometrics.EvaluationHistory()
    for step, (path, truth) in enumerate(zip(paths, truths, strict=True)):
        profile = robometrics.run_profile(
            "mobile_robot_safety", prediction=path, ground_truth=truth
        )
        history.record(step * 10, profile, label=f"run {step}" if step % 2 else None)
    yield "profile", comparable([profile.metadata, profile.summary(), profile.to_markdown()])
    yield "history", [history.to_markdown(), history.trend("ade"), history.best_step("fde")]


def declarations():
    fields = ("name", "category", "unit", "required_inputs", "aliases", "is_novel")
    for definition in original_metrics():
        declared = {field: getattr(definition, field) for field in (*fields, "higher_is_better")}
        if definition.name == "goal_reaching_accuracy":  # ours does not require its tolerance
            del declared["required_inputs"]
        yield definition.name, comparable(declared | {"defaults": dict(definition.default_kwargs)})


def outcomes(seeds):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = {f"declared {name}": value for name, value in declarations()}
        for seed in range(seeds):
            found |= {f"{name} {seed}": value for name, value in function_calls(seed)}
        for seed in range(seeds // 10):
            found |= {f"{name} {seed}": value for name, value in evaluator_calls(seed)}
    return found


if __name__ == "__main__":
    print(json.dumps(outcomes(int(sys.argv[1]))))
