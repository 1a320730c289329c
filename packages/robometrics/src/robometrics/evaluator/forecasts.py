"""Forecasting benchmarks: each one's truth, number of modes, metrics and averaging."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.evaluator.evaluator import Evaluator
from robometrics.evaluator.stacking import partition
from robometrics.io.dataset import Dataset
from robometrics.io.forecasting import check_probabilities
from robometrics.pooling.means import SampleScores, pool_dataset
from robometrics.results import EvaluationResult
from robometrics.results.evaluation import sample_array
from robometrics.results.metric import AVERAGED_OVER
from robometrics.scoring.worlds import OF_SCENARIOS, OF_TRACKS, world_scores

_ETH_UCY_SCENES = 5
_UNIV = ("students001", "students003")


@dataclass(frozen=True)
class Benchmark:
    """One benchmark's rules.

    Attributes:
        metrics: What the evaluator scores on each sample.
        ranked: Whether modes need probabilities.
        averaged_over: The label over whose values `pooled` averages, if not over samples.
        pooled: Makes the benchmark's metrics from the evaluator's, given the paired predictions.
    """

    name: str
    truth_format: str
    most_modes: int
    metrics: tuple[str, ...]
    ranked: bool = True
    averaged_over: str | None = None
    pooled: "Callable[[EvaluationResult, Mapping[str, Any]], list[SampleScores]] | None" = None

    def truth(self, truth: Dataset) -> Dataset:
        """The ground truth, with the labels that the averaging needs."""
        if self.averaged_over is not None and self.averaged_over not in truth.labels:
            raise InputError(f"{truth.name}: {self.name} needs the label {self.averaged_over}")
        if self.averaged_over != "scene":
            return truth
        scenes = ["univ" if scene.startswith(_UNIV) else scene for scene in truth.labels["scene"]]
        if len(set(scenes)) != _ETH_UCY_SCENES:
            warnings.warn(
                f"{truth.name}: papers average over {_ETH_UCY_SCENES} scenes, but it has "
                f"{len(set(scenes))}: {', '.join(sorted(set(scenes)))}",
                InputWarning,
                stacklevel=3,
            )
        return replace(truth, labels={**truth.labels, "scene": scenes})

    def predictions(self, predicted: Dataset) -> Dataset:
        """Modes with their probabilities; for Argoverse 2, the likeliest first."""
        modes = [paths if paths.ndim > 2 else paths[None] for paths in predicted.trajectories]
        if (most := max(map(len, modes))) > self.most_modes:
            raise InputError(
                f"{predicted.name}: has {most} modes, but {self.name} allows {self.most_modes}"
            )
        if not self.ranked:
            return replace(predicted, trajectories=_like(predicted.trajectories, modes))
        weights = predicted.inputs.get("probabilities", [np.ones(1)] * len(modes))
        if any(np.shape(own) != (len(paths),) for own, paths in zip(weights, modes, strict=True)):
            raise InputError(f"{predicted.name}: {self.name} needs one probability per mode")
        if self.truth_format.startswith("av2"):
            check_probabilities(predicted.name, predicted.ids, weights)
            orders = [np.argsort(-own, kind="stable") for own in weights]
            modes = [paths[order] for paths, order in zip(modes, orders, strict=True)]
            weights = [own[order] for own, order in zip(weights, orders, strict=True)]
        inputs = {**predicted.inputs, "probabilities": weights}
        return replace(predicted, trajectories=_like(predicted.trajectories, modes), inputs=inputs)

    def evaluate(self, data: Mapping[str, Any]) -> EvaluationResult:
        """Score the arguments of `evaluate_dataset`. Results with different K stay comparable."""
        thresholds = {name.casefold(): value for name, value in (data["thresholds"] or {}).items()}
        if self.pooled is None:
            _check_thresholds(thresholds, self.metrics)
        scored = Evaluator().evaluate_dataset(
            **{**data, "thresholds": None if self.pooled else thresholds}
        )
        samples, made = scored.samples, scored.provenance
        assert samples is not None
        assert made is not None
        if self.pooled is not None:
            scores = self.pooled(scored, data)
            _check_thresholds(thresholds, [each.name for each in scores])
            scored = pool_dataset(
                scores, samples, thresholds=thresholds, fingerprints=made.fingerprints
            )
        settings = {
            key: value for key, value in made.settings.items() if not key.endswith(".modes")
        }
        scored.metadata["provenance"]["settings"] = settings | {"benchmark": self.name}
        return scored


def _check_thresholds(thresholds: Mapping[str, float], names: Sequence[str]) -> None:
    """`min_ade` for `av2_min_ade` is an easy slip, and would gate nothing."""
    if unknown := [name for name in thresholds if name not in names]:
        raise InputError(f"unknown threshold {unknown[0]!r}; use {', '.join(names)}")


def _like(original: object, modes: list[np.ndarray]) -> Any:
    """A stacked array has an order by which it can be paired, and a list has none."""
    return np.array(modes) if isinstance(original, np.ndarray) else modes


def _by_scene(scored: EvaluationResult, _: Mapping[str, Any]) -> list[SampleScores]:
    return [
        SampleScores(
            metric.name,
            sample_array(scored, metric.name),
            metric.unit,
            {key: metric.metadata[key] for key in ("category", "description", "higher_is_better")}
            | {AVERAGED_OVER: "scene"},
            scored.sample_errors(metric.name),
        )
        for metric in scored.results
    ]


def _by_world(scored: EvaluationResult, data: Mapping[str, Any]) -> list[SampleScores]:
    assert scored.samples is not None
    scenarios, failed = scored.samples.slices["scenario"], scored.sample_errors("min_fde")
    declared = OF_SCENARIOS | OF_TRACKS
    errors: dict[int, str] = {}
    values = np.full((len(scenarios), len(declared)), np.nan)
    columns = data["predictions"], data["ground_truths"], data["per_sample"]["probabilities"]
    for positions in partition(scenarios):
        rows = positions.tolist()
        if reasons := [failed[row] for row in rows if row in failed]:
            errors |= dict.fromkeys(rows, reasons[0])  # a world needs every track
            continue
        modes, truths, weights = ([column[row] for row in rows] for column in columns)
        if not _are_alike(weights) or len({np.shape(truth) for truth in truths}) > 1:
            raise InputError(
                f"scenario {scenarios[rows[0]]}: its tracks must have the same steps and "
                "probabilities, because mode k of every track is one world"
            )
        values[rows] = world_scores(np.array(modes), np.array(truths), weights[0])
    scores = []
    for column, (name, scale) in zip(values.T, declared.items(), strict=True):
        traits = {"category": "prediction", "higher_is_better": False, "scale": scale.stored()}
        traits |= {AVERAGED_OVER: "scenario"} if name in OF_SCENARIOS else {}
        scores.append(
            SampleScores(name, column, "ratio" if scale.is_rate else "meters", traits, errors)
        )
    return scores


def _are_alike(weights: Sequence[np.ndarray]) -> bool:
    return len(set(map(len, weights))) == 1 and bool(np.ptp(weights, axis=0).max() <= 1e-5)


_AV2 = ("av2_min_ade", "min_fde", "av2_miss_rate", "av2_brier_min_fde")
_AV2_LIKELIEST = ("av2_ade_1", "av2_fde_1", "av2_miss_rate_1")
_NUSCENES = [f"nuscenes_{m}_{k}" for m in ("min_ade", "min_fde", "miss_rate") for k in (1, 5, 10)]

BENCHMARKS = {
    each.name: each
    for each in (
        Benchmark("av2", "av2", 6, _AV2 + _AV2_LIKELIEST),
        Benchmark("av2-multi", "av2-scored", 6, ("min_fde",), True, "scenario", _by_world),
        Benchmark("nuscenes", "auto", 25, tuple(_NUSCENES)),
        Benchmark("eth-ucy", "eth-ucy", 20, ("min_ade", "min_fde"), False, "scene", _by_scene),
    )
}
