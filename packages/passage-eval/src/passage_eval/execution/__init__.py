"""Running a planner on a frozen cohort, and scoring the saved routes without it."""

from typing import TYPE_CHECKING

from passage_eval._lazy import lazy_exports

if TYPE_CHECKING:
    from passage_eval.execution.offline import score_run_artifact
    from passage_eval.execution.runner import run_requests

__all__ = ["run_requests", "score_run_artifact"]

# Lazy, so that a planner's process loads neither the dataset reader nor the search.
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "passage_eval.execution.offline": ["score_run_artifact"],
        "passage_eval.execution.runner": ["run_requests"],
    },
)
