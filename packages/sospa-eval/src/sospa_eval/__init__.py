"""Score predicted map polylines against the truth: SOSPA/PLD, Chamfer AP and Fréchet AP."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from sospa_eval import AP as AP
from sospa_eval import PLD
from sospa_eval.AP import calculate_average_precision
from sospa_eval.constants import METRICS_CONFIG
from sospa_eval.errors import InputError, InputWarning
from sospa_eval.PLD import calculate_pld
from sospa_eval.pooling.precision import Curve
from sospa_eval.settings import Settings
from sospa_eval.types import MatchingMetric, MetricsConfig, MetricsNormType, Polyline

if TYPE_CHECKING:
    from sospa_eval.analysis import (
        Analysis,
        BandAnalysis,
        ClassAnalysis,
        PldParts,
        SceneErrors,
        analyse,
    )
    from sospa_eval.comparison import Comparison, compare, compare_many
    from sospa_eval.evaluation.accumulation import Accumulator, evaluate
    from sospa_eval.instance_matching import instance_match, instance_match_pld
    from sospa_eval.interpolation import interpolate_polylines
    from sospa_eval.io.conversion import read_truth
    from sospa_eval.light_evaluator import LightVectorEvaluate
    from sospa_eval.reporting.page import write_report
    from sospa_eval.result_file import load_result, save_result
    from sospa_eval.results import Counts, Evaluation

__version__ = "1.0.0"

__all__ = [
    "METRICS_CONFIG",
    "Accumulator",
    "Analysis",
    "BandAnalysis",
    "ClassAnalysis",
    "Comparison",
    "Counts",
    "Curve",
    "Evaluation",
    "InputError",
    "InputWarning",
    "LightVectorEvaluate",
    "MatchingMetric",
    "MetricsConfig",
    "MetricsNormType",
    "PldParts",
    "Polyline",
    "SceneErrors",
    "Settings",
    "analyse",
    "calculate_average_precision",
    "calculate_pld",
    "compare",
    "compare_many",
    "evaluate",
    "instance_match",
    "instance_match_pld",
    "interpolate_polylines",
    "load_result",
    "read_truth",
    "save_result",
    "write_report",
]

# A file pld.py beside PLD.py could not exist on macOS or Windows.
pld = sys.modules[f"{__name__}.pld"] = PLD

_LOADED_LATE = {
    "analysis": "Analysis BandAnalysis ClassAnalysis PldParts SceneErrors analyse",
    "comparison": "Comparison compare compare_many",
    "evaluation.accumulation": "Accumulator evaluate",
    "instance_matching": "instance_match instance_match_pld",
    "interpolation": "interpolate_polylines",
    "io.conversion": "read_truth",
    "light_evaluator": "LightVectorEvaluate",
    "reporting.page": "write_report",
    "result_file": "load_result save_result",
    "results": "Counts Evaluation",
}


def __getattr__(name: str) -> Any:
    if name in _LOADED_LATE:
        return importlib.import_module(f"{__name__}.{name}")
    for module, names in _LOADED_LATE.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
