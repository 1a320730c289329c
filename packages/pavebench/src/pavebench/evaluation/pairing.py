"""Which prediction answers which case and task, and the row that each such pair scores."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from pavebench.errors import InputError, counted, some_of, warn
from pavebench.io.answers import Reading, read_answer
from pavebench.io.gdal_files import GDAL_SUFFIXES
from pavebench.io.masks import open_mask, window_under
from pavebench.records.cases import Case, gsd_tier
from pavebench.records.predictions import EVERY_CASE, MISSING, Failure, Prediction, Stalls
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
    for pair in pair_with_cases(cases, predictions):
        tries[pair.case.case_id, pair.task].append(pair)
    return [
        pair
        for case in cases
        for task in case.tasks
        for pair in tries[case.case_id, task] or [Pair(case, task, None)]
    ]


def pair_with_cases(cases: Sequence[Case], predictions: Sequence[Prediction]) -> list[Pair]:
    """A pair for every prediction that answers one of the cases, whatever its task."""
    by_id = {case.case_id: case for case in cases}
    answers = [(by_id[each.case_id], each) for each in predictions if each.case_id in by_id]
    own = {(case.case_id, each.task) for case, each in answers}
    for each in predictions:
        if each.case_id == EVERY_CASE and EVERY_CASE not in by_id:
            shared = dataclasses.replace(
                each, site_wide=True, latency_ms=None, latency_source=None, cost_usd=None
            )
            waiting = [case for case in cases if (case.case_id, each.task) not in own]
            answers += [(case, shared) for case in _reached(waiting, each)]
    attempts: Counter[tuple[str, str]] = Counter()
    pairs = []
    for case, each in answers:
        attempts[case.case_id, each.task] += 1
        pairs.append(Pair(case, each.task, each, attempts[case.case_id, each.task]))
    return pairs


def _reached(cases: Sequence[Case], prediction: Prediction) -> list[Case]:
    """The cases that a site-wide line answers. A file that cannot be placed fails all of them."""
    source, path = None, prediction.answer_file
    if path and path.suffix.lower() in GDAL_SUFFIXES:
        with suppress(InputError), open_mask(path) as raster:
            source = raster.grid.georeference
    return [
        case
        for case in cases
        if case.georeference and (source is None or window_under(source, case.georeference))
    ]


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
    if any(each.case_id == EVERY_CASE for each in ignored):
        warn(
            f"{path}: a line for every case answers only cases with an extent that its file reaches"
        )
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
        more = f" (also on {counted(len(places) - 1, 'other row')})" if places[1:] else ""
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
        latency_source=prediction.latency_source,
        cost_usd=prediction.cost_usd,
        uses_gold_geometry=prediction.uses_gold_geometry,
        app_valid=prediction.app_valid,
    )
