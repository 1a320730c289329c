"""A leaderboard's entries: what is submitted, how it is stored, and the CSV that indexes it."""

import os
import re
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from evalcore.storage import atomic_path, canonical_hash, to_json, to_jsonable, write_text
from evalcore.tables import Table
from passage_eval.errors import InputError
from passage_eval.io.folders import PER_SAMPLE, seed_name
from passage_eval.io.predictions import write_per_sample_npz
from passage_eval.io.privacy import shareable
from passage_eval.records import DEFAULT_RESULTS_ROOT, DEFAULT_SEEDS
from passage_eval.records.runs import METRIC_CONTRACT
from passage_eval.records.stored import Stored
from passage_eval.scoring.metrics import PRIMARY_METRICS
from passage_eval.sidecar import ReproducibilitySidecar

Root = str | os.PathLike[str]
Row = dict[str, Any]

COHORT_COLUMNS = (
    "resolution",
    "cost_model",
    "cost_weight",
    "split",
    "task_variant",
    "n_samples",
    "cohort_id",
)

_INDEX, _ENTRY, _SIDECAR = "leaderboard.csv", "entry.json", "sidecar.json"
_KEY = ("method_name", "decoder_variant", "edge_accelerator", "dtype", *COHORT_COLUMNS)


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """The part of a submission that an entry's JSON holds."""

    method_name: str
    family: str
    architecture: str
    decoder_variant: str = "default"
    resolution: int
    cost_model: str
    cost_weight: float
    split: str
    task_variant: str = "obstacles"
    seed: int | None
    n_samples: int
    metrics: dict[str, float | None]
    metric_contract: str = METRIC_CONTRACT
    cohort_id: str | None = None
    edge_accelerator: str | None = None
    batch_size: int = 1
    dtype: str = "fp32"
    latency_e2e_ms_p50: float | None = None
    latency_label: str | None = None
    dataset_version: str | None = None
    commit_sha: str | None = None
    extra: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if missing := [name for name, _, _ in PRIMARY_METRICS if name not in self.metrics]:
            raise ValueError(f"metrics lacks {', '.join(missing)}")


class Submission(Result, frozen=True, kw_only=True):
    """One method's scores on one cohort and seed.

    It needs `method_name`, `family`, `architecture`, `resolution`, `cost_model`, `cost_weight`,
    `split`, `n_samples` and `metrics`. It also takes `seed` (None for no training seed),
    `decoder_variant`, `task_variant`, `edge_accelerator`, `batch_size`, `dtype`,
    `latency_e2e_ms_p50`, `dataset_version`, `commit_sha`, `extra` and the following.

    Attributes:
        metrics: The six primary metrics, and any others.
        metric_contract: The rules that gave the metrics. A leaderboard holds only one.
            `extra["metric_contract"]` takes its place.
        cohort_id: Names the tasks and references. Only entries with the same one are ranked
            against each other.
        latency_label: How the latency was measured.
        per_sample: A `per_sample.npz` to keep with the entry.
        sidecar: A sidecar to keep with the entry.
        host: Accepted and never stored, like `user` and `package_version`.
    """

    seed: int | None = DEFAULT_SEEDS[0]
    host: str | None = None
    user: str | None = None
    package_version: str | None = None
    per_sample: str | os.PathLike[str] | None = None
    sidecar: ReproducibilitySidecar | None = None


class Entry(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/leaderboard-entry"

    timestamp_utc: str
    result: Result


class Leaderboard(list[Row]):
    """One dict per entry."""

    @property
    def df(self) -> Any:
        """The rows as a DataFrame. It needs pandas, which passage-eval does not install."""
        import pandas

        return pandas.DataFrame(list(self))


def submit(
    submission: Submission,
    *,
    root: Root = DEFAULT_RESULTS_ROOT,
    per_sample: Mapping[str, Any] | None = None,
    sidecar: ReproducibilitySidecar | None = None,
) -> Path:
    """Store a result, update `leaderboard.csv`, and return the entry's folder.

    It replaces the entry of the same method, decoder, accelerator, dtype, cohort and seed.
    `per_sample`, a mapping of arrays, and `sidecar` are kept in place of the submission's own.
    """
    contract = submission.extra.get("metric_contract", submission.metric_contract)
    changes = {"metric_contract": str(contract), "sidecar": sidecar or submission.sidecar}
    submission = msgspec.structs.replace(submission, **changes)
    fields = {name: getattr(submission, name) for name in Result.__struct_fields__}
    fields = to_jsonable(fields)
    result = msgspec.convert(fields | {"extra": shareable(fields["extra"])}, Result)
    contracts = {entry.result.metric_contract for entry in _entries(Path(root)).values()}
    if others := contracts - {result.metric_contract}:
        raise InputError(
            f"{root}: its entries follow {min(others)}, but this one follows "
            f"{result.metric_contract}; use another root"
        )
    key = canonical_hash([fields[name] for name in _KEY])[:12]
    folder = Path(
        root, "entries", f"{slug(result.method_name)}-{key}-seed-{seed_name(result.seed)}"
    )
    _store_artifacts(submission, per_sample, folder)
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    Entry(provenance=Entry.stamp(), timestamp_utc=now, result=result).write(folder / _ENTRY)
    rebuild_leaderboard(root)
    return folder


def load_leaderboard(root: Root = DEFAULT_RESULTS_ROOT) -> Leaderboard:
    """One dict for each entry, with the columns of `leaderboard.csv`."""
    entries = _entries(Path(root))
    if not entries:
        raise InputError(f"{root}: it holds no leaderboard entry; `bench` adds them")
    if len(contracts := {entry.result.metric_contract for entry in entries.values()}) > 1:
        raise InputError(f"{root}: its entries mix the contracts {', '.join(sorted(contracts))}")
    return Leaderboard(_row(Path(root), folder, entry) for folder, entry in entries.items())


def rebuild_leaderboard(root: Root = DEFAULT_RESULTS_ROOT) -> Path:
    """Write `leaderboard.csv` again from the entries, and return its path."""
    rows = load_leaderboard(root)
    table = Table(list(rows[0]), [list(row.values()) for row in rows])
    write_text(Path(root, _INDEX), table.csv().replace("\n", "\r\n") + "\r\n")
    return Path(root, _INDEX)


def slug(name: str) -> str:
    """A name as part of a file name.

    >>> slug("../My A* planner")
    'my-a-planner'
    """
    return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:40] or "method"


def _entries(root: Path) -> dict[Path, Entry]:
    return {path.parent: Entry.read(path) for path in sorted(root.glob(f"entries/*/{_ENTRY}"))}


def _store_artifacts(
    submission: Submission, arrays: Mapping[str, Any] | None, folder: Path
) -> None:
    if arrays is not None:
        write_per_sample_npz(folder / PER_SAMPLE, arrays, submission.metric_contract)
    elif submission.per_sample is None:
        (folder / PER_SAMPLE).unlink(missing_ok=True)
    else:
        with atomic_path(folder / PER_SAMPLE) as scratch:
            shutil.copyfile(submission.per_sample, scratch)
    if submission.sidecar is None:
        (folder / _SIDECAR).unlink(missing_ok=True)
    else:
        submission.sidecar.write(folder / _SIDECAR)


def _row(root: Path, folder: Path, entry: Entry) -> Row:
    def artifact(name: str) -> str | None:
        return (folder / name).relative_to(root).as_posix() if (folder / name).exists() else None

    fields = msgspec.structs.asdict(entry.result)
    metrics, extra = fields.pop("metrics"), fields.pop("extra")
    return {
        **fields,
        "package_version": entry.provenance.packages.get("passage-eval"),
        "timestamp_utc": entry.timestamp_utc,
        "entry_path": artifact(_ENTRY),
        "per_sample_path": artifact(PER_SAMPLE),
        "sidecar_path": artifact(_SIDECAR),
        **{name: metrics[name] for name, _, _ in PRIMARY_METRICS},
        "extra_json": to_json(extra, indent=None),
        "format_version": Entry.VERSION,
    }
