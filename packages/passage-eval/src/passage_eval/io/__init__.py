"""Reading scenes and stored results."""

from typing import TYPE_CHECKING

from passage_eval._lazy import lazy_exports

if TYPE_CHECKING:
    from passage_eval.io.cohort import Cohort, open_cohort
    from passage_eval.io.dataset import load_val_scenes
    from passage_eval.io.per_sample import load_per_sample_npz
    from passage_eval.pooling import primary_metrics_from_arrays
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "passage_eval.io.cohort": ["Cohort", "open_cohort"],
            "passage_eval.io.dataset": ["load_val_scenes"],
            "passage_eval.io.per_sample": ["load_per_sample_npz"],
            "passage_eval.pooling": ["primary_metrics_from_arrays"],
        },
    )

__all__ = [
    "Cohort",
    "load_per_sample_npz",
    "load_val_scenes",
    "open_cohort",
    "primary_metrics_from_arrays",
]
