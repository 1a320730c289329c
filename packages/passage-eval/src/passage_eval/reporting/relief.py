"""A route beside its reference, on shaded relief."""

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.colors import LightSource
from matplotlib.figure import Figure

from passage_eval.contracts import Floats
from passage_eval.reporting.pictures import BLUE, VERMILION, data_uri
from passage_eval.runs.scores import Thumbnail, WorstRoute

_OBSTACLE = (0.12, 0.12, 0.12)


def route_picture(worst: WorstRoute) -> str:
    terrain = worst.terrain
    figure = Figure(figsize=(3.5, 3.5))
    axes = figure.add_axes((0, 0, 1, 1))
    edge = -terrain.stride / 2
    right, bottom = edge + terrain.cols * terrain.stride, edge + terrain.rows * terrain.stride
    axes.imshow(_shaded(terrain), extent=(edge, right, bottom, edge), interpolation="nearest")
    halo, thin_halo = ([patheffects.withStroke(linewidth=w, foreground="white")] for w in (5, 2.6))
    reference = np.array(worst.reference)
    route = np.clip(
        np.array(worst.route).reshape(-1, 2), -max(right, bottom), 2 * max(right, bottom)
    )
    axes.plot(reference[:, 1], reference[:, 0], color=BLUE, linewidth=3.6, path_effects=halo)
    axes.plot(route[:, 1], route[:, 0], color=VERMILION, linewidth=1.6, path_effects=thin_halo)
    for (row, col), marker, size in ((reference[0], "o", 9), (reference[-1], "*", 15)):
        axes.plot(col, row, marker, markersize=size, color="white", markeredgecolor="black")
    axes.set(xlim=(edge, right), ylim=(bottom, edge))
    axes.set_axis_off()
    return data_uri(figure)


def _shaded(terrain: Thumbnail) -> Floats:
    """Paler is higher, lit from the north-west, with obstacles in black."""
    shape, spacing = (terrain.rows, terrain.cols), terrain.cell_size_m * terrain.stride
    levels = np.frombuffer(terrain.heights, "<u2").reshape(shape) / 65535
    light = LightSource(315, 45).hillshade(levels * terrain.relief_m, dx=spacing, dy=spacing)
    image: Floats = colormaps["summer"](levels)[..., :3] * 0.35 + 0.2 + 0.45 * light[..., None]
    blocked = np.unpackbits(np.frombuffer(terrain.obstacles, np.uint8), count=levels.size)
    image[blocked.reshape(shape) > 0] = _OBSTACLE
    return image.clip(0, 1)
