"""Which prediction answers which case and task, and the row that each such pair scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from pavebench.errors import counted, some_of, warn
from pavebench.io.answers import Reading, read_answer
from pavebench.records.cases import Case, gsd_tier
from pavebench.records.predictions import MISSING, Failure, Prediction, Stalls
from pavebench.records.results import AreaResult, Result, StallResult
from pavebench.records.settings import Conventions, Settings, Task
from pavebench.scoring.areas import score_area
from pavebench.scoring.stalls import score_stall_count

Row = TypeVar("Row", AreaResult, StallResult)


class Pair(NamedTuple):
    """One row to score. `attempt` counts the tries at a case and task, from 1."""

    case: Case
    task: str
    prediction: Prediction | None
    attempt: int = 1

    def read(self, conventions: Conventions) -> Reading:
        if self.prediction is None:
            return Reading(Failure(MISSING, "no prediction names this case and task"))
        return read_answer(self.prediction, self.case, conventions)


def pair_by_task(cases: Sequence[Case], predictions: Sequence[Prediction]) -> list[Pair]:
    """A pair for every try at every listed task, and one for each task that has no try."""
    tries = defaultdict(list)
    for prediction in predictions:
        tries[prediction.case_id, prediction.task].append(prediction)
    pairs = []
    for case in cases:
        for task in case.tasks:
            found = enumerate(tries[case.case_id, task], start=1)
            pairs += [Pair(case, task, each, n) for n, each in found] or [Pair(case, task, None)]
    return pairs


def pair_with_cases(cases: Sequence[Case], predictions: Sequence[Prediction]) -> list[Pair]:
    """A pair for every prediction that names one of the cases, whatever its task."""
    by_id = {case.case_id: case for case in cases}
    attempts: Counter[tuple[str, str]] = Counter()
    pairs = []
    for each in predictions:
        if case := by_id.get(each.case_id):
            attempts[each.case_id, each.task] += 1
            pairs.append(Pair(case, each.task, each, attempts[each.case_id, each.task]))
    return pairs


def unpaired(predictions: Sequence[Prediction], pairs: Sequence[Pair]) -> list[Prediction]:
    used = {pair.prediction.line for pair in pairs if pair.prediction}
    return [prediction for prediction in predictions if prediction.line not in used]


def warn_about_pairing(path: Path, pairs: Sequence[Pair], ignored: Sequence[Prediction]) -> None:
    """Say what is missing, what is left over, and whether some answers are repeated more."""
    missing = [f"{pair.case.case_id} ({pair.task})" for pair in pairs if pair.prediction is None]
    if len(missing) == len(pairs):
        warn(f"{path}: NO PREDICTION MATCHES a case and task of the dataset; check caseId and task")
    if missing:
        warn(f"{path}: {counted(len(missing), 'missing prediction')}: {some_of(missing)}")
    if ignored:
        names = some_of(f"{each.case_id} ({each.task})" for each in ignored)
        warn(f"{path}: {counted(len(ignored), 'prediction')} for nothing that was asked: {names}")
    tries = Counter((pair.case.case_id, pair.task) for pair in pairs if pair.prediction).values()
    if len(set(tries)) > 1:
        warn(
            f"{path}: tasks have from {min(tries)} to {max(tries)} tries, and the summary weighs "
            "every row alike; the badge, leaderboard and compare average tries first"
        )


def warn_once_each(warnings: Iterable[tuple[Pair, str]]) -> None:
    """Give each distinct warning once, with the first line that raised it."""
    raised_by = defaultdict(list)
    for pair, warning in warnings:
        if pair.prediction:
            raised_by[warning].append(pair.prediction.where)
    for warning, places in raised_by.items():
        more = f" (also on {counted(len(places) - 1, 'other line')})" if places[1:] else ""
        warn(f"{places[0]}: {warning}{more}")


def score_pair(pair: Pair, settings: Settings) -> tuple[Result, list[str]]:
    """A pair's row, and the warnings that reading it raised. The answer itself is let go."""
    reading = pair.read(settings.conventions)
    answer = reading.answer
    if isinstance(answer, Stalls) or (
        isinstance(answer, Failure) and pair.task == Task.STALL_COUNT
    ):
        return described(score_stall_count(pair.case, answer), pair, reading), reading.warnings
    scored = score_area(pair.case, pair.task, answer, settings)
    return described(scored, pair, reading), reading.warnings


def described(row: Row, pair: Pair, reading: Reading) -> Row:
    """Add what the case and the submission say about a scored row."""
    case, prediction = pair.case, pair.prediction
    row = replace(
        row,
        track="missing",
        gsd_meters=case.gsd_meters,
        gsd_tier=gsd_tier(case.gsd_meters),
        split=case.split,
        site=case.site,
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
