"""Which metrics a call asks for, and the arguments that each one gets."""

import math
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from robometrics.errors import EvaluationInputError, InputWarning
from robometrics.registry import MetricRegistry
from robometrics.schemas.arrays import Data
from robometrics.scoring.declaration import Inputs, MetricDefinition, accepted_inputs
from robometrics.scoring.shapes import ShapeTest

PREDICTION_NAMES = ("prediction", "pred", "predictions", "traj", "trajectory", "ego_traj")
TRUTH_NAMES = ("ground_truth", "gt", "ref", "reference")
# Fed only to a metric that is asked for by name, so that "all" does not grow.
NAMED_PREDICTION_NAMES = ("predicted", "ee_traj")
NAMED_TRUTH_NAMES = ("target_traj",)
PATH_NAMES = frozenset(PREDICTION_NAMES + TRUTH_NAMES + NAMED_PREDICTION_NAMES + NAMED_TRUTH_NAMES)

Names = str | Iterable[str] | None


@dataclass(frozen=True)
class Job:
    """One metric as it was requested.

    Attributes:
        named: Whether the caller named or gated it, as opposed to asking for all that apply.
        overrides: Its entry in `metric_kwargs`.
    """

    definition: MetricDefinition
    named: bool
    threshold: float | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def parameters(self) -> set[str]:
        """Every name under which an input can reach the metric."""
        return accepted_inputs(self.definition)

    def pool(self, prediction: Data, truth: Data, inputs: Inputs) -> dict[str, Any]:
        """Everything on offer by name. Explicit inputs win over the prediction and the truth."""
        pool: dict[str, Any] = {}
        if prediction is not None:
            names = PREDICTION_NAMES + (NAMED_PREDICTION_NAMES if self.named else ())
            pool |= dict.fromkeys(names, prediction)
        if truth is not None:
            pool |= dict.fromkeys(TRUTH_NAMES + (NAMED_TRUTH_NAMES if self.named else ()), truth)
        return {**pool, **inputs, **self.overrides}

    def arguments(self, pool: Inputs, inputs: Inputs) -> dict[str, Any]:
        """The keyword arguments of the metric's function."""
        definition = self.definition
        return {
            **{name: pool[name] for name in definition.required_inputs if name in pool},
            **{name: pool.get(name, value) for name, value in definition.default_kwargs.items()},
            **{name: value for name, value in inputs.items() if name in self.parameters},
            **self.overrides,
        }

    def obstacle(self, pool: Inputs) -> str | None:
        """Why the metric does not apply to these inputs; None if it does."""
        definition = self.definition
        if definition.is_compatible(pool):
            return None
        if missing := [name for name in definition.required_inputs if pool.get(name) is None]:
            return f"missing input: {', '.join(map(_source, missing))}"
        if isinstance(definition.compatibility, ShapeTest):
            return definition.compatibility.complaint(pool)
        return "the inputs fail the metric's compatibility test"


def _source(name: str) -> str:
    if name in PREDICTION_NAMES + NAMED_PREDICTION_NAMES:
        return "prediction"
    return "ground_truth" if name in PATH_NAMES else name


@dataclass(frozen=True)
class Request:
    """The checked metric arguments of one call."""

    jobs: list[Job]
    categories: list[str]
    thresholds: dict[str, float]
    automatic: bool

    def check_outcome(self, ran: Collection[str]) -> None:
        """Refuse an automatic run with nothing to do; warn of thresholds that gate nothing."""
        if self.automatic and not ran:
            raise EvaluationInputError("no metric applies to these inputs")
        if unused := [name for name in self.thresholds if name not in ran]:
            message = f"thresholds on metrics that did not run gate nothing: {', '.join(unused)}"
            warnings.warn(message, InputWarning, stacklevel=3)


def make_request(
    registry: MetricRegistry,
    metrics: Names,
    categories: Names,
    thresholds: Mapping[str, float] | None,
    metric_kwargs: Mapping[str, Mapping[str, Any]] | None,
) -> Request:
    """Resolve names and aliases, and check categories and thresholds."""
    wanted = _listed(categories)
    _check_categories(wanted, registry)
    limits = {
        registry.get(name).name: _threshold(name, value)
        for name, value in (thresholds or {}).items()
    }
    overrides = {registry.get(name).name: dict(kw) for name, kw in (metric_kwargs or {}).items()}
    automatic = metrics is None or (isinstance(metrics, str) and metrics.lower() == "all")
    if automatic:
        lowered = {category.lower() for category in wanted}
        definitions = [
            definition
            for definition in registry.list_metrics()
            if definition.automatic and (not wanted or definition.category.lower() in lowered)
        ]
    else:
        definitions = list(
            {each.name: each for each in map(registry.get, _listed(metrics))}.values()
        )
    jobs = [
        Job(
            each,
            named=not automatic or each.name in limits,
            threshold=limits.get(each.name),
            overrides=overrides.get(each.name, {}),
        )
        for each in definitions
    ]
    return Request(jobs, wanted, limits, automatic)


def warn_of_unknown_inputs(registry: MetricRegistry, names: Iterable[str], jobs: list[Job]) -> None:
    """A misspelt limit would otherwise be no limit, and pass."""
    unknown = set(names).difference(PATH_NAMES, *(job.parameters for job in jobs))
    if unknown and (unknown := unknown.difference(*map(accepted_inputs, registry.list_metrics()))):
        message = f"no metric takes these inputs: {', '.join(sorted(unknown))}"
        warnings.warn(message, InputWarning, stacklevel=3)


def _listed(names: Names) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _check_categories(wanted: list[str], registry: MetricRegistry) -> None:
    for category in wanted:
        if not registry.list_metrics(category=category):
            known = ", ".join(registry.categories())
            raise EvaluationInputError(f"unknown category {category!r}; known: {known}")


def _threshold(name: str, value: Any) -> float:
    try:
        threshold = float(value)
    except (TypeError, ValueError):
        threshold = math.nan
    if not math.isfinite(threshold):
        raise EvaluationInputError(
            f"the threshold of {name} must be a finite number; got {value!r}"
        )
    return threshold
