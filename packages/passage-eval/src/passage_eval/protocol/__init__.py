"""The evaluation protocol: scenes, planners, the six primary metrics and their comparison."""

from passage_eval.comparison.deltas import (
    BootstrapDelta,
    multiseed_paired_bootstrap,
    paired_bootstrap_delta,
)
from passage_eval.comparison.primary import (
    SWAP_TEST,
    SWAP_TEST_ASSUMPTIONS,
    HolmBonferroniResult,
    PairwiseDecision,
    PrimaryComparison,
    block_randomization_p_values,
    compare_primary_metrics,
    decide_pairwise,
    holm_bonferroni,
)
from passage_eval.comparison.summaries import (
    compare_artifacts,
    paired_bootstrap_ci,
    paired_cluster_bootstrap,
)
from passage_eval.execution.in_process import evaluate_planner, score_planner
from passage_eval.protocol.contracts import BudgetSpec, GraphSpec, PlanRequest, PlanResult
from passage_eval.records import DEFAULT_SEEDS, Planner, PlannerOutput, Scene
from passage_eval.scoring.metrics import PRIMARY_METRICS, MetricFamily
from passage_eval.scoring.regret import apply_censored_penalty

PrimaryMetricComparison = PrimaryComparison

__all__ = [
    "DEFAULT_SEEDS",
    "PRIMARY_METRICS",
    "SWAP_TEST",
    "SWAP_TEST_ASSUMPTIONS",
    "BootstrapDelta",
    "BudgetSpec",
    "GraphSpec",
    "HolmBonferroniResult",
    "MetricFamily",
    "PairwiseDecision",
    "PlanRequest",
    "PlanResult",
    "Planner",
    "PlannerOutput",
    "PrimaryComparison",
    "PrimaryMetricComparison",
    "Scene",
    "apply_censored_penalty",
    "block_randomization_p_values",
    "compare_artifacts",
    "compare_primary_metrics",
    "decide_pairwise",
    "evaluate_planner",
    "holm_bonferroni",
    "multiseed_paired_bootstrap",
    "paired_bootstrap_ci",
    "paired_bootstrap_delta",
    "paired_cluster_bootstrap",
    "score_planner",
]
