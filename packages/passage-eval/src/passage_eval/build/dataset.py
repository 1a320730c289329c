"""From elevation files to the splits of a dataset."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from evalcore.schemas import Provenance
from evalcore.storage import fingerprint_file
from passage_eval.build.crops import START_RULES
from passage_eval.build.overlays import Overlays
from passage_eval.build.references import format_version
from passage_eval.build.scenes import Dropped, Order, Recipe, iter_rows, make_rows, place_pairs
from passage_eval.build.sheets import check_disjoint, file_cell_size, lay_sheets
from passage_eval.build.tiles import Tile, apportion, divide_blocks, lay_tiles
from passage_eval.errors import InputError, InputWarning
from passage_eval.io import layout
from passage_eval.io.dem import METRES_PER_UNIT, Dem
from passage_eval.io.rasters import Raster
from passage_eval.io.writer import Row, built_provenance, replacing_splits, write_split
from passage_eval.limits import MAX_HEIGHT_M, MAX_SCENE_SPAN_M, MAX_SCENES, MAX_SIDE, MIN_CELL_M
from passage_eval.parallel import map_ordered
from passage_eval.records import GraphSpec

PathLike = str | os.PathLike[str]

_MIN_SIDE = 4
_UPSAMPLED = 1.5
_BATCH_CELLS = 1 << 20
_MAX_BATCH_SCENES = 32


@dataclass(frozen=True)
class SplitSummary:
    """How many scenes a split got, and how many blocks they fall in."""

    n_scenes: int
    n_blocks: int


@dataclass(frozen=True)
class FileSummary:
    """What one elevation file gave.

    Attributes:
        n_scenes: By split.
        n_flat: How many of those scenes are wholly flat, as on the sea.
        left_out: The estimated share of its cells that no scene can use, by cause.
    """

    name: str
    n_scenes: dict[str, int]
    n_flat: int
    left_out: dict[str, float]


@dataclass(frozen=True)
class BuildSummary:
    """What was built. `block_kind` is `tile` or `5° cell`; `dropped` is by a pair's position."""

    splits: dict[str, SplitSummary]
    block_kind: str
    files: list[FileSummary] = field(default_factory=list)
    dropped: dict[int, str] = field(default_factory=dict)


def build_dataset(
    dems: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    resolution: int,
    n_samples: int = 1024,
    splits: str | Mapping[str, float] = "test",
    seed: int = 0,
    cell_size: float = 30.0,
    height_unit: str | None = None,
    height_range: tuple[float, float] | None = None,
    start_rule: str = "uniform",
    obstacles: PathLike | None = None,
    endpoints: PathLike | None = None,
    friction: PathLike | None = None,
    friction_table: PathLike | None = None,
    moves: str = "8",
    max_slope: float | None = None,
    cost_models: Sequence[str] = layout.RELEASED_MODELS,
    executor: Executor | None = None,
    progress: Callable[[], object] | None = None,
) -> BuildSummary:
    """Write `output/<N>x<N>/<split>/*.parquet` from elevation files in any coordinate system.

    A split that an earlier build wrote is replaced, whole or not at all.

    Args:
        n_samples: Scenes in all, shared between the splits as the blocks are.
        splits: One split, which takes every block, or each split's share of them.
        cell_size: The side of a cell in ground metres.
        height_unit: `m`, `ft` or `us-ft`; by default what each file declares, or else metres.
        height_range: The lowest and highest heights that are ground, in metres.
        start_rule: `uniform`, or `height` for the released data's rule, which favours a tile's
            highest and lowest cells.
        obstacles: A raster or a GeoJSON file, in place of random obstacles.
        endpoints: A GeoJSON or CSV file. Each of its pairs makes a scene, in place of `n_samples`.
        friction: A raster that multiplies costs. With `friction_table`, it holds classes.
        moves: `8`, `8-strict` or `16`.
        max_slope: The steepest grade of a move, in degrees.
        cost_models: Those whose references are stored.
        executor: Makes the scenes in parallel. They are the same with or without it.
        progress: Called after each scene.
    """
    shares = _shares(splits)
    _check_sizes(resolution, n_samples, len(shares), seed, cell_size)
    _check_choice("height_unit", height_unit or "m", METRES_PER_UNIT)
    _check_choice("start_rule", start_rule, START_RULES)
    if endpoints and len(shares) > 1:
        raise InputError(
            "the scenes of --endpoints can overlap, so --splits is refused; use --split"
        )
    graphs = _graphs(cost_models, cell_size, moves, max_slope)
    paths = [dems] if isinstance(dems, str | os.PathLike) else dems
    sources = _open_sources(paths, height_unit, height_range)

    sheets = [sheet for dem in sources for sheet in lay_sheets(dem, cell_size, resolution)]
    check_disjoint(sheets)
    tiles = lay_tiles(sheets, resolution, cell_size)
    left_out = {dem.fingerprint: _left_out(dem, tiles, cell_size) for dem in sources}
    overlays = Overlays.open(obstacles, friction, friction_table, sheets)
    divided = divide_blocks(tiles, shares, seed)
    layers = {
        "obstacles": obstacles,
        "endpoints": endpoints,
        "friction": friction,
        "friction_table": friction_table,
    }
    provenance = Provenance.record(
        layout.FORMAT,
        format_version(graphs[0], friction is not None),
        packages=["passage-eval", "numpy", "rasterio"],
        settings={
            "splits": shares,
            "seed": seed,
            "cell_size": cell_size,
            "height_unit": height_unit,
            "start_rule": start_rule,
        },
        fingerprints={f"dem{number}": dem.fingerprint for number, dem in enumerate(sources)}
        | {name: fingerprint_file(path) for name, path in layers.items() if path}
        | {
            name: each.fingerprint
            for name, each in vars(overlays).items()
            if isinstance(each, Raster)
        },
    )

    parent, made = Path(output) / f"{resolution}x{resolution}", _Made(progress)
    with replacing_splits(parent, list(shares)) as scratch:
        for split, count in apportion(n_samples, shares).items():
            recipe = Recipe(divided[split], resolution, split, seed, start_rule, graphs, overlays)
            orders = place_pairs(Path(endpoints), tiles, resolution) if endpoints else range(count)
            rows = made.noting(_rows(recipe, orders, executor))
            write_split(
                scratch / split, rows, [g.cost_model for g in graphs], resolution, provenance
            )
            if not made.blocks[split]:
                raise InputError(
                    f"{endpoints}: no pair makes a scene; for pair 0, {made.dropped[0]}"
                )
    _warn_of_shared_ground(parent, shares, provenance)
    return BuildSummary(
        {
            split: SplitSummary(made.blocks[split].total(), len(made.blocks[split]))
            for split in shares
        },
        "5° cell" if tiles[0].geographic else "tile",
        [
            FileSummary(
                dem.path.name,
                {split: made.scenes[dem.fingerprint, split] for split in shares},
                made.flat[dem.fingerprint],
                left_out[dem.fingerprint],
            )
            for dem in sources
        ],
        made.dropped,
    )


class _Made:
    """Counts of the scenes, kept as they pass on their way to the files."""

    def __init__(self, progress: Callable[[], object] | None) -> None:
        self._progress = progress
        self.blocks: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.scenes: Counter[tuple[str, str]] = Counter()
        self.flat: Counter[str] = Counter()
        self.dropped: dict[int, str] = {}

    def noting(self, rows: Iterable[Row | Dropped]) -> Iterator[Row]:
        for row in rows:
            if self._progress is not None:
                self._progress()
            if isinstance(row, Dropped):
                self.dropped[row.number] = row.reason
                continue
            source, split, block = map(row["metadata"].get, ("source_id", "split", "cluster_id"))
            self.blocks[split][block] += 1
            self.scenes[source, split] += 1
            self.flat[source] += row["is_flat"]
            yield row


def _graphs(
    models: Sequence[str], cell_size: float, moves: str, max_slope: float | None
) -> list[GraphSpec]:
    if "absolute_elevation" in models:
        raise InputError(
            "absolute_elevation has no default weight, so its references are not stored; in the "
            "spec, give cost_weight and reference_policy: independent_analytic_reference"
        )
    try:
        graphs = dict.fromkeys(
            GraphSpec.for_objective(
                model, None, cell_size, moves=moves, max_slope_degrees=max_slope
            )
            for model in ([models] if isinstance(models, str) else models or layout.RELEASED_MODELS)
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    return list(graphs)


def _left_out(dem: Dem, tiles: Sequence[Tile], cell_size: float) -> dict[str, float]:
    """The shares of a file that are not used. It warns of what the user may not expect."""
    sheet = next((tile.sheet for tile in tiles if tile.sheet.dem is dem), None)
    if sheet is None:
        return {"too small for a scene": 1.0}
    (void, outside), (low, high), cautions = dem.left_out(), dem.height_range, []
    if outside:
        share = f"{outside:.0%}" if outside >= 0.01 else "under 1%"
        cautions.append(
            f"{share} of it lies outside the heights from {low:g} to {high:g} m, and is left out; "
            "if that is real ground, give --height-range=LOW,HIGH"
        )
    if min(sizes := file_cell_size(sheet)) > _UPSAMPLED * cell_size:
        cautions.append(
            f"its cells of about {sizes[0]:.4g} by {sizes[1]:.4g} m are upsampled to "
            f"{cell_size:g} m, which adds no detail; --cell-size sets the size"
        )
    for caution in cautions:
        warnings.warn(f"{dem.path.name}: {caution}", InputWarning, stacklevel=4)
    return {"no data": void, "outside the height range": outside}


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


def _open_sources(
    paths: Sequence[PathLike], height_unit: str | None, height_range: tuple[float, float] | None
) -> list[Dem]:
    """The files in an order that depends on their content, not on how they were named."""
    if not paths:
        raise InputError("give at least one elevation file")
    if height_range and not -MAX_HEIGHT_M < height_range[0] < height_range[1] < MAX_HEIGHT_M:
        raise InputError(f"height_range must be a low and a higher height; got {height_range}")
    sources: dict[str, Dem] = {}
    for dem in (Dem.load(path, height_unit, height_range) for path in paths):
        other = next(iter(sources.values()), dem)
        if other.body != dem.body or (dem.body.is_local and other.crs != dem.crs):
            raise InputError(
                f"{dem.path.name} and {other.path.name} lie on different bodies or local grids; "
                "build a dataset from each"
            )
        if (first := sources.setdefault(dem.fingerprint, dem)) is not dem:
            raise InputError(f"{dem.path.name}: it is the same file as {first.path.name}")
    return sorted(
        sources.values(), key=lambda dem: (dem.crs, tuple(dem.transform), dem.fingerprint)
    )


def _rows(
    recipe: Recipe, orders: Sequence[Order], executor: Executor | None
) -> Iterator[Row | Dropped]:
    if executor is None:
        return iter_rows(recipe, orders)
    size = max(1, min(_MAX_BATCH_SCENES, _BATCH_CELLS // recipe.resolution**2))
    batches = (orders[first : first + size] for first in range(0, len(orders), size))
    return chain.from_iterable(map_ordered(executor, partial(make_rows, recipe), batches))


def _warn_of_shared_ground(parent: Path, built: Mapping[str, float], ours: Provenance) -> None:
    terrain = {digest for name, digest in ours.fingerprints.items() if name.startswith("dem")}
    for split in layout.SPLITS:
        theirs = None if split in built else built_provenance(parent / split)
        if theirs and set(theirs.fingerprints.values()) & terrain:
            warnings.warn(
                f"{parent / split} was built from the same terrain by another call, so it shares "
                f"ground with {', '.join(built)}; build them together with --splits",
                InputWarning,
                stacklevel=3,
            )
