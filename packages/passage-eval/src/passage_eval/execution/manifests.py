"""What identifies a run, whether it may be resumed, and the files that it starts with."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from evalcore.schemas import Hardware
from evalcore.storage import canonical_hash, fingerprint_file
from passage_eval.errors import InputError
from passage_eval.io import folders
from passage_eval.io.dataset import Cohort
from passage_eval.io.folders import seed_name
from passage_eval.io.privacy import shareable, shareable_spec
from passage_eval.io.specs import read_document
from passage_eval.records.graph import restricts_moves
from passage_eval.records.runs import OTHER_HARDWARE, Boundary, Manifest, Qualification
from passage_eval.records.spec import POLYLINE_RULE, RunSpec, SpecFile

_LOCATIONS = ("dataset_path", "results_root")
_JUDGED_ALIKE = ("1.0.0",)
"""Earlier versions whose saved requests mean what ours do, so that their runs can be resumed."""


class _BundledFile(msgspec.Struct):
    path: str
    sha256: str


class _Bundle(msgspec.Struct):
    schema: Literal["passage-runtime-bundle-v1"]
    files: Annotated[list[_BundledFile], msgspec.Meta(min_length=1)]


@cache
def evaluator_hash() -> str:
    """Digest of this package's source."""
    package = Path(__file__).parents[1]
    return canonical_hash([fingerprint_file(file) for file in sorted(package.rglob("*.py"))])


def checkpoint_hashes(source: SpecFile) -> dict[str, str]:
    """Digests of the files that the planner's arguments name as checkpoints or bundles."""
    digest = cache(fingerprint_file)
    hashes = {}
    for seed in source.spec.run_seeds:
        for name, value in _checkpoint_arguments(source.spec.kwargs_for(seed)):
            if not (isinstance(value, str) and source.resolve(value).is_file()):
                raise InputError(f"{source.name}: {name}: {value!r} is not a file")
            hashes[f"{name} of seed {seed_name(seed)}"] = digest(source.resolve(value))
    if listing := source.spec.runtime_bundle_manifest:
        for file in read_document(source.resolve(listing), _Bundle).files:
            path = source.resolve(listing).parent / file.path
            if not (os.path.isfile(path) and digest(path) == file.sha256.lower()):  # noqa: PTH113 (never raises)
                raise InputError(f"{listing}: {file.path} is missing, or has another SHA-256")
            hashes[f"bundle file {shareable(file.path)}"] = digest(path)
    return hashes


def _checkpoint_arguments(kwargs: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Nested ones too: a component control passes its planner's arguments on."""
    for name, value in kwargs.items():
        if any(word in name.lower() for word in ("checkpoint", "bundle")):
            if value is not None:
                yield name, value
        elif isinstance(value, dict):
            yield from ((f"{name}.{key}", item) for key, item in _checkpoint_arguments(value))


def describe_run(
    spec: RunSpec,
    cohort: Cohort,
    qualification: Qualification,
    *,
    boundary: Boundary,
    hardware: Hardware,
    planner_hashes: dict[str, str],
    checkpoints: dict[str, str],
) -> Manifest:
    """The manifest of the first seed's warm series; the others differ only in saying which."""
    spec_hash = canonical_hash(_settings(spec))
    graph, rough = cohort.graph, cohort.has_friction
    is_new = spec.has_lines or rough or restricts_moves(graph) or graph.cost_model == "tobler"
    return Manifest(
        provenance=Manifest.stamp(2 if is_new else 1),
        spec=shareable_spec(spec),
        seed=spec.run_seeds[0],
        series="warm",
        repeats=spec.passes["warm"],
        timing_boundary=boundary,
        hardware=hardware,
        graph=graph,
        has_friction=rough,
        route_rule=POLYLINE_RULE if spec.has_lines else None,
        spec_hash=spec_hash,
        dataset_hash=qualification.dataset_hash,
        reference_identity=qualification.reference_identity,
        planner_hashes=planner_hashes,
        checkpoint_hashes=checkpoints,
        evaluator_hash=evaluator_hash(),
        procedure_id=canonical_hash([spec_hash, planner_hashes, checkpoints]),
        roster=[task.sample_id for task in qualification.tasks],
        input_hashes=[task.input_hash for task in qualification.tasks],
    )


def changes_since(saved: Manifest, now: Manifest) -> Iterator[str]:
    """Each reason why saved requests cannot be joined with new ones."""
    if saved.spec_hash != now.spec_hash:
        keys = _differing(_settings(saved.spec), _settings(now.spec))
        yield f"the spec ({keys or 'a path in it'})"
    if files := _differing(saved.planner_hashes, now.planner_hashes):
        yield f"the planner ({files})"
    if files := _differing(saved.checkpoint_hashes, now.checkpoint_hashes):
        yield f"a checkpoint ({files})"
    if (saved.input_hashes, saved.reference_identity) != (now.input_hashes, now.reference_identity):
        yield "the data"
    judged_alike = saved.provenance.packages.get("passage-eval") in _JUDGED_ALIKE
    if saved.evaluator_hash != now.evaluator_hash and not judged_alike:
        yield "passage-eval itself"


def _settings(spec: RunSpec) -> dict[str, Any]:
    return {key: value for key, value in msgspec.to_builtins(spec).items() if key not in _LOCATIONS}


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    return ", ".join(key for key in sorted({*old, *new}) if old.get(key) != new.get(key))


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
        seed_folder = folders.seed_folder(output, seed)
        # The warm series first: its manifest is the one that a later resume is checked against.
        for series, repeats in reversed(manifest.spec.passes.items()):
            folder = folders.series_folder(seed_folder, series)
            if (folder / folders.MANIFEST).exists():
                _note_other_hardware(folder / folders.MANIFEST, manifest)
            else:
                qualification.write(folder / folders.QUALIFICATION)
                own = replace(manifest, seed=seed, series=series, repeats=repeats)
                own.write(folder / folders.MANIFEST)
        folders.remember_dataset(seed_folder, dataset)


def _note_other_hardware(path: Path, now: Manifest) -> None:
    """A requeued job may land on another node, which spoils its latency but not its routes."""
    saved = Manifest.read(path)
    if saved.hardware != now.hardware and not saved.files:
        replace(saved, notes=[OTHER_HARDWARE]).write(path)
