"""Finding a run's dataset again, while the run names none of the folders above it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Meta

from evalcore.storage import canonical_hash
from passage_eval.runs.cache import cache_file
from passage_eval.runs.folders import LOCATION
from passage_eval.runs.stored import Stored


class DataLocation(Stored, frozen=True, kw_only=True):
    """Where a run's tasks lie. It is no part of the result.

    Attributes:
        dataset_path: The way from the seed folder, if that passes through no named folder.
        cache_key: Otherwise, the file in the user's cache that holds the way.
    """

    FORMAT: ClassVar[str] = "passage-eval/location"

    dataset_path: str | None = None
    cache_key: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None = None


def remember_dataset(home: Path, dataset: Path | None) -> None:
    if dataset is None:
        return
    stamp, dataset = DataLocation.stamp(), dataset.resolve()
    if home.resolve().is_relative_to(dataset.parent):
        relative = Path(os.path.relpath(dataset, home.resolve())).as_posix()
        DataLocation(provenance=stamp, dataset_path=relative).write(home / LOCATION)
        return
    key = canonical_hash(str(dataset))
    DataLocation(provenance=stamp, cache_key=key).write(home / LOCATION)
    with suppress(OSError):  # without a cache, scoring asks where the dataset is
        DataLocation(provenance=stamp, dataset_path=str(dataset)).write(cache_file(key))


def recall_dataset(home: Path) -> Path | None:
    try:
        location = DataLocation.read(home / LOCATION)
        if location.cache_key is not None:
            location = DataLocation.read(cache_file(location.cache_key))
    except FileNotFoundError:
        return None
    way = location.dataset_path
    return None if way is None else Path(os.path.normpath(home.resolve() / way))
