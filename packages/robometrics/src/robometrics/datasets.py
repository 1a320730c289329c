"""Scoring predictions stored in files against ground truth stored in files."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from robometrics.errors import EvaluationInputError, InputError, InputWarning
from robometrics.evaluator import Evaluator
from robometrics.evaluator.forecasts import BENCHMARKS, Benchmark
from robometrics.io.columns import Roles, is_identifier, merged_roles, warn_of_ignored
from robometrics.io.dataset import Dataset, step_mask
from robometrics.io.dataset_files import load_dataset, read_file
from robometrics.io.files import PathLike
from robometrics.io.tables import TABLE_SUFFIXES
from robometrics.pooling.intervals import check_confidence
from robometrics.registry import registry
from robometrics.results import EvaluationResult

__all__ = ["evaluate_files"]

_PANDAS_INDEX = {"unnamed column 1", "__index_level_0__"}

Rows = list[int | None]
"""For each sample of the ground truth, the position of its prediction, if it has one."""


def evaluate_files(
    pred: PathLike,
    gt: PathLike,
    *,
    metrics: str | Sequence[str] = "all",
    thresholds: Mapping[str, float] | None = None,
    format: str = "auto",
    id_column: str | None = None,
    group_by: str | None = None,
    inputs: Mapping[str, Any] | None = None,
    resamples: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    benchmark: str | None = None,
) -> EvaluationResult:
    """Score one trajectory, or a whole dataset, in any form that `load_dataset` reads.

    Samples pair by id, or by position between stacked arrays. A sample without a prediction
    is kept, as an error, so it fails every threshold. The labels of `gt` become slices.

    Args:
        format: How to read `gt`.
        group_by: The label of `gt` whose values are independent, or `none`.
        inputs: Further metric inputs, shared by all samples, such as `dt`.
        resamples: Draws for a bootstrap interval of each mean; by default there is none.
        benchmark: `av2`, `av2-multi`, `nuscenes` or `eth-ucy`. It supplies the metrics, their
            averaging, and the format of `gt` if that is `auto`.
    """
    check_confidence(confidence)
    rules = None if benchmark is None else _benchmark(benchmark, metrics, resamples)
    if rules is not None:
        metrics, format = rules.metrics, rules.truth_format if format == "auto" else format
    _check_inputs(inputs or {}, metrics)
    truth, predicted = _load_both(gt, format, pred, id_column)
    columns = _report_columns(predicted, truth)
    if rules is not None:
        truth, predicted = rules.truth(truth), rules.predictions(predicted)
    _warn_of_ties(predicted, metrics)
    options: dict[str, Any] = {"metrics": metrics, "thresholds": thresholds, **(inputs or {})}
    is_one = truth.single and predicted.single and truth.valid is None and predicted.valid is None
    try:
        if is_one and rules is None:
            if group_by or resamples:
                raise InputError("one trajectory has no groups or intervals; give a dataset")
            result = _evaluate_one(predicted, truth, options)
        else:
            options |= _grouping(truth, group_by) | {"bootstrap_seed": seed}
            options |= {"bootstrap_ci": resamples, "ci_alpha": round(1 - confidence, 12)}
            result = _evaluate_all(predicted, truth, options, rules)
    except EvaluationInputError as error:
        raise InputError(f"{pred} against {gt}: {error}") from error
    result.metadata |= {"columns": columns} if columns else {}
    return result


def _load_both(
    gt: PathLike, format: str, pred: PathLike, id_column: str | None
) -> tuple[Dataset, Dataset]:
    if Path(pred).suffix.lower() not in TABLE_SUFFIXES:  # how to read an array depends on the truth
        truth = load_dataset(gt, format, id_column=id_column)
        return truth, load_predictions(pred, truth, id_column)
    with ThreadPoolExecutor(1) as beside:  # pyarrow and NumPy release the interpreter's lock
        predicted = beside.submit(load_dataset, pred, id_column=id_column)
        return load_dataset(gt, format, id_column=id_column), predicted.result()


def _benchmark(name: str, metrics: str | Sequence[str], resamples: int | None) -> Benchmark:
    if name not in BENCHMARKS:
        raise InputError(f"unknown benchmark {name!r}; use {', '.join(BENCHMARKS)}")
    if metrics != "all":
        raise InputError(f"the benchmark {name} chooses the metrics, so do not name any")
    if resamples is not None and BENCHMARKS[name].averaged_over:
        raise InputError(f"the benchmark {name} is no mean over samples, and has no bootstrap")
    return BENCHMARKS[name]


def _report_columns(predicted: Dataset, truth: Dataset) -> dict[str, Roles]:
    """Warn of ignored columns. Only the truth's labels are used."""
    own = {role: names for role, names in predicted.columns.items() if role != "labels"}
    labels = [name for name in predicted.columns.get("labels", ()) if name not in truth.labels]
    found = {
        "gt": merged_roles([truth.columns]),
        "pred": merged_roles([own, {"ignored": labels} if labels else {}]),
    }
    for dataset, roles in zip((truth, predicted), found.values(), strict=True):
        is_one = dataset.single or "id" not in roles
        advice = "; if it holds several trajectories, and not one, give --id-column" * is_one
        if parts := [n for n in roles.get("ignored", ()) if not is_one and _is_id_part(n)]:
            advice = (
                f"; if the ids start again with each {parts[0]}, several trajectories are read as "
                f"one, so give --id-column {parts[0]},{roles['id'][0]}"
            )
        # Beside an id column, the index that pandas saves tells nothing more.
        if not is_one and "ignored" in roles and set(roles["ignored"]) <= _PANDAS_INDEX:
            roles["index"] = roles.pop("ignored")
        warn_of_ignored(dataset.name, roles, advice)
    return {side: roles for side, roles in found.items() if roles}


def _is_id_part(name: str) -> bool:
    return name.casefold() == "scenario" or is_identifier(name)


def _warn_of_ties(predicted: Dataset, metrics: str | Sequence[str]) -> None:
    if "nuscenes_" not in str(metrics).lower():
        return
    weights = (np.ravel(own) for own in predicted.inputs.get("probabilities", ()))
    if tied := sum(len(set(own.tolist())) < len(own) for own in weights):
        warnings.warn(
            f"{predicted.name}: {tied} samples have tied probabilities; the later mode ranks "
            "first here, but the order in nuScenes' devkit can depend on the processor",
            InputWarning,
            stacklevel=3,
        )


def load_predictions(path: PathLike, truth: Dataset, id_column: str | None = None) -> Dataset:
    """Against one true trajectory, an array of three axes is its modes rather than a dataset."""
    if truth.single and not Path(path).is_dir():
        return read_file(path, id_column=id_column, single=True)
    return load_dataset(path, id_column=id_column)


def pair_samples(predicted: Dataset, truth: Dataset) -> Rows:
    if predicted.ids is not None and truth.ids is not None:
        position = {name: row for row, name in enumerate(predicted.ids)}
        return [position.get(name) for name in truth.ids]
    for side, other in (predicted, truth), (truth, predicted):
        # Folders and tables have no order of their own to pair by.
        if side.ids is not None and len(side) > 1 and not isinstance(side.trajectories, np.ndarray):
            raise InputError(
                f"{other.name}: has no ids to pair with those of {side.name}; "
                "give it an id column, or save a .npz with an array named ids"
            )
    if len(predicted) != len(truth):
        raise InputError(
            f"{predicted.name}: {len(predicted)} samples, but {truth.name} has {len(truth)}; "
            "without ids they pair by position, so the counts must be equal"
        )
    return list(range(len(truth)))


def _check_inputs(inputs: Mapping[str, Any], metrics: str | Sequence[str]) -> None:
    """A misspelt input would leave its metric on the default, and score without complaint."""
    if not inputs:
        return
    names = [metrics] if isinstance(metrics, str) else metrics
    chosen = registry.list_metrics() if metrics == "all" else map(registry.get, names)
    known = {name for metric in chosen for name in inspect.signature(metric.fn).parameters}
    for name in inputs:
        if name not in known:
            raise InputError(f"input {name!r}: the metrics take only {', '.join(sorted(known))}")


def _evaluate_one(predicted: Dataset, truth: Dataset, options: dict[str, Any]) -> EvaluationResult:
    _warn_of_other_times(predicted, truth, [0])
    own = {name: values[0] for name, values in {**truth.inputs, **predicted.inputs}.items()}
    return Evaluator().evaluate(
        prediction=predicted.trajectories[0], ground_truth=truth.trajectories[0], **own | options
    )


def _evaluate_all(
    predicted: Dataset, truth: Dataset, options: dict[str, Any], rules: Benchmark | None
) -> EvaluationResult:
    rows = pair_samples(predicted, truth)
    counts = _count_unpaired(predicted, truth, rows)
    _check_masks(predicted, truth, rows)
    _warn_of_other_times(predicted, truth, rows)
    own_inputs = {name: _in_order(values, rows) for name, values in predicted.inputs.items()}
    data = {
        "predictions": _in_order(predicted.trajectories, rows),
        "ground_truths": truth.trajectories,
        "sample_ids": truth.ids or predicted.ids,
        "slices": truth.labels,
        "valid": truth.valid,
        "per_sample": {**truth.inputs, **own_inputs},
        **options,
    }
    result = rules.evaluate(data) if rules else Evaluator().evaluate_dataset(**data)
    result.metadata["pairing"] = counts
    return result


def _in_order(values: Any, rows: Rows) -> Any:
    if isinstance(values, np.ndarray) and None not in rows:
        return values if rows == list(range(len(values))) else values[np.array(rows)]
    return [None if row is None else values[row] for row in rows]


def _grouping(truth: Dataset, group_by: str | None) -> dict[str, Any]:
    unit = group_by or truth.group_by
    if unit is None or unit.casefold() == "none":
        return {}
    if unit not in truth.labels:
        unit = next((name for name in truth.labels if name.casefold() == unit.casefold()), unit)
    if unit not in truth.labels:
        raise InputError(
            f"{truth.name}: no label {unit!r} with one value per sample to group by; "
            f"it has {', '.join(truth.labels) or 'none'}"
        )
    return {"groups": truth.labels[unit], "group_unit": unit}


def _count_unpaired(predicted: Dataset, truth: Dataset, rows: Rows) -> dict[str, int]:
    missing = [name for name, row in zip(truth.ids or (), rows, strict=False) if row is None]
    matched = len(truth) - len(missing)
    extra = sorted(set(predicted.ids or ()) - set(truth.ids or predicted.ids or ()))
    problems = [
        f"{len(names)} {what} (first: {names[0]!r})"
        for names, what in (
            (missing, f"of {len(truth)} samples have no prediction and count as failed"),
            (extra, "predictions have no ground truth and are not scored"),
        )
        if names
    ]
    if not matched:
        problems.insert(0, f"NO id in common with {truth.name}")
    if problems:
        warnings.warn(f"{predicted.name}: {'; '.join(problems)}", InputWarning, stacklevel=4)
    return {"matched": matched, "missing": len(missing), "extra": len(extra)}


def _check_masks(predicted: Dataset, truth: Dataset, rows: Rows) -> None:
    """Only the ground truth may excuse a step: a prediction could otherwise hide its worst."""
    if predicted.valid is None:
        return
    for sample, row in enumerate(rows):
        if row is not None:
            given, needed = step_mask(predicted, row) != 0, step_mask(truth, sample) != 0
            if given.shape == needed.shape and (needed & ~given).any():
                raise InputError(
                    f"{predicted.name}: sample {truth.ids[sample] if truth.ids else sample}: "
                    f"marks a step as not valid that counts in {truth.name}"
                )


def _warn_of_other_times(predicted: Dataset, truth: Dataset, rows: Rows) -> None:
    if predicted.times is None or truth.times is None:
        return
    for true_times, row in zip(truth.times, rows, strict=True):
        times = true_times if row is None else predicted.times[row]
        if times.tobytes() == true_times.tobytes():
            continue
        if times.shape == true_times.shape and np.abs(times - true_times).max() > 1e-6:
            warnings.warn(
                f"{predicted.name}: steps pair by order, but its times ({times[0]:.10g} to "
                f"{times[-1]:.10g}) are not those of {truth.name} ({true_times[0]:.10g} to "
                f"{true_times[-1]:.10g})",
                InputWarning,
                stacklevel=4,
            )
            return
