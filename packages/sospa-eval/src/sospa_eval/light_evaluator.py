"""The original evaluator's class."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from sospa_eval import constants
from sospa_eval.errors import InputWarning
from sospa_eval.evaluation.accumulation import evaluate
from sospa_eval.evaluation.batches import default_workers
from sospa_eval.evaluation.input_warnings import no_preset_warning
from sospa_eval.io.files import FilePath
from sospa_eval.io.sources import Data, content_of
from sospa_eval.records.protocols import NEAR_THRESHOLDS, THRESHOLDS_BY_ROI
from sospa_eval.records.settings import Settings
from sospa_eval.reporting.tables import score_text

__all__ = ["THRESHOLD_PRESETS", "LightVectorEvaluate"]

THRESHOLD_PRESETS = {region: list(each) for region, each in THRESHOLDS_BY_ROI.items()}


class LightVectorEvaluate:
    """Scores submissions against one truth under the default protocol, and prints the table.

    Args:
        gts: `{token: {class_id: [line, ...]}}`, or a file holding it.
        roi_size: The region's length and width in metres, which choose `thresholds`.
        categories: Class names and their ids.
        n_workers: Threads, as `workers` in `evaluate`; 0 starts none.
    """

    def __init__(
        self,
        gts: Data,
        roi_size: Sequence[float],
        categories: Mapping[str, int],
        n_workers: int | None = None,
    ) -> None:
        settings = Settings(roi_size=roi_size, categories=categories)
        preset = THRESHOLDS_BY_ROI.get(tuple(settings.roi_size))
        if preset is None:  # unlike `evaluate`, the original minds the order of the sides
            message = no_preset_warning(settings.roi_size)
            warnings.warn(message, InputWarning, stacklevel=2)
        self.gts = gts
        self.roi_size = settings.roi_size
        self.cat2id = settings.class_ids
        self.id2cat = {label: name for name, label in self.cat2id.items()}
        self.n_workers = default_workers() if n_workers is None else n_workers
        self.thresholds = list(preset or NEAR_THRESHOLDS)

    def evaluate(self, pred_file: Data, metric: str = "chamfer") -> dict[str, Any]:
        """Return counts and values for each class, then `"mPLD"` or `"mAP"`.

        SOSPA's norm and assignment come from `METRICS_CONFIG`, as it is at this call.
        """
        settings = Settings(
            roi_size=self.roi_size,
            metric=metric,
            categories=self.cat2id,
            thresholds=self.thresholds,
            norm=constants.METRICS_CONFIG.norm,
            use_optimal_assignment=constants.METRICS_CONFIG.use_optimal_assignment,
        )
        scores = evaluate(self.gts, pred_file, settings, workers=self.n_workers).scores()
        print(score_text(scores, settings))
        return scores


def _load_file(path: FilePath) -> Any:
    """What a JSON or pickle file holds. The original's command script imports this name."""
    return content_of(path, "file", Any)[1]
