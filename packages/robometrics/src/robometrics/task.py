"""Whether tasks succeeded."""

from robometrics.scoring.metrics.task import goal_reaching_accuracy, task_success_rate

__all__ = ["goal_reaching_accuracy", "task_success_rate"]
