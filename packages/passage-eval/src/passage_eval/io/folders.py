"""A run's folder: its layout, the checks that it is unedited, and the way back to its dataset."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Meta

from evalcore.storage import canonical_hash, fingerprint_file
from passage_eval.errors import InputError
from passage_eval.io.locking import locked
from passage_eval.records.runs import Manifest
from passage_eval.records.spec import Series
from passage_eval.records.stored import Stored

MANIFEST = "run_manifest.json"
QUALIFICATION = "qualification.json"
REQUESTS = "requests.jsonl"
PATHS = "paths.npz"
LOCATION = "location.json"
RUN_FILES = (QUALIFICATION, REQUESTS, PATHS)

PER_SAMPLE = "per_sample.npz"
METRICS = "metrics.json"
WORST_ROUTES = "worst_routes.json"
RECEIPT = "score_receipt.json"
SCORED_FILES = (MANIFEST, *RUN_FILES, PER_SAMPLE, METRICS, WORST_ROUTES)
ALL_FILES = (*SCORED_FILES, RECEIPT, LOCATION)


def seed_name(seed: int | None) -> str:
    return "none" if seed is None else str(seed)


def seed_folder(run: Path, seed: int | None) -> Path:
    return run / f"seed-{seed_name(seed)}"


def series_folder(folder: Path, series: Series) -> Path:
    """The warm series lies in the seed folder itself."""
    return folder if series == "warm" else folder / series


def seed_folders(run: Path) -> list[Path]:
    """The seed folders of a run, or the one that was named."""
    if (run / MANIFEST).is_file():
        return [run]
    if not run.is_dir():
        raise InputError(f"{run}: there is no such folder")
    found = sorted(path.parent for path in run.glob(f"seed-*/{MANIFEST}"))
    if not found:
        raise InputError(f"{run}: it holds no run; give the --output folder of `run`")
    return found


def finished_manifest(folder: Path) -> Manifest:
    manifest = Manifest.read(folder / MANIFEST)
    if not manifest.files:
        raise InputError(f"{folder}: the run is not finished; finish it with `run --resume`")
    return manifest


def digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: fingerprint_file(folder / name) for name in names}


def check_unedited(folder: Path, names: Iterable[str], recorded: Mapping[str, str]) -> None:
    for name, digest in digests(folder, names).items():
        if recorded.get(name) != digest:
            raise InputError(f"{folder / name}: it has changed since it was written")


def check_empty(folder: Path, fix: str) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: the folder is not empty; {fix}")


def is_run_file(file: Path, run: Path) -> bool:
    return file.name in ALL_FILES and file.resolve().is_relative_to(run.resolve())


@contextmanager
def sole_writer(run: Path) -> Iterator[None]:
    """Keep a second `run` out of the folder."""
    run.mkdir(parents=True, exist_ok=True)
    with locked(run) as lock:
        if lock == "busy":
            raise InputError(f"{run}: another run is writing to this folder")
        yield


class DataLocation(Stored, frozen=True, kw_only=True):
    """Where a run's tasks lie. It is no part of the result.

    Attributes:
        dataset_path: The way from the seed folder, if that passes through no named folder.
        cache_key: Otherwise, the file in the user's cache that holds the way.
    """

    FORMAT: ClassVar[str] = "passage-eval/location"

    dataset_path: str | None = None
    cache_key: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None = None


def remember_dataset(folder: Path, dataset: Path | None) -> None:
    if dataset is None:
        return
    stamp, dataset = DataLocation.stamp(), dataset.resolve()
    if folder.resolve().is_relative_to(dataset.parent):
        relative = Path(os.path.relpath(dataset, folder.resolve())).as_posix()
        DataLocation(provenance=stamp, dataset_path=relative).write(folder / LOCATION)
        return
    key = canonical_hash(str(dataset))
    DataLocation(provenance=stamp, cache_key=key).write(folder / LOCATION)
    with suppress(OSError):  # without a cache, scoring asks where the dataset is
        DataLocation(provenance=stamp, dataset_path=str(dataset)).write(cache_file(key))


def recall_dataset(folder: Path) -> Path | None:
    try:
        location = DataLocation.read(folder / LOCATION)
        if location.cache_key is not None:
            location = DataLocation.read(cache_file(location.cache_key))
    except FileNotFoundError:
        return None
    way = location.dataset_path
    return None if way is None else Path(os.path.normpath(folder.resolve() / way))


def cache_file(key: str) -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "passage-eval")
    folder = os.environ.get("PASSAGE_EVAL_CACHE") or shared
    return Path(os.path.expanduser(folder), f"{key}.json")  # noqa: PTH111 (never raises)
