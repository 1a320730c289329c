"""Making a dataset, with exact references, from elevation maps or from scenes of your own."""

from passage_eval.build.dataset import BuildSummary, FileSummary, SplitSummary, build_dataset
from passage_eval.build.references import write_dataset
from passage_eval.build.sample import write_sample_dem

__all__ = [
    "BuildSummary",
    "FileSummary",
    "SplitSummary",
    "build_dataset",
    "write_dataset",
    "write_sample_dem",
]
