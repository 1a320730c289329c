"""Block intervals of a statistic that is averaged over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Estimate
from evalcore.stats import Statistic, Units, bootstrap
from passage_eval.errors import InputError
from passage_eval.limits import MAX_RESAMPLES


@dataclass(frozen=True)
class Resampling:
    """How blocks are drawn and swapped."""

    resamples: int = 10_000
    seed: int = 1234
    confidence: float = 0.95
    swap_test: Literal["monte_carlo", "exact"] = "monte_carlo"

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError(
                f"confidence must lie between 0 and 1, like 0.95; got {self.confidence}"
            )
        if not 1 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"resamples must be from 1 to {MAX_RESAMPLES:,}; got {self.resamples}")

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 12)

    def estimate(self, per_seed: Sequence[Statistic], blocks: Units) -> Estimate:
        """Seeds are averaged inside each draw. Warnings are left to the comparison's notes."""
        estimate = bootstrap(
            lambda weights: np.mean([statistic(weights) for statistic in per_seed], axis=0),
            blocks,
            resamples=self.resamples,
            confidence=self.confidence,
            seed=self.seed,
        )
        return replace(estimate, warnings=())


def one_block(n_tasks: int) -> Units:
    """Stands in for unknown blocks: it gives every value, and no interval."""
    return Units.from_labels("block", np.zeros(n_tasks))
