"""A scored submission, and its analysis."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from evalcore.schemas import Estimate, Provenance
from sospa_eval.errors import InputError
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, band_text, metric_of, to_record

RESULT_FORMAT = "sospa-eval/result"
RESULT_VERSION = 2


class Counts(msgspec.Struct, frozen=True, kw_only=True):
    """What was scored and what was not.

    Attributes:
        matched_tokens: Scenes in both the truth and the predictions.
        missing_tokens: Scenes in the truth alone, scored as having no predictions.
        extra_tokens: Scenes in the predictions alone, not scored.
        short_predictions: Lines under two points that MapTR's protocol dropped.
        ignored_predictions: Predicted lines dropped for an unlisted class.
        ignored_truth: True lines dropped for an unlisted class.
        untracked_predictions: For C-mAP, lines that our tracker dropped for their low score.
        predictions_without_truth: For C-mAP, lines dropped as their scene lacks their class.
    """

    matched_tokens: int
    missing_tokens: int
    extra_tokens: int
    short_predictions: int
    ignored_predictions: int
    ignored_truth: int
    untracked_predictions: int = 0
    predictions_without_truth: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """A scored submission. `evaluate`, `Accumulator.compute` and `load_result` make one.

    Attributes:
        tokens: The truth's scenes, in the order that breaks ties between scores.
        dimensions: Whether distances were measured in 2 or 3 dimensions.
        truth_fingerprint: A digest of the truth's lines, whatever their file format or scene order.
        warnings: Everything doubtful about the input.
        rows: Each prediction's match, for whole scenes and then each band. The layout is internal.
        drives: For C-mAP and OpenLane-V2, each token's drive, with the frames in order.
        tracked: For C-mAP, the sides whose ids our tracker made: `"truth"`, `"predictions"`.
    """

    settings: Settings
    tokens: tuple[str, ...] = field(repr=False)
    counts: Counts
    dimensions: int
    truth_fingerprint: str
    gts_name: str
    preds_name: str
    warnings: tuple[str, ...]
    rows: tuple[Rows, ...] = field(repr=False)
    drives: dict[str, str] | None = field(default=None, repr=False)
    tracked: tuple[str, ...] = ()

    def scores(self) -> dict[str, Any]:
        """Counts and values for each class, then the overall score, such as `"mAP"`."""
        return _pooled(self.rows[0], self.settings)

    def band_scores(self) -> dict[str, dict[str, Any]]:
        """The same for each distance band, under names such as `"0-15 m"`."""
        bands = zip(self.settings.bands, self.rows[1:], strict=True)
        return {band_text(band): _pooled(rows, self.settings) for band, rows in bands}

    def maptr_scores(self, prefix: str = "NuscMap") -> dict[str, float]:
        """Average precision under MapTR's flat keys, such as `NuscMap_chamfer/divider_AP`.

        For Argoverse 2, pass `prefix="AV2Map"`.
        """
        if metric_of(self.settings).pooling != "AP":
            mean = self.settings.mean_name
            raise InputError(f"MapTR's keys hold average precision, and this result is {mean}")
        scores, names = self.scores(), self.settings.class_ids
        flat = {f"{name}_AP": scores[name]["AP"] for name in names} | {
            "mAP": scores[self.settings.mean_name]
        }
        for name in names:
            for threshold in self.settings.used_thresholds:
                flat[f"{name}_AP_thr_{threshold}"] = scores[name][f"AP@{threshold}"]
        return {
            f"{prefix.removesuffix('_')}_{self.settings.metric}/{key}": value
            for key, value in flat.items()
        }


class Curve(msgspec.Struct, frozen=True, kw_only=True):
    """Precision against recall for one class at one threshold.

    Attributes:
        precision: The best precision at a recall of at least 0, 0.01, ... 1; 0 if never reached.
        best_cutoff: Keeping scores from here up gives the highest F1; None if nothing matched.
    """

    threshold: float
    precision: list[float]
    best_cutoff: float | None = None
    best_f1: float = 0.0
    best_precision: float = 0.0
    best_recall: float = 0.0


class PldParts(msgspec.Struct, frozen=True, kw_only=True):
    """Five causes that add up to a class's `PLD_cost`, each a mean over thresholds.

    Attributes:
        loc: Distances between paired points.
        missed: True lines without a match.
        false: Predictions without a match, weighted by score.
        low_confidence: Matches scored below 1.
        unpaired_points: Points of matched lines that found no partner.
    """

    loc: float
    missed: float
    false: float
    low_confidence: float
    unpaired_points: float


class ClassAnalysis(msgspec.Struct, frozen=True, kw_only=True):
    """One class's AP or PLD with its interval, its curve at each threshold, and PLD's parts."""

    score: Estimate
    curves: list[Curve]
    parts: PldParts | None


class BandAnalysis(msgspec.Struct, frozen=True, kw_only=True):
    """The scores within one distance band, with their intervals."""

    mean: Estimate
    classes: dict[str, Estimate]


class SliceAnalysis(BandAnalysis, frozen=True, kw_only=True):
    """The scores of some of the scenes. `scores` has the layout of `Evaluation.scores()`."""

    num_scenes: int
    scores: dict[str, Any]


class SceneErrors(msgspec.Struct, frozen=True, kw_only=True):
    """One scene's lines at the middle threshold, with each class cut off at its best F1.

    Attributes:
        error: What ranks it, averaged over thresholds: how far mPLD would fall without it, or
            for AP its missed and false lines.
        switched: For C-mAP, hits by the wrong id. Each is also counted as missed and as false.
    """

    token: str
    error: float
    matched: int
    missed: int
    false: int
    switched: int = 0


class Analysis(msgspec.Struct, frozen=True, kw_only=True):
    """The overall score with its interval, then each class, band and slice, and the worst scenes.

    Attributes:
        warnings: What is doubtful about the independent unit, or about the slices.
    """

    mean: Estimate
    classes: dict[str, ClassAnalysis]
    bands: dict[str, BandAnalysis]
    worst_scenes: list[SceneErrors]
    slices: dict[str, SliceAnalysis] = {}
    warnings: tuple[str, ...] = ()


def _pooled(rows: Rows, settings: Settings) -> dict[str, Any]:
    from sospa_eval.pooling.scores import pool_scores

    return pool_scores(rows, settings)


def provenance(evaluation: Evaluation) -> Provenance:
    return Provenance.record(
        RESULT_FORMAT,
        RESULT_VERSION,
        packages=("sospa-eval", "numpy", "numba"),
        settings=to_record(evaluation.settings) | {"scored_dimensions": evaluation.dimensions},
        fingerprints={"truth": evaluation.truth_fingerprint},
    )
