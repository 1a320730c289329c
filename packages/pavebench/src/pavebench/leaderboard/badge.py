"""The INSTANT badge. It is judged from a score file's rows, never from its summary."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

import msgspec

from evalcore.schemas import Estimate
from evalcore.stats import Mean, estimate
from pavebench.errors import counted
from pavebench.pooling import INSTANT_MS, latency_source, percentile, sites_of, units_of
from pavebench.records.predictions import MISSING
from pavebench.records.results import AreaResult, Scores, all_rows

MIN_REVIEWED_CASES = 20
MIN_PASS_RATE = Fraction(9, 10)
MIN_GSD_TIERS = 2


class Badge(msgspec.Struct, frozen=True):
    """Whether a run earned the INSTANT badge, and each condition that it did not meet.

    Attributes:
        pass_rate: The share of reviewed cases that pass, with its 95% interval. The badge looks
            only at the share. None if no case is reviewed.
        latency_source: Whether the latencies were `measured`, `declared` or `mixed`.
    """

    earned: bool
    unmet: tuple[str, ...]
    pass_rate: Estimate | None = msgspec.field(default=None, name="passRate")
    latency_source: str | None = msgspec.field(default=None, name="latencySource")


def check_badge(scores: Scores, automation: str | None) -> Badge:
    """Judge a run's area rows. `automation` is its submitter's declaration."""
    unmet, rate = [], None
    if automation != "full_auto":
        unmet.append(f"automation is {automation or 'undeclared'}, not full_auto")
    if scores.provenance is None:
        unmet.append("the score file is in the original format, which proves no review")
    else:
        reviewed = [row for row in scores.results if _counts(row)]
        unmet += [*_shortcuts(scores), *_accuracy(reviewed), *_speed(scores.results, reviewed)]
        rate = _pass_rate(reviewed) if reviewed else None
    return Badge(not unmet, tuple(unmet), rate, latency_source(scores.results))


def _pass_rate(reviewed: Sequence[AreaResult]) -> Estimate:
    shares: defaultdict[str, Fraction] = defaultdict(Fraction)
    for row, weight in _weighted(reviewed):
        shares[row.case_id] += weight * row.passed
    passes = [float(share * len(shares)) for share in shares.values()]
    return estimate(Mean(passes, units_of([*shares], sites_of(reviewed)), is_rate=True))


def _counts(row: AreaResult) -> bool:
    """Finding nothing where nothing is paved proves no takeoff, so such a row can only fail."""
    return row.review_status == "reviewed_gold" and (row.gt_area_px >= 1 or not row.passed)


def _shortcuts(scores: Scores) -> Iterator[str]:
    if copied := sum(row.uses_gold_geometry for row in all_rows(scores)):
        yield f"usesGoldGeometry is declared on {counted(copied, 'prediction')}"
    if scores.provenance and scores.provenance.settings.get("repair"):
        yield "it was scored with --repair"
    if scores.provenance and scores.provenance.settings.get("min_island_area_m2"):
        yield "it was scored with --min-island-area"
    if private := {
        row.case_id for row in scores.results if row.review_status == "reviewed_private"
    }:
        yield f"it has {counted(len(private), 'private case')}, which others cannot check"
    if scores.skipped_area_cases:
        yield f"its choice of tasks skips {counted(scores.skipped_area_cases, 'reviewed case')}"


def _accuracy(reviewed: Sequence[AreaResult]) -> Iterator[str]:
    if (cases := len({row.case_id for row in reviewed})) < MIN_REVIEWED_CASES:
        yield f"it has {counted(cases, 'distinct reviewed case')}, not {MIN_REVIEWED_CASES}"
    if (tiers := len({row.gsd_tier for row in reviewed} - {"unknown"})) < MIN_GSD_TIERS:
        yield f"its reviewed cases span {counted(tiers, 'GSD tier')}, not {MIN_GSD_TIERS}"
    rate = sum(weight for row, weight in _weighted(reviewed) if row.passed)
    if reviewed and rate < MIN_PASS_RATE:
        shown = int(rate * 1000) / 10  # rounded down, so that a near miss never reads as 90.0%
        yield f"it passes {shown}% of equally weighted reviewed cases, not 90%"


def _speed(rows: Sequence[AreaResult], reviewed: Sequence[AreaResult]) -> Iterator[str]:
    untimed = sum(_latency(row) is None for row in rows if row.error != MISSING)
    if untimed:
        yield f"a finite, non-negative latencyMs is lacking on {counted(untimed, 'prediction')}"
    p95 = max(percentile(map(_latency, rows), 95) or 0, _p95_by_case(reviewed))
    if p95 == math.inf:
        yield "over 5% of its reviewed cases lack a prediction, so its p95 latency is unknown"
    elif p95 > INSTANT_MS:
        yield f"its p95 latency is {p95 / 1000:g}s, above {INSTANT_MS / 1000:g}s"


def _p95_by_case(rows: Sequence[AreaResult]) -> float:
    """With cases weighted equally, so that repeating a fast one cannot bury the slow ones.

    A missing answer never arrived, or withholding the slow ones would do the same.
    """
    timed = _weighted([row for row in rows if row.error == MISSING or _latency(row) is not None])
    waits = [(math.inf if row.latency_ms is None else row.latency_ms, w) for row, w in timed]
    share = Fraction(0)
    for latency, weight in sorted(waits):
        share += weight
        if share >= Fraction(95, 100):
            return latency
    return 0.0


def _weighted(rows: Sequence[AreaResult]) -> list[tuple[AreaResult, Fraction]]:
    """Split a weight of 1 evenly over cases, then over a case's tasks, then over a task's tries."""
    tries: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        tries[row.case_id][row.task] += 1
    return [
        (row, Fraction(1, len(tries) * len(tries[row.case_id]) * tries[row.case_id][row.task]))
        for row in rows
    ]


def _latency(row: AreaResult) -> float | None:
    return row.latency_ms if row.latency_ms is not None and row.latency_ms >= 0 else None
