"""What the package raises, or warns of, when its input is at fault."""

__all__ = ["InputError", "InputWarning"]


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the record and the cause."""


class InputWarning(UserWarning):
    """Input that can be used, but may not mean what its author intended."""
