"""Laying out a run's folders before its first request."""

from pathlib import Path

from msgspec.structs import replace

from passage_eval.errors import InputError
from passage_eval.execution.identity import changes_since
from passage_eval.runs import folders, location
from passage_eval.runs.records import OTHER_HARDWARE, Manifest, Qualification


def check_resumable(output: Path, manifest: Manifest) -> None:
    for path in sorted(output.glob(f"seed-*/{folders.MANIFEST}")):
        if changes := list(changes_since(Manifest.read(path), manifest)):
            raise InputError(
                f"{output}: cannot resume, as this has changed: {'; '.join(changes)}. "
                "Undo that, or start afresh in another folder"
            )


def lay_out(
    output: Path, manifest: Manifest, qualification: Qualification, dataset: Path | None
) -> None:
    """Give every series of every seed the files that it still lacks."""
    for seed in manifest.spec.run_seeds:
        home = folders.seed_folder(output, seed)
        # The warm series first: its manifest is the one that a later resume is checked against.
        for series, repeats in reversed(manifest.spec.passes.items()):
            folder = folders.series_folder(home, series)
            if (folder / folders.MANIFEST).exists():
                _note_other_hardware(folder / folders.MANIFEST, manifest)
            else:
                qualification.write(folder / folders.QUALIFICATION)
                own = replace(manifest, seed=seed, series=series, repeats=repeats)
                own.write(folder / folders.MANIFEST)
        location.remember_dataset(home, dataset)


def _note_other_hardware(path: Path, now: Manifest) -> None:
    """A requeued job may land on another node, which spoils its latency but not its routes."""
    saved = Manifest.read(path)
    if saved.hardware != now.hardware and not saved.files:
        replace(saved, notes=[OTHER_HARDWARE]).write(path)
