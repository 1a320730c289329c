"""PASSAGE's own import paths and keywords, for names that live elsewhere here."""

import sys
from collections.abc import Callable
from functools import wraps
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

MODULES = {
    "metrics.regret": "cost_regret cost_regret_summary CostRegretSummary",
    "metrics.geometric": "path_assd path_hausdorff_p95 path_iou_diagnostic",
    "metrics.reliability": (
        "success_rate obstacle_violation_rate path_status obstacle_cells_traversed_per_path"
    ),
    "metrics.summary": (
        "compute_primary_metrics per_sample_metrics aggregate_primary_metrics paired_bootstrap_ci"
    ),
    "metrics.comparison": "compare_artifacts paired_cluster_bootstrap",
    "protocol.planner": "Scene Planner PlannerOutput evaluate_planner score_planner",
    "protocol.discipline": (
        "DEFAULT_SEEDS PRIMARY_METRICS BootstrapDelta HolmBonferroniResult MetricFamily "
        "PairwiseDecision PrimaryMetricComparison apply_censored_penalty "
        "block_randomization_p_values compare_primary_metrics decide_pairwise holm_bonferroni "
        "multiseed_paired_bootstrap paired_bootstrap_delta"
    ),
    "results": (
        "Leaderboard Submission load_leaderboard rebuild_leaderboard scoreboard_markdown submit"
    ),
}
"""Modules under `passage_eval` that have no file, and the names of the root that each offers."""


class AliasImporter:
    """Makes those modules when they are imported."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, path = name.partition(".")
        is_ours = package == "passage_eval" and path in MODULES
        return ModuleSpec(name, cast(Any, self)) if is_ours else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names, root = (
            MODULES[module.__name__.partition(".")[2]].split(),
            sys.modules["passage_eval"],
        )
        vars(module).update({name: getattr(root, name) for name in names}, __all__=names)


def also_named(**ours: str) -> Callable[[_Function], _Function]:
    """Let a function take each of PASSAGE's keywords in place of ours."""

    def decorate(function: _Function) -> _Function:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            for theirs in ours.keys() & keywords.keys():
                if ours[theirs] in keywords:
                    raise TypeError(f"{function.__name__}() got both {theirs} and {ours[theirs]}")
                keywords[ours[theirs]] = keywords.pop(theirs)
            return function(*arguments, **keywords)

        return cast(_Function, call)

    return decorate
