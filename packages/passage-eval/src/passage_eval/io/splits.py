"""Replacing built splits whole or not at all, however a build ends."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from evalcore.schemas import Provenance
from passage_eval.errors import InputError
from passage_eval.io.layout import SPLITS
from passage_eval.io.shards import Shard, stored_provenance
from passage_eval.locking import locked

_SCRATCH = ".building-"


def built_provenance(folder: Path) -> Provenance | None:
    """How `build` made the split in `folder`; None if it is empty or holds anything else."""
    found = None
    for path in _contents(folder):
        try:
            with Shard(str(path)).open() as file:
                found = stored_provenance(file)
        except InputError:
            return None
        if found is None:
            return None
    return found


def _contents(folder: Path) -> list[Path]:
    """A folder's entries, but for those that file browsers leave behind."""
    litter = ("._", ".DS_Store", "Thumbs.db", "desktop.ini")
    return sorted(path for path in folder.glob("*") if not path.name.startswith(litter))


@contextmanager
def replacing_splits(parent: Path, splits: Sequence[str]) -> Iterator[Path]:
    """Yield a scratch folder whose splits replace those of `parent` if the block succeeds."""
    _clear_killed_builds(parent)
    for folder in (parent / split for split in splits):
        if folder.is_file() or (_contents(folder) and built_provenance(folder) is None):
            raise InputError(
                f"{folder}: it holds files that `build` did not write, so it is left alone; "
                "choose another output folder"
            )
    parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=parent))
    with locked(scratch):
        try:
            yield scratch
            for split in splits:
                if (parent / split).exists():
                    (parent / split).rename(scratch / f"old-{split}")
                (scratch / split).rename(parent / split)
        finally:
            _discard(scratch)


def _clear_killed_builds(parent: Path) -> None:
    for scratch in parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError):  # it may be another user's, or have just been removed
            # A live build takes its lock before it writes anything.
            if any(scratch.iterdir()):
                with locked(scratch) as lock:
                    if lock == "held":
                        _discard(scratch)


def _discard(scratch: Path) -> None:
    """Remove a build's scratch folder, first putting back any split that it left unreplaced."""
    for split in SPLITS:
        old, home = scratch / f"old-{split}", scratch.parent / split
        if old.exists() and not home.exists():
            old.rename(home)
    shutil.rmtree(scratch)
