"""The run spec: which planner meets which tasks, and how it is timed."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType, field
from msgspec.structs import force_setattr

from passage_eval.limits import MAX_PASSES, MAX_SCENES, MAX_SIDE
from passage_eval.records import DEFAULT_RESULTS_ROOT, DEFAULT_SEEDS, BudgetSpec, GraphSpec

SpecSource = str | os.PathLike[str] | Mapping[str, Any]
Label = Annotated[str, Meta(min_length=1, max_length=200)]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Series = Literal["cold", "warmup", "warm"]
Variant = Literal[
    "direct",
    "bounded_repair",
    "prediction_free",
    "exact_fallback",
    "exact_classical",
    "budgeted_classical",
    "oracle_diagnostic",
]

DOCUMENT_VERSION = 1
INDEPENDENT_REFERENCE = "independent_analytic_reference"


POLYLINE_RULE = "cheapest-following-moves-v1"
"""The name under which a run records the rule of `search.polylines`."""


class ControlSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Which row of an ablation a run is. All but `variant` is only recorded."""

    variant: Variant | None = None
    guide: Literal["learned", "prediction_free", "none", "oracle"] | None = None
    checkpoint_id: str | None = None
    machinery_id: str | None = None
    primary_learned: bool | None = None

    def __post_init__(self) -> None:
        if self.variant is None and msgspec.to_builtins(self):
            raise ValueError("component_control needs a variant")
        if self.primary_learned and self.variant in ("exact_fallback", "oracle_diagnostic"):
            raise ValueError(f"a run of {self.variant} cannot be primary_learned")


class RunSpec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A spec as it was written; its paths are relative to the file that holds it."""

    format_version: int = DOCUMENT_VERSION

    method_name: Label
    family: Label
    architecture: Label
    decoder_variant: Label = "default"
    inference: str | None = None
    command: str | list[str] | None = None  # no numbers: YAML would turn 1.10 into 1.1
    inference_format: Literal["tensor", "request", "scene"] = "tensor"
    inference_kwargs: dict[str, Any] = field(default_factory=dict)
    inference_kwargs_by_seed: dict[int, dict[str, Any]] = field(default_factory=dict)
    component_control: ControlSpec | None = None

    resolution: Annotated[int, Meta(ge=2, le=MAX_SIDE)] = 256
    cost_model: str = "elevation"
    cost_weight: float | None = None
    split: Label = "val"
    task_variant: Literal["obstacles", "free"] = "obstacles"
    n_samples: Annotated[int, Meta(ge=1, le=MAX_SCENES)] | None = 1024
    seeds: tuple[Seed, ...] | None = DEFAULT_SEEDS
    dataset_path: str | None = None
    dataset_repo: str | None = None
    dataset_revision: str | None = None
    dataset_version: str | None = None
    block_rule: Literal["source_window_union", "main_tile_cell"] = "source_window_union"

    budget: dict[str, int | float | None] = field(default_factory=dict)
    max_wait_s: Annotated[float, Meta(gt=0)] = 300.0
    measure_latency: bool = True
    latency_warmup: Annotated[int, Meta(ge=0, le=MAX_PASSES)] = 5
    latency_repeats: Annotated[int, Meta(ge=1, le=MAX_PASSES)] | None = None
    quality_repeat_index: Annotated[int, Meta(ge=0)] = 0
    batch_size: Literal[1] = 1

    reference_max_expansions: Annotated[int, Meta(ge=1, le=2**62)] | None = None
    reference_policy: Literal["released_labels", "independent_analytic_reference"] = (
        "released_labels"
    )
    reference_cohort_id: Label | None = None

    hardware_stack: str | dict[str, Any] | None = None
    edge_accelerator: str | None = None
    dtype: Label = "fp32"
    determinism_flag: Literal["bit_exact", "algorithmically_deterministic", "non_deterministic"] = (
        "non_deterministic"
    )
    calibration_decisions: dict[str, Any] | None = field(default_factory=dict)
    container_digest: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    results_root: str = DEFAULT_RESULTS_ROOT

    # These are unset at their defaults, so that a spec of version 1.0 keeps its hash.
    route_kind: Literal["cells", "polyline"] | UnsetType = UNSET
    runtime_bundle_manifest: str | UnsetType | None = UNSET
    candidate_source_sha256: str | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        for name, spelling, meaning in (
            ("route_kind", "cells", UNSET),
            ("runtime_bundle_manifest", None, UNSET),
            ("candidate_source_sha256", None, UNSET),
            ("calibration_decisions", None, {}),
            ("component_control", ControlSpec(), None),
        ):
            if getattr(self, name) == spelling:
                force_setattr(self, name, meaning)
        GraphSpec.for_objective(self.cost_model, self.cost_weight)
        self.limits()
        self._check_planner()
        self._check_seeds()
        if self.quality_repeat_index >= self.passes["warm"]:
            raise ValueError(
                f"quality_repeat_index is {self.quality_repeat_index}, but counts from 0 "
                f"among {self.passes['warm']} warm repeats"
            )
        if self.reference_policy == INDEPENDENT_REFERENCE and not self.reference_cohort_id:
            raise ValueError(f"reference_policy {INDEPENDENT_REFERENCE} needs reference_cohort_id")

    @property
    def passes(self) -> dict[Series, int]:
        """How often each series visits the cohort, in the order that they run."""
        if not self.measure_latency:
            return {"warm": 1}
        counts: dict[Series, int] = {
            "cold": 1,
            "warmup": self.latency_warmup,
            "warm": self.latency_repeats or 1,
        }
        return {series: count for series, count in counts.items() if count}

    @property
    def has_lines(self) -> bool:
        return self.route_kind == "polyline"

    @property
    def run_seeds(self) -> tuple[int | None, ...]:
        """The seeds to run; a planner with no training seed runs once, under None."""
        return self.seeds or (None,)

    @property
    def arguments(self) -> list[str]:
        """`command` as a program and its arguments. No shell ever reads it."""
        if isinstance(self.command, str):
            return split_command(self.command, on_windows=os.name == "nt")
        return list(self.command or ())

    @property
    def title(self) -> str:
        variant = self.decoder_variant
        return self.method_name if variant == "default" else f"{self.method_name} ({variant})"

    def limits(self) -> BudgetSpec:
        known = BudgetSpec().to_dict()
        if unknown := self.budget.keys() - known.keys():
            raise ValueError(f"budget has no key {min(unknown)!r}; use {', '.join(known)}")
        stated: dict[str, Any] = self.budget
        return BudgetSpec(**stated)

    def kwargs_for(self, seed: int | None) -> dict[str, Any]:
        overrides = {} if seed is None else self.inference_kwargs_by_seed.get(seed, {})
        return self.inference_kwargs | overrides

    def _check_planner(self) -> None:
        if self.inference is not None and self.command is not None:
            raise ValueError("give inference or command, not both")
        if self.inference is not None and not all(self.inference.partition(":")):
            raise ValueError(f"inference must be module:attribute; got {self.inference!r}")
        if self.command is not None and not self.arguments:
            raise ValueError("command is empty")

    def _check_seeds(self) -> None:
        if len(set(self.run_seeds)) < len(self.run_seeds):
            raise ValueError("seeds names a seed more than once")
        if unused := self.inference_kwargs_by_seed.keys() - set(self.run_seeds):
            raise ValueError(f"inference_kwargs_by_seed has {min(unused)}, which is not in seeds")


def split_command(command: str, *, on_windows: bool) -> list[str]:
    r"""A command's words. On Windows, backslashes and apostrophes belong to the paths.

    >>> print(split_command(r'"C:\Program Files\p.exe" --net="D:\a b"', on_windows=True))
    ['C:\\Program Files\\p.exe', '--net=D:\\a b']
    """
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if on_windows:
        words.escape, words.quotes = "", '"'
    return list(words)


@dataclass(frozen=True)
class SpecFile:
    """A spec, the folder against which its paths resolve, and its name for messages.

    `own_folder` holds the file, if its paths turned out to be relative to the working directory.
    """

    spec: RunSpec
    folder: Path
    name: str
    own_folder: Path | None = None

    def resolve(self, path: str) -> Path:
        return self.folder / os.path.expanduser(path)  # noqa: PTH111 (keeps an unknown ~user)

    @property
    def dataset_path(self) -> Path | None:
        return self.resolve(self.spec.dataset_path) if self.spec.dataset_path else None

    def with_fields(self, **changes: Any) -> "SpecFile":
        return replace(self, spec=msgspec.structs.replace(self.spec, **changes))
