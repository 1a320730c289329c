"""The exceptions and the warning that bad input raises."""

__all__ = [
    "EvaluationInputError",
    "InputError",
    "InputWarning",
    "TrajectoryIOError",
    "UnknownMetricError",
]


class InputError(ValueError):
    """Input that cannot be used. The message reads `<file>: <record>: <cause>[; <fix>]`."""


class EvaluationInputError(InputError):
    """Arguments from which no evaluation can be made."""


class TrajectoryIOError(InputError):
    """A trajectory file that is missing or cannot be parsed."""


class UnknownMetricError(KeyError):
    """A name that the registry does not hold."""

    def __str__(self) -> str:
        return " ".join(map(str, self.args))  # KeyError would put the sentence in quotes


class InputWarning(UserWarning):
    """Input that was used, but may not mean what its author intended."""
