"""Scoring batches of arrays in a training loop."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from evalcore.storage import canonical_hash, fingerprint_arrays
from pavebench.errors import InputError, PredictionError, counted, located, some_of
from pavebench.evaluation.fingerprints import AREA_TRUTH, truth_of
from pavebench.evaluation.pairing import Pair, described
from pavebench.evaluation.submissions import island_warnings, pooled
from pavebench.geometry.arrays import Flags
from pavebench.geometry.ignored import Ignored
from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs
from pavebench.io.answers import MASK_KEYS, Reading, declared
from pavebench.io.cases import case_from_record
from pavebench.io.masks import mask_of
from pavebench.io.rasters import array_raster, as_array
from pavebench.records.cases import Case, Gold
from pavebench.records.predictions import Failure
from pavebench.records.results import AreaResult, Scores
from pavebench.records.settings import (
    DEFAULT_RESAMPLING,
    DEFAULT_SETTINGS,
    Resampling,
    Settings,
    Task,
    Track,
)
from pavebench.scoring.areas import score_area

_TASK = Task.SEMANTIC_MASK.value


class _Scored(NamedTuple):
    row: AreaResult
    truth: list[object]
    answer_digest: str
    warnings: list[str]


class Accumulator:
    """Scores `semantic_mask` batch by batch, and keeps only the rows. It prints and warns nothing.

    It can be pickled, so ranks can exchange theirs with `all_gather_object`.

    Args:
        settings: As for `score_manifest`. Its conventions say how the predictions are read.
        meters_per_pixel: The ground size of a pixel. Without it there are no feet or metres.

    >>> accumulator = Accumulator()
    >>> accumulator.add([[[1, 1], [0, 0]]], [[[1, 0], [0, 0]]], case_ids=["tile"])
    >>> accumulator.compute().summary.pooled_iou
    0.5
    """

    def __init__(
        self, settings: Settings = DEFAULT_SETTINGS, meters_per_pixel: float | None = None
    ) -> None:
        if meters_per_pixel is not None and not 0 < meters_per_pixel <= 10_000:
            raise InputError(f"meters_per_pixel must be above 0, not {meters_per_pixel}")
        self.settings, self.meters_per_pixel = settings, meters_per_pixel
        self.reset()

    def reset(self) -> None:
        """Forget every case, for example at the start of an epoch."""
        self._scored: list[_Scored] = []

    def add(
        self,
        gold: Any,
        predictions: Any,
        case_ids: Sequence[str | int],
        ignore: Any = None,
        *,
        sites: Sequence[str | int] | None = None,
    ) -> None:
        """Score a batch. After an `InputError`, nothing of the batch has been added.

        Args:
            gold: An array or CPU tensor of shape (N, H, W), with 1 for pavement and else 0.
            predictions: N masks. Each is read like a `.npy` file; an ambiguous one fails its row.
            case_ids: A name or number for each case, which no other case has on any rank.
            ignore: Like `gold`, with 1 for ground that counts in no metric.
            sites: The site of each case, if some cases show the same place.
        """
        paved = _flags(gold, "gold")
        hidden = np.zeros_like(paved) if ignore is None else _flags(ignore, "ignore")
        ids = _names(case_ids)
        places = [None] * len(ids) if sites is None else _names(sites)
        if hidden.shape != paved.shape or {len(predictions), len(ids), len(places)} != {len(paved)}:
            raise InputError(
                f"gold has the shape {paved.shape}, so ignore needs the same shape, and "
                f"predictions, case_ids and sites need {len(paved)} items each"
            )
        self._scored += [
            self._score(self._case(ids[n], places[n], paved[n], hidden[n]), prediction)
            for n, prediction in enumerate(predictions)
        ]

    def merge(self, *others: "Accumulator") -> Self:
        """Take in the cases of accumulators with the same settings, leaving those unchanged."""
        ours = self.settings, self.meters_per_pixel
        if any((other.settings, other.meters_per_pixel) != ours for other in others):
            raise InputError("cannot merge accumulators that differ in settings or pixel size")
        self._scored += [each for other in others for each in other._scored]
        return self

    def compute(
        self, drop_repeats: bool = False, *, resampling: Resampling = DEFAULT_RESAMPLING
    ) -> Scores:
        """Pool what has been added. Remarks about the masks are in the result's `warnings`.

        Args:
            drop_repeats: Keep the first of each case id instead of raising, for samplers that pad
                the last batch with repeated cases.
        """
        if not self._scored:
            raise InputError("there are no cases to score")
        counts = Counter(each.row.case_id for each in self._scored)
        if not drop_repeats and (repeated := [name for name, n in counts.items() if n > 1]):
            raise InputError(
                f"these cases were added more than once: {some_of(repeated)}; if a sampler pads "
                "its last batch, pass drop_repeats=True"
            )
        first = {each.row.case_id: each for each in reversed(self._scored)}
        kept = [first[case_id] for case_id in sorted(first)]
        digests = {
            AREA_TRUTH: canonical_hash([each.truth for each in kept]),
            "predictions": canonical_hash([each.answer_digest for each in kept]),
        }
        scores = pooled([each.row for each in kept], digests, self.settings, resampling)
        remarks = Counter(warning for each in kept for warning in each.warnings)
        added = [f"{counted(count, 'case')}: {warning}" for warning, count in remarks.items()]
        return replace(scores, warnings=[*scores.warnings, *added])

    def _case(self, case_id: str, site: str | None, paved: Flags, hidden: Flags) -> Case:
        """The case that importing these pixels would give."""
        height, width = paved.shape
        record: dict[str, Any] = {
            "caseId": case_id,
            "site": site,
            "imageSize": {"width": width, "height": height},
            "resolutionMetersPerPixel": self.meters_per_pixel,
            "gold": [],
        }
        gold, unseen = (
            Region.of(Runs.from_array(each).shape()) for each in (paved & ~hidden, hidden)
        )
        ignored = Ignored(unseen, width, height) if unseen.area else None
        pavement = Gold(ignored.taken_from(gold) if ignored else gold)
        blank = case_from_record(record, Path(case_id))
        return dataclasses.replace(blank, pavement=pavement, ignored=ignored)

    def _score(self, case: Case, prediction: Any) -> _Scored:
        with located(f"case {case.case_id}"):
            array = as_array(prediction)
            raster = array_raster(lambda: array)
        conventions = declared({}, self.settings.conventions, MASK_KEYS)
        answer: Runs | Failure
        try:
            answer, warnings = mask_of(raster, case.grid, conventions)
            reading = Reading(answer, conventions)
        except InputError as error:
            code = error.code if isinstance(error, PredictionError) else "unreadable_mask"
            answer, warnings = Failure(code, str(error)), [f"failed as {code}: {error}"]
            reading = Reading(answer)
        row = described(
            score_area(case, _TASK, answer, self.settings), Pair(case, _TASK, None), reading
        )
        if island_warnings([case], self.settings):
            warnings.append("--min-island-area needs a pixel size, so all islands are kept")
        return _Scored(
            replace(row, track=Track.PURE_SEGMENTATION.value),
            truth_of(case, _TASK),
            fingerprint_arrays([array]),
            warnings,
        )


def _flags(value: Any, name: str) -> Flags:
    with located(name):
        array = as_array(value)
        array = array[:, 0] if array.ndim == 4 and array.shape[1] == 1 else array
        if array.ndim != 3 or 0 in array.shape[1:] or not ((array == 0) | (array == 1)).all():
            raise InputError(
                f"expected only 0 and 1 in the shape (N, H, W); got the shape {array.shape}. "
                "For class ids, pass something like `labels == 2`"
            )
    return np.asarray(array == 1)


def _names(values: Any) -> list[Any]:
    if isinstance(values, str):
        raise InputError(f"give a list with one name per case, and not the text {values!r}")
    return [str(each.item() if hasattr(each, "item") else each) for each in values]
