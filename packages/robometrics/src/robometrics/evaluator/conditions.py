"""The settings and fingerprints that two results must share if they are to be compared.

Inputs that record the system's own behaviour are left out. So are other actors' paths, which in
a closed loop react to that behaviour.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evalcore.storage import fingerprint_arrays
from robometrics.evaluator.jobs import NAMED_TRUTH_NAMES, TRUTH_NAMES, Job
from robometrics.evaluator.running import CheckedSamples
from robometrics.evaluator.stacking import Stack
from robometrics.results import Samples
from robometrics.schemas.arrays import Data, Floats, to_floats
from robometrics.scoring.declaration import optional_parameters

_TASK_INPUTS = frozenset(
    {
        *TRUTH_NAMES,
        *NAMED_TRUTH_NAMES,
        *("drivable_polygons", "lane_boundary", "goals"),
        *("bins", "bounds", "lower_limits", "upper_limits"),
        *("actor_radius", "dt", "ego_dims", "ego_radius", "k", "threshold", "tolerance"),
    }
)
_SCALAR_BEHAVIOUR = frozenset(
    {"accelerations", "clearances", "contact_forces", "failures", "forces", "torques", "violations"}
)


def record_conditions(
    jobs: Iterable[Job], dataset: CheckedSamples
) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings and the fingerprints of the jobs that ran."""
    settings: dict[str, Any] = {}
    order = _canonical_order(dataset.samples)
    fingerprints = _fingerprint_truth(dataset, order)
    for job in jobs:
        prefix, optional = job.definition.name, optional_parameters(job.definition)
        given = {name: value for name, value in dataset.shared.items() if name in job.parameters}
        own = {
            name: column if order is None else [column[position] for position in order]
            for name, column in dataset.own.items()
            if name in job.parameters
        }
        for name, value in {**optional, **given, **own, **job.overrides}.items():
            if _is_setting(name, value, name in optional):
                settings[f"{prefix}.{name}"] = value
            elif name in _TASK_INPUTS and value is not None:
                fingerprints[f"{prefix}.{name}"] = fingerprint_arrays(_arrays_in(value))
        if "predictions" in job.parameters and (counts := _mode_counts(dataset.stacks)):
            settings[f"{prefix}.modes"] = counts[0] if len(counts) == 1 else counts
    return settings, fingerprints


def _is_setting(name: str, value: Any, optional: bool) -> bool:
    if isinstance(value, Mapping):
        plain = all(isinstance(key, str) and _is_number(item) for key, item in value.items())
        return optional and plain and bool(value)
    return (_is_number(value) and name not in _SCALAR_BEHAVIOUR) or (
        optional and type(value) is str
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating)


def _mode_counts(stacks: Sequence[Stack]) -> list[int]:
    shapes = (stack.predictions.shape for stack in stacks if stack.predictions is not None)
    return sorted({shape[1] for shape in shapes if len(shape) == 4})


def _canonical_order(samples: Samples) -> list[int] | None:
    """The positions sorted by id, shorter ids first so that whole numbers keep their order."""
    if samples.ids is None:
        return None
    by_text = sorted(range(samples.count), key=samples.ids.__getitem__)
    return sorted(by_text, key=list(map(len, samples.ids)).__getitem__)


def _fingerprint_truth(dataset: CheckedSamples, order: list[int] | None) -> dict[str, str]:
    """The same for a stacked array, a list, and padded paths with their mask."""
    known = [(each.positions, each.truths) for each in dataset.stacks if each.truths is not None]
    if not known:
        return {}
    count = dataset.samples.count
    shapes = np.zeros((count, 2), dtype=np.int64)
    for positions, truths in known:
        shapes[positions] = truths.shape[1:]
    chosen = slice(None) if order is None else order
    if len(truths) == count:
        points = truths[chosen].ravel()
    else:
        rows = [np.empty(0)] * count
        for positions, truths in known:
            for position, truth in zip(positions.tolist(), truths, strict=True):
                rows[position] = truth.ravel()
        points = np.concatenate([rows[position] for position in order or range(count)])
    return {"truth": fingerprint_arrays([shapes[chosen], points])}


def _arrays_in(value: Data) -> Iterator[Floats]:
    """The numbers of a possibly ragged input; anything else is for its metric to refuse."""
    try:
        yield to_floats(value, "input")
    except ValueError:
        if isinstance(value, list | tuple):
            for item in value:
                yield from _arrays_in(item)
