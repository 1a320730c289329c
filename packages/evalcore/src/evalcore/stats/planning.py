"""How many paired trials a gate needs to notice a fall in a success rate."""

import math
from bisect import bisect_left
from statistics import NormalDist

import numpy as np

from evalcore.stats._arguments import tail_probability

MAX_TRIALS = 1_000_000


def plan_trials(
    rate: float, drop: float, *, power: float = 0.8, confidence: float = 0.95
) -> tuple[int, float]:
    """The fewest pairs at which `judge` says worse with chance `power`, and that chance exactly.

    The baseline succeeds at `rate` and the candidate, independently, at `rate - drop`. The
    tolerance is 0.

    >>> trials, chance = plan_trials(0.9, 0.1)
    >>> trials, round(chance, 3)
    (198, 0.802)
    """
    if not 0 < drop <= rate <= 1:
        raise ValueError(
            "the rate must be a fraction such as 0.9, and the drop a positive part of it; "
            f"got a rate of {rate:g} and a drop of {drop:g}"
        )
    if not 0 < power < 1:
        raise ValueError(f"power must lie strictly between 0 and 1; got {power}")
    lost, won = rate * (1 - rate + drop), (1 - rate) * (rate - drop)
    z = NormalDist().inv_cdf(1 - tail_probability(confidence))

    def suffices(trials: int) -> bool:
        return _power(trials, lost, won, z) >= power

    if not suffices(MAX_TRIALS):
        raise ValueError(f"so small a drop needs more than {MAX_TRIALS:,} trials")
    enough = bisect_left(range(MAX_TRIALS), True, 2, key=suffices)
    # Counts are whole numbers, so the power does not rise with every single trial.
    fewest = next(filter(suffices, range(max(2, enough - 50), enough + 1)))
    return fewest, _power(fewest, lost, won, z)


def _power(trials: int, lost: float, won: float, z: float) -> float:
    """With no tolerance, Tango's score is (lost − won) / √(lost + won), counted in pairs."""
    from scipy.special import bdtr, bdtrc

    share = min(lost + won, 1.0)
    reach = 10 * math.sqrt(trials * share) + 10  # no count further from its mean matters
    lowest, highest = max(1, int(trials * share - reach)), min(trials, int(trials * share + reach))
    differing = np.arange(lowest, highest + 1)
    chance = bdtr(differing, trials, share) - bdtr(differing - 1, trials, share)
    needed = np.minimum(np.ceil((differing + z * np.sqrt(differing)) / 2), differing + 1)
    return float((chance * bdtrc(needed - 1, differing, lost / (lost + won))).sum())
