"""Whether tasks succeeded."""

from functools import partial

from robometrics.schemas.arrays import Data, as_mask, as_shaped, check_same_shape, positive
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.distances import distances

__all__ = ["goal_reaching_accuracy", "task_success_rate"]

success_metric = partial(metric, "task", higher_is_better=True)


@success_metric("ratio", label="share of successful tasks", range=SHARE)
def task_success_rate(outcomes: Data) -> float:
    """The share of outcomes that are true.

    >>> task_success_rate([1, 0, 1, 1])
    0.75
    """
    return float(as_mask(as_shaped(outcomes, "outcomes", "(N,)", 1), "outcomes").mean())


@success_metric("ratio", label="share of goals reached", range=SHARE, defaults=["tolerance"])
def goal_reaching_accuracy(positions: Data, goals: Data, tolerance: float = 1.0) -> float:
    """The share of positions within `tolerance` of their goals.

    >>> goal_reaching_accuracy([[0, 0], [0, 0]], [[3, 4], [6, 0]], tolerance=5)
    0.5
    """
    reached = as_shaped(positions, "positions", "(N, D)", 2)
    wanted = as_shaped(goals, "goals", "(N, D)", 2)
    check_same_shape(positions=reached, goals=wanted)
    return float((distances(reached, wanted) <= positive(tolerance, "tolerance")).mean())
