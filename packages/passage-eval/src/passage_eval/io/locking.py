"""Locks on folders, which end with their process however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

Lock = Literal["held", "busy", "unsupported"]


@contextmanager
def locked(folder: Path) -> Iterator[Lock]:
    """Try for the lock without waiting. Windows and some network file systems have none."""
    if sys.platform == "win32":
        yield "unsupported"
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    lock: Lock = "held"
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            lock = "busy" if isinstance(error, BlockingIOError) else "unsupported"
        yield lock
    finally:
        os.close(handle)
