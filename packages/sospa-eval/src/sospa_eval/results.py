"""A scored submission."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from evalcore.schemas import Provenance
from sospa_eval.errors import InputError
from sospa_eval.pooling.scores import pool_scores
from sospa_eval.rows import Rows
from sospa_eval.settings import Settings, band_text, to_record

RESULT_FORMAT = "sospa-eval/result"
RESULT_VERSION = 1


class Counts(msgspec.Struct, frozen=True, kw_only=True):
    """What was scored and what was not.

    Attributes:
        matched_tokens: Scenes in both the truth and the predictions.
        missing_tokens: Scenes in the truth alone, scored as having no predictions.
        extra_tokens: Scenes in the predictions alone, not scored.
        short_predictions: Lines under two points that MapTR's protocol dropped.
        ignored_predictions: Predicted lines dropped for an unlisted class.
        ignored_truth: True lines dropped for an unlisted class.
    """

    matched_tokens: int
    missing_tokens: int
    extra_tokens: int
    short_predictions: int
    ignored_predictions: int
    ignored_truth: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """A scored submission. `evaluate`, `Accumulator.compute` and `load_result` make one.

    Attributes:
        tokens: The truth's scenes, in the order that breaks ties between scores.
        dimensions: Whether distances were measured in 2 or 3 dimensions.
        truth_fingerprint: A digest of the truth's lines, whatever their file format or scene order.
        warnings: Everything doubtful about the input.
        rows: Each prediction's match, for whole scenes and then each band. The layout is internal.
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

    def scores(self) -> dict[str, Any]:
        """Counts and values for each class, then `"mPLD"` or `"mAP"`."""
        return pool_scores(self.rows[0], self.settings)

    def band_scores(self) -> dict[str, dict[str, Any]]:
        """The same for each distance band, under names such as `"0-15 m"`."""
        bands = zip(self.settings.bands, self.rows[1:], strict=True)
        return {band_text(band): pool_scores(rows, self.settings) for band, rows in bands}

    def maptr_scores(self) -> dict[str, float]:
        """Average precision under MapTR's flat keys, such as `NuscMap_chamfer/divider_AP`."""
        if self.settings.metric == "sospa":
            raise InputError("MapTR's keys hold average precision, and this result is PLD")
        scores, names = self.scores(), self.settings.class_ids
        flat = {f"{name}_AP": scores[name]["AP"] for name in names} | {"mAP": scores["mAP"]}
        for name in names:
            for threshold in self.settings.used_thresholds:
                flat[f"{name}_AP_thr_{threshold}"] = scores[name][f"AP@{threshold}"]
        return {f"NuscMap_{self.settings.metric}/{key}": value for key, value in flat.items()}


def provenance(evaluation: Evaluation) -> Provenance:
    return Provenance.record(
        RESULT_FORMAT,
        RESULT_VERSION,
        packages=("sospa-eval", "numpy", "numba"),
        settings=to_record(evaluation.settings) | {"scored_dimensions": evaluation.dimensions},
        fingerprints={"truth": evaluation.truth_fingerprint},
    )
