"""Reference data that may not be redistributed, kept in a folder beside the checkout."""

import json
import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"


def shared_path(relative):
    """Return a path in the reference folder; skip the test, or the module, if it is absent."""
    path = SHARED / relative
    if not path.exists():
        reason = f"needs ../shared/{relative}, which is not part of the repository"
        if os.environ.get("REQUIRE_SHARED"):
            pytest.fail(reason)
        pytest.skip(reason, allow_module_level=True)
    return path


def golden(relative):
    return json.loads(shared_path(f"golden/{relative}").read_text(encoding="utf-8"))
