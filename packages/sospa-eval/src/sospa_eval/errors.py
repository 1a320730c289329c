"""What bad or doubtful input raises."""


class InputError(ValueError):
    """Input that cannot be scored. The message names the file, the record and the cause."""


class InputWarning(UserWarning):
    """Input that can be scored, but perhaps not as its author meant."""
