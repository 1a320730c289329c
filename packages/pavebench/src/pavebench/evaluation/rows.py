"""Scoring one answer into a complete row."""

from typing import TypeVar

from msgspec.structs import replace

from pavebench.evaluation.pairing import Pair
from pavebench.io.answers import Reading
from pavebench.records.cases import gsd_tier
from pavebench.records.predictions import Failure, Stalls
from pavebench.records.results import AreaResult, Result, StallResult
from pavebench.scoring.areas import score_area
from pavebench.scoring.stalls import score_stall_count
from pavebench.settings import Settings, Task

Row = TypeVar("Row", AreaResult, StallResult)


def score_pair(pair: Pair, settings: Settings) -> tuple[Result, list[str]]:
    """A pair's row, and the doubts that reading it raised. The answer itself is let go."""
    reading = pair.read(settings.conventions)
    answer = reading.answer
    if isinstance(answer, Stalls) or (
        isinstance(answer, Failure) and pair.task == Task.STALL_COUNT
    ):
        return described(score_stall_count(pair.case, answer), pair, reading), reading.doubts
    scored = score_area(pair.case, pair.task, answer, settings)
    return described(scored, pair, reading), reading.doubts


def described(row: Row, pair: Pair, reading: Reading) -> Row:
    """Add what the case and the submission say about a scored row."""
    case, prediction = pair.case, pair.prediction
    row = replace(
        row,
        track="missing",
        gsd_meters=case.gsd_meters,
        gsd_tier=gsd_tier(case.gsd_meters),
        split=case.split,
        review_status=case.review_status,
        attempt=pair.attempt,
        conventions=reading.conventions,
    )
    if prediction is None:
        return row
    return replace(
        row,
        track=prediction.track or "unknown",
        latency_ms=prediction.latency_ms,
        cost_usd=prediction.cost_usd,
        uses_gold_geometry=prediction.uses_gold_geometry,
        app_valid=prediction.app_valid,
    )
