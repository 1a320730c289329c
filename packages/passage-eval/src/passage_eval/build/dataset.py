"""From elevation files to the splits of a dataset."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from evalcore.schemas import Provenance
from passage_eval.build.crops import START_RULES
from passage_eval.build.scenes import Recipe, iter_rows, make_rows
from passage_eval.build.sheets import check_disjoint, lay_sheets
from passage_eval.build.tiles import apportion, divide_blocks, lay_tiles
from passage_eval.errors import InputError, InputWarning
from passage_eval.io import layout
from passage_eval.io.dem import METRES_PER_UNIT, Dem
from passage_eval.io.writer import Row, built_provenance, replacing_splits, write_split
from passage_eval.limits import MAX_SCENE_SPAN_M, MAX_SCENES, MAX_SIDE, MIN_CELL_M
from passage_eval.parallel import map_ordered

PathLike = str | os.PathLike[str]

_MIN_SIDE = 4
_BATCH_CELLS = 1 << 20
_MAX_BATCH_SCENES = 32


@dataclass(frozen=True)
class SplitSummary:
    """How many scenes a split got, and how many blocks they fall in."""

    n_scenes: int
    n_blocks: int


@dataclass(frozen=True)
class BuildSummary:
    """What was built. `block_kind` is `tile` or `5° cell`."""

    splits: dict[str, SplitSummary]
    block_kind: str


def build_dataset(
    dems: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    resolution: int,
    n_samples: int,
    splits: str | Mapping[str, float] = "test",
    seed: int = 0,
    cell_size: float = 30.0,
    height_unit: str | None = None,
    start_rule: str = "uniform",
    executor: Executor | None = None,
    progress: Callable[[], object] | None = None,
) -> BuildSummary:
    """Write `output/<N>x<N>/<split>/*.parquet` from GeoTIFFs in any coordinate system.

    A split that an earlier build wrote is replaced, whole or not at all.

    Args:
        n_samples: Scenes in all, shared between the splits as the blocks are.
        splits: One split, which takes every block, or each split's share of them.
        cell_size: The side of a cell in ground metres.
        height_unit: `m`, `ft` or `us-ft`; by default what each file declares, or else metres.
        start_rule: `uniform`, or `height` for the released data's rule, which favours a tile's
            highest and lowest cells.
        executor: Makes the scenes in parallel. They are the same with or without it.
        progress: Called after each scene.
    """
    shares = _shares(splits)
    _check_sizes(resolution, n_samples, len(shares), seed, cell_size)
    _check_choice("height_unit", height_unit or "m", METRES_PER_UNIT)
    _check_choice("start_rule", start_rule, START_RULES)
    sources = _open_sources([dems] if isinstance(dems, str | os.PathLike) else dems, height_unit)
    sheets = [sheet for dem in sources for sheet in lay_sheets(dem, cell_size, resolution)]
    check_disjoint(sheets)
    tiles = lay_tiles(sheets, resolution)
    divided, counts = divide_blocks(tiles, shares, seed), apportion(n_samples, shares)
    provenance = Provenance.record(
        layout.FORMAT,
        layout.FORMAT_VERSION,
        packages=["passage-eval", "numpy", "rasterio"],
        settings={
            "splits": shares,
            "seed": seed,
            "cell_size": cell_size,
            "height_unit": height_unit,
            "start_rule": start_rule,
        },
        fingerprints={f"dem{number}": dem.fingerprint for number, dem in enumerate(sources)},
    )

    parent = Path(output) / f"{resolution}x{resolution}"
    summaries = {}
    with replacing_splits(parent, list(shares)) as scratch:
        for split, count in counts.items():
            recipe = Recipe(divided[split], resolution, split, seed, cell_size, start_rule)
            blocks: set[str] = set()
            rows = _noted(_rows(recipe, count, executor), blocks, progress)
            write_split(scratch / split, rows, count, resolution, provenance)
            summaries[split] = SplitSummary(count, len(blocks))
    _warn_of_shared_ground(parent, shares, provenance)
    return BuildSummary(summaries, "5° cell" if tiles[0].geographic else "tile")


def _shares(splits: str | Mapping[str, float]) -> dict[str, float]:
    given = {splits: 1.0} if isinstance(splits, str) else splits
    shares = {layout.canonical_split(name): share for name, share in given.items()}
    if len(shares) < len(given):
        raise InputError("val and validation are one split; name it once")
    if not (all(share > 0 for share in shares.values()) and abs(sum(shares.values()) - 1) < 1e-6):
        raise InputError(f"the splits' shares must be positive and sum to 1; got {dict(given)}")
    return {split: float(shares[split]) for split in layout.SPLITS if split in shares}


def _check_sizes(side: int, n_samples: int, n_splits: int, seed: int, cell_size: float) -> None:
    for name, value, low, high in (
        ("resolution", side, _MIN_SIDE, MAX_SIDE),
        ("n_samples", n_samples, n_splits, MAX_SCENES),
        ("seed", seed, 0, 2**32 - 1),
        ("cell_size", cell_size, MIN_CELL_M, MAX_SCENE_SPAN_M // max(side, 1)),
    ):
        if not low <= value <= high:
            raise InputError(f"{name} must be from {low:,} to {high:,}; got {value}")


def _check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def _open_sources(paths: Sequence[PathLike], height_unit: str | None) -> list[Dem]:
    """The files in an order that depends on their content, not on how they were named."""
    if not paths:
        raise InputError("give at least one elevation file")
    sources: dict[str, Dem] = {}
    for dem in (Dem.open(path, height_unit) for path in paths):
        if (first := sources.setdefault(dem.fingerprint, dem)) is not dem:
            raise InputError(f"{dem.path.name}: it is the same file as {first.path.name}")
    return sorted(
        sources.values(), key=lambda dem: (dem.crs, tuple(dem.transform), dem.fingerprint)
    )


def _rows(recipe: Recipe, count: int, executor: Executor | None) -> Iterator[Row]:
    if executor is None:
        return iter_rows(recipe, range(count))
    size = max(1, min(_MAX_BATCH_SCENES, _BATCH_CELLS // recipe.resolution**2))
    batches = (range(first, min(first + size, count)) for first in range(0, count, size))
    return chain.from_iterable(map_ordered(executor, partial(make_rows, recipe), batches))


def _noted(
    rows: Iterable[Row], blocks: set[str], progress: Callable[[], object] | None
) -> Iterator[Row]:
    for row in rows:
        blocks.add(row["metadata"]["cluster_id"])
        if progress is not None:
            progress()
        yield row


def _warn_of_shared_ground(parent: Path, built: Mapping[str, float], ours: Provenance) -> None:
    for split in layout.SPLITS:
        theirs = None if split in built else built_provenance(parent / split)
        if theirs and set(theirs.fingerprints.values()) & set(ours.fingerprints.values()):
            warnings.warn(
                f"{parent / split} was built from the same terrain by another call, so it shares "
                f"ground with {', '.join(built)}; build them together with --splits",
                InputWarning,
                stacklevel=3,
            )
