"""Solving a scene's exact references, and storing any scenes as a dataset."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from evalcore.schemas import Provenance
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.writer import Row, encode_row, replacing_splits, write_split
from passage_eval.limits import MAX_SCENES
from passage_eval.parallel import map_ordered
from passage_eval.records import Floats, GraphSpec, Mask, Scene, Task
from passage_eval.records.graph import restricts_moves, scene_rules
from passage_eval.records.grids import CALIBRATION, decode_heights, encode_tensor
from passage_eval.search import solve


def solved_row(
    heights: ArrayLike,
    obstacles: Mask,
    friction: Floats | None,
    metadata: layout.Metadata,
    graphs: Sequence[GraphSpec],
) -> Row | None:
    """The row with each graph's references; None if no legal route joins the endpoints."""
    start, goal = ((each.i, each.j) for each in msgspec.structs.astuple(metadata.markers))
    calibration = metadata.calibration.min, metadata.calibration.max
    tensor = encode_tensor(heights, obstacles, start, goal, calibration)
    # References are solved on the heights that readers will get back, not on the given ones.
    elevation, routes = decode_heights(tensor[..., 0], calibration), {}
    for graph in graphs:
        solver, objective = layout.SOLVERS[graph.cost_model], (graph.cost_model, graph.cost_weight)
        stored: dict[str, layout.StoredRoute | None] = {}
        for variant, mask in (("obstacles", obstacles), ("free", np.zeros_like(obstacles))):
            task = Scene(
                "",
                elevation,
                mask,
                start,
                goal,
                *objective,
                friction=friction,
                **scene_rules(graph),
            )
            if (found := solve(task)).status != "exact":
                return None
            routes[layout.path_column(solver, variant)] = found.path
            stored[variant] = layout.StoredRoute(
                found.status, found.cost, len(found.path), found.expansions
            )
        corners = graph.diagonal_policy.replace("destination_only", "always")
        metadata.solvers[solver] = layout.Solver(*objective, corners, graph.to_dict())
        metadata.paths[solver] = stored
    metadata.shape, metadata.has_friction = (
        (elevation.shape[0], elevation.shape[1]),
        friction is not None,
    )
    return encode_row(tensor, friction, metadata, routes)


def format_version(graph: GraphSpec, has_friction: bool, all_square: bool = True) -> int:
    """Version 1, unless passage-eval 1.0 would misread the dataset."""
    return layout.FORMAT_VERSION if restricts_moves(graph) or has_friction or not all_square else 1


def write_dataset(
    scenes: Iterable[Scene], folder: str | os.PathLike[str], split: str = "test"
) -> int:
    """Solve and store any scenes as a split, and return the `resolution` that a spec must give.

    The scenes must share their rules, objective and cell size, but not their shape. The resolution
    is the longest side of any. Each scene's id is its position, and any reference that it has is
    replaced. `metadata["cluster_id"]` is its block. `metadata["crs"]`, as WKT or a rasterio `CRS`,
    and `metadata["transform"]` place it on a map.
    """
    return store_scenes(list(scenes), Path(folder), split)


def store_scenes(
    scenes: Sequence[Task],
    folder: Path,
    split: str,
    executor: Executor | None = None,
    check: Callable[[int, float], None] = lambda index, cost: None,
) -> int:
    """`check` sees each reference's cost, infinite if there is none, and may refuse the whole."""
    split = layout.canonical_split(split)
    if not 1 <= len(scenes) <= MAX_SCENES:
        raise InputError(f"a dataset needs from 1 to {MAX_SCENES:,} scenes; got {len(scenes)}")
    graph, rough = scenes[0].graph, scenes[0].friction is not None
    for index, scene in enumerate(scenes):
        if (scene.graph, scene.friction is not None) != (graph, rough):
            raise InputError(
                f"scene {index} differs from scene 0 in its cost model, weight, cell size, moves, "
                "slope limit or use of friction; the scenes of a dataset must share these"
            )
    grids = {id(scene.elevation): scene.elevation for scene in scenes}.values()
    side: int = max(max(grid.shape) for grid in grids)
    low = min(CALIBRATION[0], *(math.floor(grid.min()) for grid in grids))
    high = max(CALIBRATION[1], *(math.ceil(grid.max()) for grid in grids))
    version = format_version(graph, rough, all(grid.shape == (side, side) for grid in grids))
    provenance = Provenance.record(layout.FORMAT, version, packages=["passage-eval", "numpy"])

    def rows() -> Iterator[Row]:
        make = partial(_own_row, side, split, layout.Calibration(float(low), float(high)))
        for index, row in enumerate(map_ordered(executor, make, enumerate(scenes))):
            stored = row and row["metadata"]["paths"][layout.SOLVERS[graph.cost_model]]
            check(index, stored["obstacles"]["cost"] if stored else math.inf)
            if row is None:
                raise InputError(f"scene {index}: no legal route leads from its start to its goal")
            yield row

    with replacing_splits(folder / f"{side}x{side}", [split]) as scratch:
        write_split(scratch / split, rows(), [graph.cost_model], side, provenance)
    return side


def _own_row(
    side: int, split: str, calibration: layout.Calibration, numbered: tuple[int, Task]
) -> Row | None:
    index, scene = numbered
    block, crs, transform = map(scene.metadata.get, ("cluster_id", "crs", "transform"))
    metadata = layout.Metadata(
        index=index,
        resolution=side,
        split=split,
        cluster_id=None if block is None else str(block),
        calibration=calibration,
        markers=layout.Markers(layout.Marker(*scene.start), layout.Marker(*scene.goal)),
    )
    if crs is not None and transform is not None:
        from rasterio.crs import CRS

        a, b, c, d, e, f = map(float, tuple(transform)[:6])
        wkt = CRS.from_user_input(crs).to_wkt(version="WKT2_2019")
        metadata.georeference = layout.Georeference(wkt, (a, b, c, d, e, f))
    return solved_row(scene.elevation, scene.obstacles, scene.friction, metadata, [scene.graph])
