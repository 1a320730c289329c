"""The real elevation maps and published grid benchmarks in the reference folder."""

import numpy as np
import rasterio
from scipy.ndimage import distance_transform_edt

from passage_eval.build.obstacles import draw_obstacles
from passage_eval.records import PlanRequest, Scene

DEMS = [
    "bigtujunga_srtm1_utm11n.tif",
    "exploradores_aster_utm18s_nodata.tif",
    "olympic_srtm1_wgs84.tif",
    "pyrenees_srtm3_wgs84_voids.tif",
]


def filled_heights(path):
    """The file's heights, each void taking those of the nearest cell."""
    with rasterio.open(path) as file:
        heights = file.read(1, masked=True)
    voids = np.ma.getmaskarray(heights)
    nearest = distance_transform_edt(voids, return_distances=False, return_indices=True)
    return heights.data[tuple(nearest)]


def random_query(rng, heights, side, model, weight):
    """Uniform endpoints on a random crop, with obstacles as `build` draws them."""
    top, left = rng.integers(0, np.array(heights.shape) - side + 1)
    start, goal = (divmod(int(cell), side) for cell in rng.choice(side**2, 2, replace=False))
    crop = heights[top : top + side, left : left + side]
    return PlanRequest("", crop, draw_obstacles(rng, side, start, goal), start, goal, model, weight)


def movingai_queries(map_path, every=1):
    """Each query as a scene with cells of 1 m, and its published length."""
    obstacles = ~np.isin([list(row) for row in map_path.read_text().splitlines()[4:]], [".", "G"])
    flat = np.zeros(obstacles.shape)
    for line in map_path.with_suffix(".map.scen").read_text().splitlines()[1::every]:
        *_, start_x, start_y, goal_x, goal_y, length = line.split()
        start, goal = (int(start_y), int(start_x)), (int(goal_y), int(goal_x))
        yield Scene("", flat, obstacles, start, goal, "distance", 0, pixel_size_m=1), float(length)
