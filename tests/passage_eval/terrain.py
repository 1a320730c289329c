"""Generated terrain, scenes and datasets for tests."""

from dataclasses import replace

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

from passage_eval.build import build_dataset as build_from_dems
from passage_eval.records import GraphSpec, Scene
from passage_eval.search import solve

UTM = {"crs": "EPSG:32611", "transform": rasterio.Affine(30, 0, 400_000, 0, -30, 3_800_000)}


def hills(size, seed=0):
    """Smooth whole-metre heights from 200 to 1200 m; `size` is a side or a shape."""
    shape = (size, size) if isinstance(size, int) else size
    rough = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2.5)
    return np.round(200 + 1000 * (rough - rough.min()) / np.ptp(rough))


def make_scene(size=16, seed=0, cost_model="elevation", cost_weight=None, blocked=0.15, **fields):
    """A scene from corner to corner, with its exact reference."""
    obstacles = np.random.default_rng(seed).random((size, size)) < blocked
    np.fill_diagonal(obstacles, False)
    defaults = {
        "sample_id": f"{seed:010d}",
        "elevation": hills(size, seed),
        "obstacles": obstacles,
        "start": (0, 0),
        "goal": (size - 1, size - 1),
        "cost_model": cost_model,
        "cost_weight": GraphSpec.for_objective(cost_model, cost_weight).cost_weight,
    }
    return with_reference(Scene(**defaults | fields))


def with_reference(scene):
    found = solve(scene)
    return replace(scene, oracle_path=found.path, oracle_cost=found.cost)


def write_dem(path, heights, *, units=None, **profile):
    """Write a GeoTIFF, by default on 30 m UTM cells."""
    bands = heights if heights.ndim == 3 else heights[None]
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    with rasterio.open(path, "w", "GTiff", dtype=bands.dtype, **shape, **UTM | profile) as file:
        file.write(bands)
        if units:
            file.units = [units]
    return path


def build_dataset(folder, resolution=16, n_samples=12, split="test", seed=0):
    """Build a dataset in `folder` from generated hills that make 64 blocks."""
    folder.mkdir(parents=True, exist_ok=True)
    dem = write_dem(folder / "hills.tif", hills(8 * resolution).astype(np.int16))
    build_from_dems(
        dem, folder, resolution=resolution, n_samples=n_samples, splits=split, seed=seed
    )
    return folder
