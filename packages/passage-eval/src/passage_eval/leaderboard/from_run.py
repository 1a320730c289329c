"""Turning a scored run into leaderboard entries with sidecars."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

from evalcore.storage import to_jsonable
from passage_eval.io import folders
from passage_eval.io.layout import canonical_split
from passage_eval.leaderboard.entries import Submission, slug, submit
from passage_eval.records.runs import Manifest, SeriesScore
from passage_eval.records.spec import SpecFile
from passage_eval.sidecar import ReproducibilitySidecar, compute_calibration_decisions_hash


def new_run_folder(source: SpecFile) -> Path:
    now = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")
    return source.resolve(source.spec.results_root) / "runs" / f"{slug(source.spec.title)}-{now}"


def submit_run(source: SpecFile, run: Path) -> Path:
    """Enter every seed of a scored run under the spec's `results_root`, which is returned."""
    root, commit = source.resolve(source.spec.results_root), _commit_of(source.folder)
    for seed in source.spec.run_seeds:
        submit(_submission(folders.seed_folder(run, seed), commit), root=root)
    return root


def _submission(seed_folder: Path, commit: str | None) -> Submission:
    manifest, score = (
        Manifest.read(seed_folder / folders.MANIFEST),
        SeriesScore.read(seed_folder / folders.METRICS),
    )
    spec, latency = manifest.spec, score.latency
    return Submission(
        method_name=spec.method_name,
        family=spec.family,
        architecture=spec.architecture,
        decoder_variant=spec.decoder_variant,
        resolution=spec.resolution,
        cost_model=manifest.graph.cost_model,
        cost_weight=manifest.graph.cost_weight,
        split=canonical_split(spec.split),
        task_variant=spec.task_variant,
        seed=manifest.seed,
        n_samples=len(manifest.roster),
        metrics=score.metrics,
        metric_contract=score.metric_contract,
        cohort_id=manifest.reference_identity,
        edge_accelerator=spec.edge_accelerator,
        batch_size=spec.batch_size,
        dtype=spec.dtype,
        latency_e2e_ms_p50=latency.p50_ms if latency else None,
        latency_label=latency.label if latency else "unmeasured",
        dataset_version=spec.dataset_version or spec.dataset_revision,
        commit_sha=commit,
        extra=spec.extra,
        per_sample=seed_folder / folders.PER_SAMPLE,
        sidecar=_sidecar(manifest, commit),
    )


def _sidecar(manifest: Manifest, commit: str | None) -> ReproducibilitySidecar:
    spec = manifest.spec
    return ReproducibilitySidecar(
        method_name=spec.method_name,
        family=spec.family,
        dataset_version=spec.dataset_version or spec.dataset_revision,
        dataset_content_hash=manifest.dataset_hash,
        operating_point=f"{spec.resolution}x{spec.resolution}/{manifest.graph.cost_model}",
        seeds=spec.seeds or (),
        calibration_decisions_hash=compute_calibration_decisions_hash(
            spec.calibration_decisions or {}
        ),
        hardware_stack=spec.hardware_stack or to_jsonable(manifest.hardware),
        batch_size=spec.batch_size,
        dtype=spec.dtype,
        determinism_flag=spec.determinism_flag,
        commit_sha=commit,
        container_digest=spec.container_digest,
        extra={**spec.extra, "procedure_id": manifest.procedure_id},
    )


def _commit_of(folder: Path) -> str | None:
    """The commit that the planner's repository is at, if it is in one."""
    try:
        found = subprocess.run(
            ["git", "rev-parse", "--verify", "--quiet", "HEAD"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
    except OSError:
        return None
    return found.stdout.strip() or None
