"""Running one metric on one sample, or on all samples, in blocks where it has a batched form."""

import math
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from robometrics.errors import EvaluationInputError, InputError, InputWarning
from robometrics.evaluator.jobs import PATH_NAMES, Job
from robometrics.evaluator.stacking import Positions, Stack, partition
from robometrics.pooling.means import SampleScores
from robometrics.results import MetricResult, Samples
from robometrics.results.metric import meets_threshold
from robometrics.schemas.arrays import Data, Floats, as_floats, to_floats
from robometrics.scoring.actors import as_actors, stack_actors
from robometrics.scoring.declaration import BuiltinMetric, Inputs, traits
from robometrics.scoring.distances import BLOCK_CELLS, norms

_MODE_WEIGHTS = ("probabilities", "log_weights")
_STACKABLE = frozenset({"actor_trajs", "actor_valid", *_MODE_WEIGHTS})
_GAPS = "the validity mask removes steps before the end, and this metric relies on each step's time"


@dataclass(frozen=True)
class Inapplicable:
    """The outcome of a metric whose inputs are missing or have the wrong shapes."""

    reason: str


def score_sample(
    job: Job, prediction: Data, truth: Data, inputs: Inputs
) -> MetricResult | Inapplicable:
    """Call the metric. Whatever it raises becomes an error result."""
    if not isinstance(job.definition, BuiltinMetric):  # users' code may write to its arguments
        prediction, truth = (None if path is None else path.copy() for path in (prediction, truth))
    pool = job.pool(prediction, truth, inputs)
    try:
        if reason := job.obstacle(pool):
            return Inapplicable(reason)
        return _as_result(job, job.definition.fn(**job.arguments(pool, inputs)))
    except Exception as error:
        kind = "ValueError" if type(error) is InputError else type(error).__name__  # as released
        return error_result(job, str(error) or kind, error_type=kind)


def error_result(job: Job, message: str, **details: str) -> MetricResult:
    definition = job.definition
    metadata = {"error": message, **details}
    return MetricResult(definition.name, math.nan, definition.unit, metadata=metadata)


def finish(job: Job, result: MetricResult) -> MetricResult:
    """Add the metric's traits and apply its threshold."""
    result.metadata = traits(job.definition) | result.metadata
    if job.threshold is not None:
        result.threshold = job.threshold
        result.passed = result.error is None and meets_threshold(
            result.value, job.threshold, job.definition.higher_is_better
        )
    return result


def _as_result(job: Job, output: Any) -> MetricResult:
    name, unit = job.definition.name, job.definition.unit
    if isinstance(output, MetricResult):
        unit, metadata = output.unit or unit, dict(output.metadata)
        return MetricResult(name, output.value, unit, output.passed, output.threshold, metadata)
    if output is None:  # NumPy would read it as NaN
        raise TypeError("the metric returned None")
    array = to_floats(output, "the metric's value")
    if not array.ndim:
        return MetricResult(name, float(array), unit)
    if not array.size:
        return MetricResult(name, math.nan, unit, metadata={"reduction": "empty", "raw_value": []})
    vectors = array.ndim >= 2 and array.shape[-1] in (2, 3)
    entries = norms(array) if vectors else array
    finite = entries[np.isfinite(entries)]
    metadata = {
        "reduction": "mean_norm" if vectors else "mean",
        "shape": list(array.shape),
        "value_count": array.size,
        "raw_value": array.tolist(),
    }
    return MetricResult(name, finite.mean() if finite.size else math.nan, unit, metadata=metadata)


@dataclass(frozen=True)
class CheckedSamples:
    """Checked samples, with the inputs that they share and those that each has for itself."""

    samples: Samples
    stacks: list[Stack]
    shared: Inputs
    own: Mapping[str, Sequence[Any]]

    def inputs(self, position: int) -> dict[str, Any]:
        own = {name: column[position] for name, column in self.own.items()}
        return {**self.shared, **{name: value for name, value in own.items() if value is not None}}


def score_dataset(jobs: Sequence[Job], dataset: CheckedSamples) -> list[SampleScores]:
    """The metrics that applied to some sample, in the order in which they first did."""
    outcomes = (_Scorer(job, dataset).run() for job in jobs)
    found = [scores for scores in outcomes if scores is not None]
    if any(scores.skipped for scores in found):
        _check_skips(found, dataset)
    return sorted(found, key=_first_scored)


def _check_skips(found: Sequence[SampleScores], dataset: CheckedSamples) -> None:
    """Samples without a valid step are skipped on purpose; say if any others were."""
    scorable = set(np.concatenate([stack.positions for stack in dataset.stacks]).tolist())
    skips = {scores.name: scorable.intersection(scores.skipped) for scores in found}
    if left_out := scorable.intersection(*skips.values()):
        name = dataset.samples.name(min(left_out))
        raise EvaluationInputError(f"sample {name}: no metric applies to its inputs")
    if partial := [name for name, skipped in skips.items() if skipped]:
        first = dataset.samples.name(min(skips[partial[0]]))
        message = f"{', '.join(partial)}: left out samples that do not suit, such as {first}"
        warnings.warn(message, InputWarning, stacklevel=4)


def _first_scored(scores: SampleScores) -> int:
    gaps = (at for at, position in enumerate(scores.skipped) if at != position)
    return next(gaps, len(scores.skipped))


class _Scorer:
    """Collects one metric's outcomes over a dataset."""

    def __init__(self, job: Job, dataset: CheckedSamples) -> None:
        self.job, self.dataset, definition = job, dataset, job.definition
        self.varying = [name for name in dataset.own if name in job.parameters - {*job.overrides}]
        explicit = {*dataset.shared, *dataset.own, *job.overrides}
        self.uses_paths = bool(job.parameters & PATH_NAMES - explicit)
        self.batch: Callable[..., Floats] | None = None
        # Paths that come as explicit inputs have been neither checked nor stacked.
        if isinstance(definition, BuiltinMetric) and not job.parameters & PATH_NAMES & explicit:
            self.batch = definition.batch
        values = np.full(dataset.samples.count, np.nan)
        self.scores = SampleScores(definition.name, values, definition.unit, traits(definition))
        self.attempted = np.zeros(len(values), dtype=bool)
        self.inapplicable: list[tuple[Stack, Positions, str]] = []

    def run(self) -> SampleScores | None:
        for stack in self.dataset.stacks:
            for rows in self._alike(stack):
                self._score_alike(stack, rows)
        if not (self.job.named or self.attempted.any()):
            return None
        # A gate must not pass, nor a mean improve, because awkward samples dropped out.
        for stack, rows, reason in self.inapplicable:
            if self.job.named or stack.predictions is None:
                self._fail(stack.positions[rows], reason)
        self.scores.skipped = np.flatnonzero(~self.attempted).tolist()
        if self.job.threshold is not None:
            self._warn_of_undefined()
        return self.scores

    def _warn_of_undefined(self) -> None:
        undefined = np.isnan(self.scores.values) & self.attempted
        undefined[list(self.scores.errors)] = False
        if undefined.any():
            warnings.warn(
                f"{self.scores.name}: undefined on {undefined.sum()} of {len(undefined)} samples, "
                "which its threshold does not cover",
                InputWarning,
                stacklevel=7,
            )

    def _alike(self, stack: Stack) -> list[Positions]:
        """Rows that agree in every input that cannot be stacked."""
        if not self.varying:
            return [np.arange(len(stack.positions))]
        columns = [(name, self.dataset.own[name]) for name in self.varying]
        return partition(
            tuple(_likeness(name, column[position]) for name, column in columns)
            for position in stack.positions.tolist()
        )

    def _score_alike(self, stack: Stack, rows: Positions) -> None:
        inputs = self.dataset.inputs(stack.positions[rows[0]])
        # A built-in metric's test looks only at shapes, so the first row speaks for all.
        builtin = isinstance(self.job.definition, BuiltinMetric)
        if builtin and (reason := self.job.obstacle(self.job.pool(*stack.at(rows[0]), inputs))):
            self.inapplicable.append((stack, rows, reason))
            return
        size = self._block_size(stack, rows, inputs)
        for start in range(0, len(rows), size):
            block = rows[start : start + size]
            if not self._score_block(stack, block, inputs):
                for row in block.tolist():
                    self._score_row(stack, row)
        if stack.has_gaps and self.uses_paths and not self.job.definition.allows_gaps:
            positions = stack.positions[rows]
            self._fail(positions[self.attempted[positions]], _GAPS)

    def _block_size(self, stack: Stack, rows: Positions, inputs: Inputs) -> int:
        cells = max((points.size for points in stack.at(0) if points is not None), default=1)
        scenes = [inputs.get("actor_trajs")] if "actor_trajs" in self.job.parameters else []
        if "actor_trajs" in self.varying:
            scenes = [self.dataset.own["actor_trajs"][at] for at in stack.positions[rows].tolist()]
        crowd = max([1, *(len(scene) for scene in scenes if isinstance(scene, Sized))])
        return max(1, BLOCK_CELLS // (cells * crowd))

    def _score_block(self, stack: Stack, rows: Positions, inputs: Inputs) -> bool:
        """Whether the rows could be scored at once. If not, one by one finds which are at fault."""
        if self.batch is None:
            return False
        positions = stack.positions[rows]
        adjacent = rows[-1] - rows[0] + 1 == len(rows)
        paths = stack.at(slice(rows[0], rows[-1] + 1) if adjacent else rows)
        arguments = self.job.arguments(self.job.pool(*paths, inputs), inputs)
        try:
            values = self.batch(**self._stacked(arguments, positions))
        except (ArithmeticError, TypeError, ValueError, Warning):
            return False
        if values.ndim > 1:  # a value or a vector per step, reduced as a single sample's would be
            values = (norms(values) if values.ndim == 3 else values).mean(axis=1)
        self.scores.values[positions], self.attempted[positions] = values, True
        return True

    def _stacked(self, arguments: dict[str, Any], positions: Positions) -> dict[str, Any]:
        """Give actors and mode weights a first axis: one row per sample, or one for them all."""

        def column(name: str, count: int) -> list[Any]:
            shared = arguments.pop(name, None)
            if name not in self.varying:
                return [shared] * count
            return [self.dataset.own[name][position] for position in positions.tolist()]

        count = len(positions) if _STACKABLE.intersection(self.varying) else 1
        if "actor_trajs" in arguments:
            scenes = zip(column("actor_trajs", count), column("actor_valid", count), strict=True)
            arguments["actor_trajs"] = stack_actors([as_actors(*scene) for scene in scenes])
        for name in _MODE_WEIGHTS:
            if name in arguments:
                arguments[name] = as_floats(column(name, count), name)
        return arguments

    def _score_row(self, stack: Stack, row: int) -> None:
        position = stack.positions[row]
        outcome = score_sample(self.job, *stack.at(row), self.dataset.inputs(position))
        if isinstance(outcome, Inapplicable):
            self.inapplicable.append((stack, np.array([row]), outcome.reason))
        elif outcome.error is not None:
            self._fail(stack.positions[[row]], outcome.error)
        else:
            self.scores.values[position], self.attempted[position] = outcome.value, True
            self.scores.unit = outcome.unit
            if outcome.passed is not None:
                self.scores.verdicts.append(outcome.passed)

    def _fail(self, positions: Positions, reason: str) -> None:
        self.scores.values[positions], self.attempted[positions] = np.nan, True
        for position in positions.tolist():
            self.scores.errors[position] = f"sample {self.dataset.samples.name(position)}: {reason}"


def _likeness(name: str, value: Data) -> Hashable:
    if name in _STACKABLE:
        return value is None
    return ("number", value) if isinstance(value, int | float) else id(value)
