"""Running every request of a spec, and saving each as it ends."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, overload

from msgspec.structs import replace

from evalcore.schemas import Hardware
from passage_eval._aliases import also_named
from passage_eval.errors import InputError
from passage_eval.execution import manifests
from passage_eval.execution.in_memory import RunArtifact, run_in_memory
from passage_eval.execution.judging import Judge
from passage_eval.execution.qualification import batches, qualify, spec_cohort
from passage_eval.io import folders
from passage_eval.io.dataset import Cohort
from passage_eval.io.request_log import RequestLog, saved_requests
from passage_eval.io.specs import load_spec
from passage_eval.parallel import SILENT, Observer, map_ordered, map_unordered
from passage_eval.planners.pool import PlannerPool
from passage_eval.planners.process import Launch
from passage_eval.planners.wire import RequestHeader
from passage_eval.records import PlanRequest, Scene
from passage_eval.records.runs import Failure, Manifest, RequestRecord
from passage_eval.records.spec import RunSpec, SpecFile, SpecSource


@overload
def run_requests(
    spec: SpecSource,
    output: str | os.PathLike[str],
    *,
    resume: bool = False,
    executor: Executor | None = None,
) -> list[Path]: ...
@overload
def run_requests(spec: Any, output: Iterable[PlanRequest], **options: Any) -> RunArtifact: ...
@also_named(planner="spec", requests="output")
def run_requests(
    spec: Any,
    output: Any,
    *,
    resume: bool = False,
    executor: Executor | None = None,
    **options: Any,
) -> list[Path] | RunArtifact:
    """Qualify a spec's tasks, run its planner on them, and return the seed folders.

    The planner lives in a process of its own. One that hangs, crashes or runs out of memory
    fails that request, and is started again for the next.

    `run_requests(planner, requests)` is PASSAGE's form. It runs `PlanRequest`s in this process,
    where a late answer is a timeout but is not stopped, and returns a `RunArtifact`. Its options
    are `repeats=1`, `manifest=None`, `clock=time.perf_counter`, `synchronize=None` (called before
    the timer starts and before it stops), `quality_repeat_index=0` and `series="warm"`.

    Args:
        spec: A YAML or JSON file, or a mapping with the same keys.
        output: The run's folder. Its seed folders must be empty, unless `resume` is set.
        resume: Run only the requests that are not saved yet. Raises `InputError` if the spec,
            the planner or the data have changed.
        executor: Runs requests in parallel, which labels their latency as such. Workers on other
            machines must see the spec's folder and the dataset at the same paths.
    """
    is_spec = isinstance(spec, str | os.PathLike | Mapping)
    if options if is_spec else resume or executor:
        raise TypeError("resume and executor go with a spec, and all other options with a planner")
    if not is_spec:
        return run_in_memory(spec, output, **options)
    return run_spec(load_spec(spec), Path(output), resume=resume, executor=executor)


def run_spec(
    source: SpecFile,
    output: Path,
    *,
    resume: bool = False,
    executor: Executor | None = None,
    observer: Observer = SILENT,
) -> list[Path]:
    spec = source.spec
    if spec.inference is None and spec.command is None:
        raise InputError(f"{source.name}: it names no planner; give inference or command")
    seed_folders = [folders.seed_folder(output, seed) for seed in spec.run_seeds]
    checkpoints = manifests.checkpoint_hashes(source)
    cohort = spec_cohort(spec, source.dataset_path)
    with folders.sole_writer(output):
        for seed_folder in [] if resume else seed_folders:
            folders.check_empty(
                seed_folder, "add --resume to finish it, or choose another --output"
            )
        observer.announce(_workload(spec, len(cohort)))
        run = _Run(source, output, cohort, executor, observer)
        for seed, seed_folder in zip(spec.run_seeds, seed_folders, strict=True):
            with _pool(Launch(source, seed), executor) as pool:
                if seed_folder == seed_folders[0]:
                    run.prepare(pool, checkpoints)
                for series in spec.passes:
                    run.finish_series(pool, folders.series_folder(seed_folder, series))
    return seed_folders


@dataclass
class _Run:
    source: SpecFile
    output: Path
    cohort: Cohort
    executor: Executor | None
    observer: Observer
    done: int = 0

    def prepare(self, pool: PlannerPool, checkpoints: dict[str, str]) -> None:
        qualification = qualify(self.source, self.cohort, self.executor, self.observer)
        # Through the executor, as this machine may be unable to build the planner.
        [(sources, hardware)] = map_ordered(self.executor, _identify, [pool])
        manifest = manifests.describe_run(
            self.source.spec,
            self.cohort,
            qualification,
            boundary="planner_process" if pool.launch.is_python else "harness_round_trip",
            hardware=hardware,
            planner_hashes=sources,
            checkpoints=checkpoints,
        )
        manifests.check_resumable(self.output, manifest)
        manifests.lay_out(self.output, manifest, qualification, self.source.dataset_path)

    def finish_series(self, pool: PlannerPool, folder: Path) -> None:
        spec, manifest = self.source.spec, Manifest.read(folder / folders.MANIFEST)
        if manifest.files:
            self.done += len(self.cohort) * manifest.repeats
            return
        stage = f"seed {folders.seed_name(manifest.seed)}, {manifest.series}"
        total = _request_count(spec, len(self.cohort))
        with RequestLog(folder, manifest) as log:
            self.done += log.n_saved
            for repeat in range(manifest.repeats):
                parallel = self.executor is not None
                judge = Judge(
                    spec.limits(),
                    spec.component_control,
                    manifest.series,
                    repeat,
                    parallel,
                    spec.has_lines,
                )
                ask = partial(_run_batch, pool, judge, manifest.planner_hashes)
                work = batches(self.cohort, log.pending(repeat), self.executor)
                results = map_unordered(self.executor, ask, (scenes for _, scenes in work))
                with closing(results):
                    for record in itertools.chain.from_iterable(results):
                        log.append(record)
                        self.done += 1
                        self.observer.progress(stage, self.done, total)
            log.finish()


@contextmanager
def _pool(launch: Launch, executor: Executor | None) -> Iterator[PlannerPool]:
    pool = PlannerPool(launch)
    try:
        yield pool
    finally:
        pool.close_everywhere(executor)


def _identify(pool: PlannerPool) -> tuple[dict[str, str], Hardware]:
    with pool.borrow() as planner:
        return planner.sources, Hardware.current()


def _run_batch(
    pool: PlannerPool, judge: Judge, sources: dict[str, str], scenes: Iterable[Scene]
) -> list[RequestRecord]:
    records = []
    for scene in scenes:
        seed = _request_seed(pool.launch.seed, judge, scene.sample_id)
        with pool.borrow() as planner:
            for name, digest in sources.items():
                if planner.sources.get(name, digest) != digest:
                    raise pool.launch.refusal(f"{name} has changed since the run began")
            outcome = planner.ask(RequestHeader.of(scene, judge.budget, request_seed=seed), scene)
        records.append(judge.record(scene, outcome))
    return records


def failed_requests(seed_folders: Iterable[Path]) -> list[Failure]:
    """The count of each failing status over every series, with its first reason."""
    first: dict[str, Failure] = {}
    counts: Counter[str] = Counter()
    for path in (file for each in seed_folders for file in sorted(each.rglob(folders.REQUESTS))):
        for record, _ in saved_requests(path.parent):
            if (status := record.status) != "ok":
                counts[status] += 1
                first.setdefault(
                    status,
                    Failure(
                        status=status, count=1, sample_id=record.sample_id, reason=record.reason
                    ),
                )
    return [replace(first[status], count=count) for status, count in counts.most_common()]


def _request_seed(seed: int | None, judge: Judge, sample_id: str) -> int:
    key = f"{seed} {judge.series} {judge.repeat_index} {sample_id}"
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])


def _request_count(spec: RunSpec, n_tasks: int) -> int:
    return n_tasks * sum(spec.passes.values()) * len(spec.run_seeds)


def _workload(spec: RunSpec, n_tasks: int) -> str:
    passes = " + ".join(f"{count} {series}" for series, count in spec.passes.items())
    seeds = f"seeds: {len(spec.seeds)}" if spec.seeds else "no training seed"
    requests = _request_count(spec, n_tasks)
    return f"{requests:,} requests (tasks: {n_tasks:,}; passes: {passes}; {seeds})"
