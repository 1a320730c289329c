"""The user's own cache, which is no part of any result."""

import os
from pathlib import Path


def cache_file(key: str) -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "passage-eval")
    folder = os.environ.get("PASSAGE_EVAL_CACHE") or shared
    return Path(os.path.expanduser(folder), f"{key}.json")  # noqa: PTH111 (never raises)
