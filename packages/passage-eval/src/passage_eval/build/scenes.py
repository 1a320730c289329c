"""One scene from a seed: its crop, endpoints, obstacles and six exact references."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from passage_eval.build.crops import Crop, CropDrawer
from passage_eval.build.obstacles import draw_obstacles
from passage_eval.build.tiles import Tile
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.writer import Row, encode_row
from passage_eval.records import Cell, GraphSpec, Scene
from passage_eval.records.grids import CALIBRATION, decode_heights, encode_tensor
from passage_eval.search import solve

_ATTEMPTS = 100


@dataclass(frozen=True)
class Recipe:
    """All that a split's scenes depend on. Any process can make any of them from it."""

    tiles: Sequence[Tile]
    resolution: int
    split: str
    seed: int
    cell_size: float
    start_rule: str


def make_rows(recipe: Recipe, indices: range) -> list[Row]:
    """A batch of scenes: the unit of work that an executor is given."""
    return list(iter_rows(recipe, indices))


def iter_rows(recipe: Recipe, indices: range) -> Iterator[Row]:
    drawer = CropDrawer(recipe.tiles, recipe.resolution, recipe.start_rule)
    return (_make_row(recipe, drawer, index) for index in indices)


def _make_row(recipe: Recipe, drawer: CropDrawer, index: int) -> Row:
    side = recipe.resolution
    rng = np.random.default_rng([recipe.seed, side, index, layout.SPLITS.index(recipe.split)])
    for crop in filter(None, islice(drawer.crops(rng), _ATTEMPTS)):
        if row := _solved_row(recipe, crop, index, rng):
            return row
    names = sorted({tile.sheet.dem.path.name for tile in recipe.tiles})
    raise InputError(
        f"{', '.join(names[:3])}{', ...' * (len(names) > 3)}: split {recipe.split}: found no "
        f"{side}×{side} crop free of nodata and of heights outside {CALIBRATION[0]:g} to "
        f"{CALIBRATION[1]:g} m; use a smaller --resolution, or --height-unit if heights are in feet"
    )


def _solved_row(recipe: Recipe, crop: Crop, index: int, rng: np.random.Generator) -> Row | None:
    """The scene on a crop, or None if its obstacles part the start from the goal."""
    side, start = recipe.resolution, crop.start
    other = int(rng.integers(side**2 - 1))
    goal = divmod(other + (other >= start[0] * side + start[1]), side)
    obstacles = draw_obstacles(rng, side, start, goal)
    tensor = encode_tensor(crop.heights, obstacles, start, goal)
    # References are solved on the heights that readers will get back, not on the file's.
    elevation = decode_heights(tensor[..., 0])

    metadata = _metadata(recipe, crop, index, goal)
    routes = {}
    for model, solver in layout.SOLVERS.items():
        graph = GraphSpec.for_objective(model, pixel_size_m=recipe.cell_size)
        weight = graph.cost_weight
        stored: dict[str, layout.StoredRoute | None] = {}
        for variant, mask in (("obstacles", obstacles), ("free", np.zeros_like(obstacles))):
            found = solve(
                Scene(
                    "", elevation, mask, start, goal, model, weight, pixel_size_m=recipe.cell_size
                )
            )
            if found.status != "exact":
                return None
            routes[layout.path_column(solver, variant)] = found.path
            stored[variant] = layout.StoredRoute(
                found.status, found.cost, len(found.path), found.expansions
            )
        metadata.solvers[solver] = layout.Solver(model, weight, graph_spec=graph.to_dict())
        metadata.paths[solver] = stored
    return encode_row(tensor, metadata, routes)


def _metadata(recipe: Recipe, crop: Crop, index: int, goal: Cell) -> layout.Metadata:
    return layout.Metadata(
        index=index,
        resolution=recipe.resolution,
        split=recipe.split,
        cluster_id=crop.tile.block,
        source_id=crop.tile.sheet.dem.fingerprint,
        calibration=layout.Calibration(*CALIBRATION),
        markers=layout.Markers(layout.Marker(*crop.start), layout.Marker(*goal)),
        tile=layout.SourceTiles(crop.degree_tiles[0], crop.degree_tiles),
        provenance=layout.Origin(crop.degree_tiles),
        crop=layout.Crop(crop.centre),
    )
