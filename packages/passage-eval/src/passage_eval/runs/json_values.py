"""What a user's value becomes when JSON has no type for it."""

from typing import Any


def list_or_text(value: Any) -> Any:
    """An encoder's fallback: arrays and their scalars keep their numbers; all else is text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
