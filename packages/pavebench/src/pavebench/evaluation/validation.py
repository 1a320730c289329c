"""Checking a dataset and a submission without scoring."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from pavebench.errors import InputError
from pavebench.evaluation import pairing
from pavebench.geometry.polygons import Region
from pavebench.io.coordinates import check_crs
from pavebench.io.images import read_image
from pavebench.io.manifests import load_manifest
from pavebench.io.predictions import read_predictions
from pavebench.io.text import PathLike
from pavebench.records.cases import Case, target_of
from pavebench.records.predictions import NO_BOUNDARY, Answer, Failure, InvalidPolygon
from pavebench.records.settings import DEFAULT_CONVENTIONS, Conventions, Task
from pavebench.scoring.areas import counted_part


class Validation(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """What `validate` found.

    Attributes:
        cases: How many cases the dataset has of each review status.
        predictions: How many lines the submission has.
        problems: Each missing image, and each row that would fail without being measured.
    """

    cases: dict[str, int]
    predictions: int
    problems: list[str]


def validate(
    manifest: PathLike,
    predictions: PathLike | None = None,
    *,
    conventions: Conventions = DEFAULT_CONVENTIONS,
) -> Validation:
    """Read everything that scoring and reports would read. Guide cases are allowed.

    Raises:
        InputError: Where scoring would stop, too.
    """
    cases = load_manifest(manifest, allow_guide=True)
    problems = [
        f"{manifest}: case {c.case_id}: {each}" for c in cases for each in _case_problems(c)
    ]
    submitted = []
    if predictions is not None:
        submitted = read_predictions(predictions)
        pairs = pairing.pair_by_task(cases, submitted)
        pairing.warn_about_pairing(Path(predictions), pairs, pairing.unpaired(submitted, pairs))
        problems += _submission_problems(Path(predictions), pairs, conventions)
    statuses = Counter(str(case.review_status) for case in cases)
    return Validation(cases=dict(statuses), predictions=len(submitted), problems=problems)


def _case_problems(case: Case) -> Iterator[str]:
    if Task.STALL_COUNT in case.tasks and case.stalls.count is None:
        yield "it lists stall_count but has no stallGold.count, so that task cannot be passed"
    if case.image_path:
        try:
            read_image(case.image_path, case.width, case.height)
        except InputError as error:
            yield str(error)


def _submission_problems(
    path: Path, pairs: Sequence[pairing.Pair], conventions: Conventions
) -> list[str]:
    check_crs(conventions)
    problems, warnings = [], []
    for pair in pairs:
        reading = pair.read(conventions)
        warnings += [(pair, warning) for warning in reading.warnings]
        if failure := _failure(pair, reading.answer):
            where = pair.prediction.where if pair.prediction else path
            row = f"{pair.case.case_id} ({pair.task})"
            problems.append(f"{where}: {row}: {failure.code}: {failure.detail}")
    pairing.warn_once_each(warnings)
    return problems


def _failure(pair: pairing.Pair, answer: Answer) -> Failure | None:
    if isinstance(answer, InvalidPolygon):
        return answer.failure
    if isinstance(answer, Region) and not counted_part(pair.case, answer).area:
        return NO_BOUNDARY if target_of(pair.case, pair.task).gold.region.area else None
    return answer if isinstance(answer, Failure) else None
