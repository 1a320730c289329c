"""robometrics' scenarios: rates, means, groups, slices, repeated looks and letters."""

import math
from functools import partial

import numpy as np

from robometrics import EvaluationResult, compare_paired, compare_unpaired
from robometrics.comparison import Outcome
from robometrics.comparison.ranking import rank_results
from robometrics.pooling.intervals import result_intervals
from robometrics.pooling.means import SampleScores, pool_dataset
from robometrics.results import Samples
from scripts.calibration.scenario import Bound, Scenario

PASSES = (Outcome.BETTER, Outcome.WITHIN_TOLERANCE)
DIFFERS = (Outcome.BETTER, Outcome.WORSE)


def logged(values, **labels) -> EvaluationResult:
    """The result of a log with one column: success if it holds flags, and else an error."""
    traits = {"higher_is_better": values.dtype == bool}
    scores = SampleScores("value", values.astype(float), traits=traits)
    samples = Samples.labelled(len(values), ids=range(len(values)), **labels)
    result = pool_dataset([scores], samples)
    result.metadata["episodes"] = True
    return result


def outcome(before, after, tolerance=0.0, compare=compare_paired, groups=None, **options):
    results = (logged(values, groups=groups) for values in (before, after))
    return compare(*results, tolerances={"value": tolerance}, **options).checks[0].outcome


def unequal_groups(rng, count):
    sizes = np.clip(np.floor(8 * np.exp(rng.normal(0, 1.2, count))), 1, 200).astype(int)
    return np.repeat(np.arange(count), sizes)


def pairs(rates, count, tolerance, rng):
    return outcome(*(rng.random(count) < rate for rate in rates), tolerance, worst=0)


def seeds(rates, count, each, tolerance, rng):
    own = (rng.beta(30 * rate, 30 * (1 - rate), count).repeat(each) for rate in rates)
    flags = (rng.random(count * each) < rate for rate in own)
    return outcome(*flags, tolerance, groups=np.arange(count).repeat(each), worst=0)


def grouped(count, shift, weigh, rng):
    groups = unequal_groups(rng, count)
    worsening = shift + rng.normal(0, 0.5, count)[groups] + rng.normal(0, 1, len(groups))
    return outcome(0 * worsening - 9, worsening - 9, groups=groups, weigh=weigh, worst=0)


def sliced(loss, wanted, rng):
    tasks = np.arange(10).repeat(12)
    values = rng.normal(size=120), rng.normal(size=120) + loss * (tasks < 3)
    results = (logged(each, slices={"task": tasks}) for each in values)
    checks = compare_paired(*results, tolerances={"value": 0}, by="task", worst=0).checks
    return [any(check.outcome in wanted for check in checks)]


def unpaired_rates(rates, tolerance, rng):
    return outcome(
        rng.random(20) < rates[0], rng.random(25) < rates[1], tolerance, compare_unpaired
    )


def unpaired_values(shift, rng):
    return outcome(rng.normal(size=20), rng.normal(shift, 3, 8), compare=compare_unpaired)


def looks(rates, tolerance, wanted, rng):
    before, after = (rng.random(200) < rate for rate in rates)
    for count in range(10, 201, 10):
        found = outcome(before[:count], after[:count], tolerance, sequential=True, worst=0)
        if found is not Outcome.UNDECIDED:
            break
    return [found in wanted, count]


def covering(values, groups, truth):
    interval = result_intervals(logged(values, groups=groups))["value"]
    return [interval.low <= truth <= interval.high, interval.high - interval.low]


def mean_error(count, rng):
    groups = unequal_groups(rng, count)
    values = np.exp(rng.normal(0, 0.5, count)[groups] + rng.normal(0, 0.5, len(groups)))
    return covering(values, groups, math.exp(0.25))


def rate(count, rng):
    flags = rng.random(10 * count) < rng.beta(9.5, 0.5, count).repeat(10)
    return covering(flags, np.arange(count).repeat(10), 0.95)


def letters(loss, rng):
    results = {str(n): logged(rng.normal(loss * (n == 0), 1, 20)) for n in range(5)}
    found = rank_results(results, unpaired=False, weigh="samples", confidence=0.95)[0].letters
    first, others = set(found.pop("0")), set("".join(found.values()))
    return [not first & others if loss else len(first | others) > 1]


def says(name, simulate, *arguments, quick=0, passes=None, worse=None, at_least=False):
    """A scenario that bounds how often the gate passes, or how often it says worse."""
    what, wanted, limit = ("passes", PASSES, passes) if passes else ("says worse", None, worse)
    bound = Bound(what, at_least=limit) if at_least else Bound(what, at_most=limit)

    def trial(rng):
        return [simulate(*arguments, rng) in (wanted or [Outcome.WORSE])]

    return Scenario(name, trial, [bound], quick_trials=quick)


def covers(name, trial, width, quick=0):
    bounds = [
        Bound("covers the truth", at_least=0.93),
        Bound("median width", None, width, "median"),
    ]
    return Scenario(name, trial, bounds, quick_trials=quick)


finds = partial(says, at_least=True)

SCENARIOS = [
    says(
        "20 pairs, 100% to 95%, tolerance 0.02",
        pairs,
        (1, 0.95),
        20,
        0.02,
        passes=0.025,
        quick=60,
    ),
    says("30 pairs, both 80%", pairs, (0.8, 0.8), 30, 0, worse=0.03, quick=100),
    finds("40 pairs, 90% to 60%", pairs, (0.9, 0.6), 40, 0, worse=0.85, quick=60),
    finds("400 pairs, both 99%, tolerance 0.03", pairs, (0.99, 0.99), 400, 0.03, passes=0.85),
    says(
        "3 seeds of 10, 99% to 94%, tolerance 0.02", seeds, (0.99, 0.94), 3, 10, 0.02, passes=0.025
    ),
    says("5 seeds of 20, both 90%", seeds, (0.9, 0.9), 5, 20, 0, worse=0.03, quick=100),
    finds("5 seeds of 20, 90% to 60%", seeds, (0.9, 0.6), 5, 20, 0, worse=0.75, quick=60),
]
for count, power in (5, 0.65), (8, 0.7), (15, 0.75), (40, 0.8):
    for weigh, flag in ("samples", ""), ("groups", ", --weigh groups"):
        name, shift, quick = (
            f"{count} unequal groups{flag}",
            3 / math.sqrt(count),
            60 * (count == 5),
        )
        SCENARIOS += [
            says(f"{name}, no change", grouped, count, 0, weigh, worse=0.04, quick=quick),
            finds(
                f"{name}, a real loss", grouped, count, shift, weigh, worse=0.88 if flag else power
            ),
        ]
SCENARIOS += [
    Scenario(
        "10 slices of 12 pairs, no change",
        partial(sliced, 0, DIFFERS),
        [Bound("any better or worse", at_most=0.055)],
        quick_trials=40,
    ),
    Scenario(
        "10 slices of 12 pairs, three lose 1.3",
        partial(sliced, 1.3, [Outcome.WORSE]),
        [Bound("some worse", at_least=0.8)],
        trials=500,
    ),
    says(
        "Unpaired, 20 against 25, both 70%", unpaired_rates, (0.7, 0.7), 0, worse=0.035, quick=100
    ),
    says("Unpaired, 100% to 95%, tolerance 0.02", unpaired_rates, (1, 0.95), 0.02, passes=0.025),
    finds("Unpaired, 90% to 50%", unpaired_rates, (0.9, 0.5), 0, worse=0.8, quick=60),
    says("Unpaired, 20 steady values against 8 noisy ones", unpaired_values, 0, worse=0.035),
    finds("The same with a loss of 4", unpaired_values, 4, worse=0.85),
    Scenario(
        "Sequential, a look every 10 pairs up to 200, both 80%",
        lambda rng: looks((0.8, 0.8), 0, [Outcome.WORSE], rng)[:1],
        [Bound("says worse", at_most=0.025)],
        trials=400,
        quick_trials=10,
    ),
    Scenario(
        "Sequential, 100% to 95%, tolerance 0.05",
        lambda rng: looks((1, 0.95), 0.05, PASSES, rng)[:1],
        [Bound("passes", at_most=0.025)],
        trials=400,
    ),
    Scenario(
        "Sequential, 90% to 70%",
        partial(looks, (0.9, 0.7), 0, [Outcome.WORSE]),
        [Bound("says worse", at_least=0.95), Bound("mean number of pairs", None, 80, "mean")],
        trials=400,
    ),
    covers("Mean error, 5 unequal groups", partial(mean_error, 5), 4.5, quick=150),
    covers("Mean error, 8 unequal groups", partial(mean_error, 8), 3),
    covers("Mean error, 15 unequal groups", partial(mean_error, 15), 1.8),
    covers("Rate, 5 groups of 10", partial(rate, 5), 0.28, quick=150),
    covers("Rate, 15 groups of 10", partial(rate, 15), 0.13),
    Scenario(
        "Letters, 5 equal systems on 20 cases",
        partial(letters, 0),
        [Bound("more than one letter", at_most=0.055)],
        quick_trials=40,
    ),
    Scenario(
        "Letters, one system is 1.5 worse",
        partial(letters, 1.5),
        [Bound("it is alone in its letter", at_least=0.8)],
        trials=500,
    ),
]
