"""MapTracker's tracker: lines of nearby frames are one track if their drawings overlap."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.errors import InputError
from sospa_eval.records.scenes import Scenes
from sospa_eval.records.settings import Settings
from sospa_eval.scoring.resampling import coarsened

POINTS = 20
Pose = tuple[Floats, Floats]

_WIDTH, _HEIGHT = 200, 100
_THICKNESS = 3
_SMALL_MASK = 20


def track(
    scenes: Scenes, poses: Sequence[Pose], settings: Settings, look_back: int, least_overlap: float
) -> Ints:
    """An id for each line of one drive, whose frames are the scenes."""
    lines = coarsened(scenes, POINTS).points.reshape(-1, POINTS, 3) * (1, 1, 0)
    half, draw = np.array(settings.roi_size) / 2, _painter()
    ids, new_ids = np.full(len(lines), -1), count()

    def masks(points: Floats, is_area: bool) -> list[int]:
        pixels = (points[..., :2] / (2 * half) + 0.5) * (_WIDTH, _HEIGHT)
        return [draw(each, is_area) for each in pixels]

    for label, name in enumerate(settings.class_ids):
        members, is_area = np.flatnonzero(scenes.label == label), name == "ped_crossing"
        frames = np.split(members, np.searchsorted(scenes.scene[members], range(1, scenes.count)))
        for now, (current, (rotation, translation)) in enumerate(zip(frames, poses, strict=True)):
            drawn = masks(lines[current], is_area)
            for then in range(now - 1, max(now - look_back, 0) - 1, -1):
                if (ids[current] >= 0).all():
                    break
                earlier = frames[then]
                world = lines[earlier] @ poses[then][0].T + poses[then][1]
                moved = np.clip(((world - translation) @ rotation)[..., :2], -half, half)
                for ours, theirs in _pairs(drawn, masks(moved, is_area), least_overlap):
                    line, offered = current[ours], ids[earlier[theirs]]
                    if ids[line] < 0 and offered not in ids[current]:
                        ids[line] = offered
            for line in current[ids[current] < 0]:
                ids[line] = next(new_ids)
    return ids


def _pairs(ours: list[int], theirs: list[int], least_overlap: float) -> list[tuple[int, int]]:
    """The one-to-one pairs of masks with the greatest sum of IoU."""
    from scipy.optimize import linear_sum_assignment

    overlaps = [(a & b).bit_count() / ((a | b).bit_count() or 1) for a in ours for b in theirs]
    matrix = np.reshape(overlaps, (len(ours), len(theirs)))
    pairs = zip(*linear_sum_assignment(matrix, maximize=True), strict=True)
    return [(row, column) for row, column in pairs if matrix[row, column] > least_overlap]


@cache
def _painter() -> Callable[[Floats, bool], int]:
    """A function that draws one line, and returns the canvas with one bit per pixel.

    Other ways to draw move C-mAP by up to 0.012, so these are the libraries that MapTracker uses.
    """
    try:
        import cv2
        from PIL import Image, ImageDraw
    except ImportError:
        raise InputError(
            "tracking needs OpenCV: install the extra sospa-eval[tracking], or give track ids for "
            "both sides (global_ids and --gt-tracks)"
        ) from None
    ellipse = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))

    def draw(pixels: Floats, is_area: bool) -> int:
        canvas: Any
        if is_area:
            image = Image.new("L", (_WIDTH, _HEIGHT))
            ImageDraw.Draw(image).polygon(pixels.ravel().tolist(), fill=1, outline=1)
            canvas = np.asarray(image)
        else:
            canvas = np.zeros((_HEIGHT, _WIDTH), np.uint8)
            cv2.polylines(canvas, [pixels.astype(np.int32)], False, (1,), _THICKNESS)
        if np.count_nonzero(canvas) < _SMALL_MASK:
            canvas = cv2.dilate(canvas, ellipse)
        return int.from_bytes(np.packbits(canvas).tobytes())

    return draw
