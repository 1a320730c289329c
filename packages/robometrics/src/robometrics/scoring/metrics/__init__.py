"""The built-in metrics, each declared beside its function.

A hot metric has a private twin over a leading axis of samples, which does the arithmetic; the
public function checks one sample and calls it. A twin may return a value, or a vector, for each
step, which the evaluator averages as it does any metric's array.
"""

from robometrics.scoring.declare import declared_in
from robometrics.scoring.metrics import (
    alternatives,
    comfort,
    distributions,
    incidents,
    leaderboards,
    physics,
    prediction,
    safety,
    task,
    temporal,
    trajectory,
)

BUILTIN_METRICS = declared_in(
    trajectory,
    prediction,
    temporal,
    comfort,
    safety,
    incidents,
    physics,
    distributions,
    task,
    leaderboards,
    alternatives,
)
