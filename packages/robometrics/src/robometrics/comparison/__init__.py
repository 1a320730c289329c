"""A comparison of two results that tells a regression from noise."""

from robometrics.comparison.gate import compare_paired
from robometrics.comparison.records import Check, Outcome, PairedResult, Regression

__all__ = ["Check", "Outcome", "PairedResult", "Regression", "compare_paired"]
