"""Whether two planners differ: shared block draws, the swap test, Holm and the decision."""

from passage_eval.paired.decision import (
    HolmBonferroniResult,
    PairwiseDecision,
    decide_pairwise,
    holm_bonferroni,
)
from passage_eval.paired.deltas import (
    BootstrapDelta,
    multiseed_paired_bootstrap,
    paired_bootstrap_delta,
)
from passage_eval.paired.primary import (
    SWAP_TEST,
    SWAP_TEST_ASSUMPTIONS,
    PrimaryComparison,
    block_randomization_p_values,
    compare_primary_metrics,
)

__all__ = [
    "SWAP_TEST",
    "SWAP_TEST_ASSUMPTIONS",
    "BootstrapDelta",
    "HolmBonferroniResult",
    "PairwiseDecision",
    "PrimaryComparison",
    "block_randomization_p_values",
    "compare_primary_metrics",
    "decide_pairwise",
    "holm_bonferroni",
    "multiseed_paired_bootstrap",
    "paired_bootstrap_delta",
]
