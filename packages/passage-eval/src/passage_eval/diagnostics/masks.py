"""Diagnostics of a predicted path mask, whose cells above 0 are on the path."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from passage_eval._aliases import also_named
from passage_eval.records import Cell, Mask
from passage_eval.records.grids import as_free_cell, as_plane

_EIGHT_CONNECTED = np.ones((3, 3), dtype=np.bool_)


def mask_connected_components_total(mask: ArrayLike) -> int:
    """The number of eight-connected pieces. An unbroken path has 1.

    >>> mask_connected_components_total([[1, 0, 0, 1], [0, 1, 0, 0]])
    2
    """
    return int(ndimage.label(_on_path(mask, "mask"), _EIGHT_CONNECTED)[1])


def mask_endpoints_in_same_component(mask: ArrayLike, start: Cell, goal: Cell) -> bool:
    """Whether one eight-connected piece holds both `start` and `goal`."""
    pieces, _ = ndimage.label(_on_path(mask, "mask"), _EIGHT_CONNECTED)
    anywhere = np.zeros(pieces.shape, dtype=np.bool_)
    first, last = as_free_cell(start, "start", anywhere), as_free_cell(goal, "goal", anywhere)
    return bool(pieces[first] and pieces[first] == pieces[last])


@also_named(pred_mask="pred", gt_mask="gt")
def boundary_f_score(pred: ArrayLike, gt: ArrayLike, tolerance: int = 1) -> float:
    """F1 of two masks, where a cell matches any within `tolerance` rows and columns.

    NaN if both masks are empty, and 0 if one is.
    """
    predicted, true = _on_path(pred, "pred"), _on_path(gt, "gt")
    if predicted.shape != true.shape:
        raise ValueError(f"pred has shape {predicted.shape}, but gt has {true.shape}")
    if tolerance < 0 or tolerance % 1:
        raise ValueError(f"tolerance must be a whole number of cells; got {tolerance}")
    if not (predicted.any() and true.any()):
        return 0.0 if predicted.any() or true.any() else math.nan
    size = 2 * min(int(tolerance), max(true.shape)) + 1
    precision = float(ndimage.maximum_filter(true, size)[predicted].mean())
    recall = float(ndimage.maximum_filter(predicted, size)[true].mean())
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def _on_path(mask: ArrayLike, name: str) -> Mask:
    plane = as_plane(mask, name)
    if np.isnan(plane).any():
        raise ValueError(f"{name} holds NaN")
    return plane > 0
