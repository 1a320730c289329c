"""Whether confidence matches accuracy."""

import numpy as np

from robometrics.schemas.arrays import (
    Data,
    as_floats,
    as_mask,
    check_same_shape,
    positive_count,
)
from robometrics.scoring.declaration import SHARE, metric

__all__ = ["calibration_error"]


@metric(
    "calibration",
    "ratio",
    label="expected calibration error",
    range=SHARE,
    inputs=["confidences", "correctness"],
    defaults=["n_bins"],
    withheld=("outcomes",),  # as an input, that name feeds task_success_rate
)
def calibration_error(
    confidences: Data, correctness: Data = None, *, outcomes: Data = None, n_bins: int = 10
) -> float:
    """Σ bin share · |accuracy − mean confidence| over `n_bins` equal bins of [0, 1].

    A confidence on an edge belongs to the bin above. `outcomes` is another name for `correctness`.

    >>> calibration_error([0.75, 0.75], [1, 0])
    0.25
    """
    if (correctness is None) == (outcomes is None):
        raise ValueError("give exactly one of correctness and outcomes")
    claimed = as_floats(confidences, "confidences").ravel()
    correct = as_mask(outcomes if correctness is None else correctness, "correctness").ravel()
    check_same_shape(confidences=claimed, correctness=correct)
    if ((claimed < 0) | (claimed > 1)).any():
        raise ValueError("confidences must lie between 0 and 1")
    count = float(positive_count(n_bins, "n_bins"))
    nearest_edge = np.rint(claimed * count)  # flooring the product could be a bin off
    bins = np.minimum(nearest_edge - (claimed < nearest_edge / count), count - 1)
    gaps = np.bincount(np.unique(bins, return_inverse=True)[1], weights=correct - claimed)
    return float(np.abs(gaps).sum() / len(claimed))
