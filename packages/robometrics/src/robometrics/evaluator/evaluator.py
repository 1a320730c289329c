"""The evaluator's two calls."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from robometrics._version import __version__
from robometrics.errors import EvaluationInputError
from robometrics.evaluator.conditions import record_conditions
from robometrics.evaluator.jobs import make_request, warn_of_unknown_inputs
from robometrics.evaluator.running import (
    CheckedSamples,
    Inapplicable,
    error_result,
    finish,
    score_dataset,
    score_sample,
)
from robometrics.evaluator.stacking import Stack, checked_sample, count_samples, stack_dataset
from robometrics.pooling.means import Bootstrap, pool_dataset
from robometrics.registry import MetricRegistry, registry
from robometrics.results import EvaluationResult, Samples
from robometrics.results.provenance import record_provenance
from robometrics.schemas import Trajectory
from robometrics.schemas.arrays import Data, unwrap


class Evaluator:
    """Runs a registry's metrics, by default the global one's, and applies thresholds to them."""

    def __init__(self, metric_registry: MetricRegistry | None = None) -> None:
        self.registry = registry if metric_registry is None else metric_registry

    def evaluate(
        self,
        *,
        prediction: Data = None,
        ground_truth: Data = None,
        metrics: str | Iterable[str] | None = "all",
        categories: str | Iterable[str] | None = None,
        thresholds: Mapping[str, float] | None = None,
        metric_kwargs: Mapping[str, Mapping[str, Any]] | None = None,
        **inputs: Any,
    ) -> EvaluationResult:
        """Score one sample.

        Args:
            prediction: A path (N, 2|3) or modes (K, T, 2|3).
            ground_truth: A path.
            metrics: Names, or `"all"` for every metric that applies to the inputs. A named metric
                that does not apply, or that raises, gives a result with `metadata["error"]`.
            categories: Limits `"all"` to the metrics of these categories.
            thresholds: By metric, the worst value that passes. A metric in error fails, and so
                does one that `"all"` would otherwise skip.
            metric_kwargs: By metric, arguments that only it gets.
            inputs: Further data and settings, such as `dt` or `actor_trajs`. Each reaches every
                metric with a parameter of its name.

        Raises:
            EvaluationInputError: The paths, categories or thresholds are bad, or nothing applies.
            UnknownMetricError: A name is not in the registry.
        """
        paths, inputs = checked_sample(prediction, ground_truth), _given(inputs)
        if prediction is None and ground_truth is None and not inputs:
            raise EvaluationInputError("give a prediction, a ground truth or some other input")
        request = make_request(self.registry, metrics, categories, thresholds, metric_kwargs)
        warn_of_unknown_inputs(self.registry, inputs, request.jobs)
        ran, results, skipped = [], [], []
        for job in request.jobs:
            outcome = score_sample(job, *paths, inputs)
            if isinstance(outcome, Inapplicable):
                if not job.named:
                    skipped.append(job.definition.name)
                    continue
                outcome = error_result(job, outcome.reason)
            ran.append(job)
            results.append(finish(job, outcome))
        request.check_outcome([result.name for result in results])

        dataset = CheckedSamples(Samples(1), [Stack.of_one(*paths)], inputs, {})
        metadata = {
            "robometrics_version": __version__,
            "selected_metrics": [job.definition.name for job in request.jobs],
            "skipped_metrics": skipped,
            "categories": request.categories,
            "provenance": record_provenance(*record_conditions(ran, dataset)),
        }
        return EvaluationResult(results, metadata)

    def evaluate_dataset(
        self,
        *,
        predictions: Data,
        ground_truths: Data,
        metrics: str | Iterable[str] | None = "all",
        categories: str | Iterable[str] | None = None,
        thresholds: Mapping[str, float] | None = None,
        metric_kwargs: Mapping[str, Mapping[str, Any]] | None = None,
        bootstrap_ci: int | None = None,
        ci_alpha: float = 0.05,
        bootstrap_seed: int | None = 0,
        bootstrap_per_metric: bool = False,
        sample_ids: Iterable[str | int] | None = None,
        groups: Iterable[str | int] | None = None,
        group_unit: str = "group",
        slices: Mapping[str, Iterable[str | int]] | None = None,
        per_sample: Mapping[str, Data] | None = None,
        valid: Data = None,
        **inputs: Any,
    ) -> EvaluationResult:
        """Score many samples, and report each metric's mean over its finite values.

        The arguments of `evaluate` mean the same here, and `inputs` are shared by all samples. A
        threshold applies to the mean, and also fails if any sample failed or is infinitely bad.

        Args:
            predictions: A stacked array, or a list whose entries may differ in length. None marks
                a missing prediction, which counts as a failed sample.
            ground_truths: Likewise, one per prediction.
            bootstrap_ci: How many resamples, at least 100, to draw for a percentile interval.
            ci_alpha: The interval's confidence is 1 − `ci_alpha`.
            bootstrap_seed: Seeds one generator, which serves the metrics in turn.
            bootstrap_per_metric: Seed afresh for each metric, so that their order plays no part.
            sample_ids: Unique names, by which a paired comparison matches samples.
            groups: Each sample's independent unit. Intervals then resample groups.
            group_unit: What a group is, such as `"seed"`.
            slices: By name, such as `"scene"`, one label per sample.
            per_sample: Inputs with one entry per sample, such as `actor_trajs` or `probabilities`.
            valid: One flag per sample and step. Other steps are removed from the prediction and the
                truth, and may hold NaN. A sample with no valid step is skipped.
        """
        bootstrap = Bootstrap(bootstrap_ci, ci_alpha, bootstrap_seed, bootstrap_per_metric)
        request = make_request(self.registry, metrics, categories, thresholds, metric_kwargs)
        own, inputs = _given(per_sample or {}), _given(inputs)
        if twice := [name for name in own if name in inputs]:
            raise EvaluationInputError(f"{twice[0]} is given both per sample and for all samples")
        warn_of_unknown_inputs(self.registry, [*inputs, *own], request.jobs)
        columns = {f"per_sample[{name!r}]": column for name, column in own.items()}
        count = count_samples(
            predictions=predictions,
            ground_truths=ground_truths,
            **_given({"valid": valid}),
            **columns,
        )
        samples = Samples.labelled(
            count, ids=sample_ids, groups=groups, group_unit=group_unit, slices=slices
        )
        stacks = stack_dataset(predictions, ground_truths, valid, samples)
        dataset = CheckedSamples(
            samples, stacks, inputs, {name: _entries(own[name]) for name in own}
        )

        scores = score_dataset(request.jobs, dataset)
        names = [metric.name for metric in scores]
        request.check_outcome(names)
        ran = [job for job in request.jobs if job.definition.name in names]
        settings, fingerprints = record_conditions(ran, dataset)
        result = pool_dataset(
            scores,
            samples,
            thresholds=request.thresholds,
            bootstrap=bootstrap,
            settings=settings,
            fingerprints=fingerprints,
        )
        result.metadata["categories"] = request.categories
        return result


def _given(inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _as_input(value) for name, value in inputs.items() if value is not None}


def _entries(column: Data) -> Sequence[Any]:
    return [_as_input(value) for value in unwrap(column)]


def _as_input(value: Any) -> Any:
    if isinstance(value, Iterator):  # more than one metric may read it
        return list(value)
    return value.array() if isinstance(value, Trajectory) else value
