"""How a long job tells its caller what it is doing."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Observer:
    """Callbacks, silent by default: `announce(sentence)` and `progress(stage, done, total)`."""

    announce: Callable[[str], None] = lambda sentence: None
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None


SILENT = Observer()
