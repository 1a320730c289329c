"""Mean IoU on few lots, and on lots that share sites, through pavebench's own pooling."""

from functools import cache, partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import pavebench
from evalcore.schemas import Provenance
from pavebench.io.cases import case_from_record
from pavebench.pooling import summarise_areas
from scripts.calibration.scenario import Bound, Scenario

SQUARE = {"boundary": [[0, 0], [100, 0], [100, 100], [0, 100]]}


@cache
def perfect_row() -> pavebench.AreaResult:
    metadata = {"caseId": "lot", "imageSize": {"width": 100, "height": 100}, "gold": SQUARE}
    return pavebench.score_polygon(case_from_record(metadata, Path("lot.json")), SQUARE)


def losses(rng: np.random.Generator, sites: int, lots: int, factor: float = 1) -> np.ndarray:
    """One minus the IoU of two systems, as (system, site, lot). `factor` scales the second's."""
    noise = rng.normal(0, 0.4, (sites, 1)) + rng.normal(0, 0.5, (2, sites, 1))
    noise = noise + rng.normal(0, 0.8, (2, sites, lots))
    return np.minimum(0.95, 0.02 * np.exp(noise) * np.reshape([1, factor], (2, 1, 1)))


@cache
def true_iou() -> float:
    return 1 - float(losses(np.random.default_rng(0), 2_000_000, 1).mean())


def rows_of(lost: np.ndarray) -> list[pavebench.AreaResult]:
    """The rows of answers that each miss this share of their lot."""
    return [
        replace(
            perfect_row(),
            case_id=f"{site}-{lot}",
            site=str(site) if lost.shape[1] > 1 else None,
            iou=1 - loss,
            area_delta_pct=loss,
            passed=bool(loss <= 0.08),
            tp_px=10_000 * (1 - loss),
            fn_px=10_000 * loss,
        )
        for (site, lot), loss in np.ndenumerate(lost)
    ]


def interval(rng: np.random.Generator, sites: int, lots: int) -> list[float]:
    summary = summarise_areas(rows_of(losses(rng, sites, lots)[0]), pavebench.Resampling())
    iou = summary.intervals["meanIou"]
    return [iou.low <= true_iou() <= iou.high, iou.high - iou.low]


def outcomes(rng: np.random.Generator, sites: int, lots: int, factor: float) -> set[str]:
    provenance = Provenance.record("pavebench/scores", 1, packages=())
    nothing = summarise_areas([], pavebench.Resampling())  # a comparison reads only the rows
    both = (
        pavebench.Scores(summary=nothing, results=rows_of(lost), provenance=provenance)
        for lost in losses(rng, sites, lots, factor)
    )
    return {check.outcome for check in pavebench.compare(*both).checks}


def with_verdicts(rng: np.random.Generator, sites: int, lots: int) -> list[float]:
    false_verdict = bool(outcomes(rng, sites, lots, 1) & {"better", "worse"})
    return [*interval(rng, sites, lots), false_verdict, "worse" in outcomes(rng, sites, lots, 3)]


SCENARIOS = [
    *(
        Scenario(
            f"Mean IoU of {lots} independent lots",
            partial(interval, sites=lots, lots=1),
            [
                Bound("covers the truth", at_least=0.93),
                Bound("median width", at_most=width, of="median"),
            ],
            trials=2000,
            quick_trials=200 * (lots == 5),
        )
        for lots, width in [(5, 0.16), (8, 0.10), (15, 0.075), (40, 0.045)]
    ),
    *(
        Scenario(
            f"Mean IoU of {sites} sites with {lots} lots each",
            partial(with_verdicts, sites=sites, lots=lots),
            [
                Bound("covers the truth", at_least=0.92),
                Bound("median width", at_most=width, of="median"),
                Bound("equal systems: any better or worse", at_most=0.06),
                Bound("losses tripled: some worse", at_least=power),
            ],
            quick_trials=100 * (sites == 5),
        )
        for sites, lots, width, power in [(5, 8, 0.14, 0.15), (10, 4, 0.075, 0.55)]
    ),
]
