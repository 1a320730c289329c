"""Finding a SLAM benchmark's sequences, and the runs of each."""

import warnings
from pathlib import Path

from robometrics.errors import InputError, InputWarning, TrajectoryIOError
from robometrics.io.files import PathLike, check_size
from robometrics.limits import MAX_FOLDER_FILES


def sequence_files(truth: PathLike, runs: PathLike) -> dict[str, tuple[Path, list[Path]]]:
    """By sequence, its true poses and its runs: `SEQ.txt`, with any suffix, or those in `SEQ/`."""
    sequences: dict[str, tuple[Path, list[Path]]] = {}
    unused = []
    for entry in _entries(truth):
        if entry.is_dir():
            unused.append(entry)
        elif sequences.setdefault(entry.stem, (entry, []))[0] != entry:
            raise InputError(f"{truth}: two files are named after the sequence {entry.stem}")
    if not sequences:
        raise InputError(f"{truth}: holds no pose file; it needs one per sequence")
    for entry in _entries(runs):
        name = entry.name if entry.is_dir() or entry.name in sequences else entry.stem
        for file in _entries(entry) if entry.is_dir() and name in sequences else [entry]:
            (unused if name not in sequences or file.is_dir() else sequences[name][1]).append(file)
    if unused:
        listed = ", ".join(map(str, unused))
        warnings.warn(f"skipped what is no sequence or run: {listed}", InputWarning, stacklevel=3)
    return sequences


def _entries(folder: PathLike) -> list[Path]:
    if not Path(folder).is_dir():
        raise TrajectoryIOError(f"{folder}: no such folder")
    entries = sorted(path for path in Path(folder).iterdir() if not path.name.startswith("."))
    check_size(folder, len(entries), MAX_FOLDER_FILES, "files")
    return entries
