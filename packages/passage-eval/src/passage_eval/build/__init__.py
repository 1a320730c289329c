"""Making a dataset, with exact references, from any elevation map."""

from passage_eval.build.dataset import BuildSummary, SplitSummary, build_dataset
from passage_eval.build.sample import write_sample_dem

__all__ = ["BuildSummary", "SplitSummary", "build_dataset", "write_sample_dem"]
