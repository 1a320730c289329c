"""Score aerial pavement masks, polygons and stall counts.

Names load on first use, so that importing the package, or asking for `--help`, stays fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pavebench.authoring.baselines import write_empty, write_oracle
    from pavebench.authoring.imagery import ImagerySource, load_imagery_source
    from pavebench.authoring.mask_folders import predictions_from_masks
    from pavebench.authoring.orthophotos import case_from_geotiff
    from pavebench.authoring.propaving import case_from_propaving
    from pavebench.authoring.review import accept_case
    from pavebench.authoring.traces import case_from_trace
    from pavebench.badge import Badge, check_badge
    from pavebench.comparison import Comparison, compare
    from pavebench.errors import InputError, InputWarning
    from pavebench.evaluation.in_memory import score_mask, score_polygon, score_stalls
    from pavebench.evaluation.submissions import score_case, score_manifest
    from pavebench.evaluation.validation import Validation, validate
    from pavebench.io.cases import load_case
    from pavebench.io.manifests import load_manifest
    from pavebench.io.score_files import load_scores, save_scores
    from pavebench.leaderboard import Entry, load_leaderboard, score_runs
    from pavebench.records.cases import Case
    from pavebench.records.entries import Run
    from pavebench.records.results import AreaResult, AreaSummary, Scores, StallResult, StallSummary
    from pavebench.reporting.leaderboards import write_leaderboard
    from pavebench.reporting.report import draw_case, write_report
    from pavebench.settings import (
        AxisOrder,
        Conventions,
        CoordinateSpace,
        Resampling,
        Settings,
        Task,
        Track,
    )

__version__ = "1.0.0"

__all__ = [
    "AreaResult",
    "AreaSummary",
    "AxisOrder",
    "Badge",
    "Case",
    "Comparison",
    "Conventions",
    "CoordinateSpace",
    "Entry",
    "ImagerySource",
    "InputError",
    "InputWarning",
    "Resampling",
    "Run",
    "Scores",
    "Settings",
    "StallResult",
    "StallSummary",
    "Task",
    "Track",
    "Validation",
    "accept_case",
    "case_from_geotiff",
    "case_from_propaving",
    "case_from_trace",
    "check_badge",
    "compare",
    "draw_case",
    "load_case",
    "load_imagery_source",
    "load_leaderboard",
    "load_manifest",
    "load_scores",
    "predictions_from_masks",
    "save_scores",
    "score_case",
    "score_manifest",
    "score_mask",
    "score_polygon",
    "score_runs",
    "score_stalls",
    "validate",
    "write_empty",
    "write_leaderboard",
    "write_oracle",
    "write_report",
]

_HOMES = {
    "authoring.baselines": ("write_empty", "write_oracle"),
    "authoring.imagery": ("ImagerySource", "load_imagery_source"),
    "authoring.mask_folders": ("predictions_from_masks",),
    "authoring.orthophotos": ("case_from_geotiff",),
    "authoring.propaving": ("case_from_propaving",),
    "authoring.review": ("accept_case",),
    "authoring.traces": ("case_from_trace",),
    "badge": ("Badge", "check_badge"),
    "comparison": ("Comparison", "compare"),
    "errors": ("InputError", "InputWarning"),
    "evaluation.in_memory": ("score_mask", "score_polygon", "score_stalls"),
    "evaluation.submissions": ("score_case", "score_manifest"),
    "evaluation.validation": ("Validation", "validate"),
    "io.cases": ("load_case",),
    "io.manifests": ("load_manifest",),
    "io.score_files": ("load_scores", "save_scores"),
    "leaderboard": ("Entry", "load_leaderboard", "score_runs"),
    "records.cases": ("Case",),
    "records.entries": ("Run",),
    "records.results": ("AreaResult", "AreaSummary", "Scores", "StallResult", "StallSummary"),
    "reporting.leaderboards": ("write_leaderboard",),
    "reporting.report": ("draw_case", "write_report"),
    "settings": (
        "AxisOrder",
        "Conventions",
        "CoordinateSpace",
        "Resampling",
        "Settings",
        "Task",
        "Track",
    ),
}


if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
