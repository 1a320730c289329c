"""Running named metrics on one sample or on a dataset."""

from robometrics.errors import EvaluationInputError
from robometrics.evaluator.evaluator import Evaluator

__all__ = ["EvaluationInputError", "Evaluator"]
