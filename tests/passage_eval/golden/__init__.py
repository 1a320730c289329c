"""Worked cases with small, generated inputs, and their expected values."""

import json
from pathlib import Path

import numpy as np

from passage_eval.records import Scene

MODELS = ["elevation", "slope_uphill", "energy", "distance", "absolute_elevation"]


def cases(name):
    return json.loads(Path(__file__).with_name("protocol.json").read_text(encoding="utf-8"))[name]


def terrain_cases(name):
    return json.loads(Path(__file__).with_name("terrain.json").read_text(encoding="utf-8"))[name]


def mask_of(cells, shape):
    mask = np.zeros(shape, bool)
    for row, col in cells:
        mask[row, col] = True
    return mask


def ridge(model="elevation", variant="obstacles"):
    case = cases("ridge_5x5")
    optimal = case["optimal"][variant][model]
    return Scene(
        "ridge",
        case["elevation"],
        mask_of(case["obstacle_cells"] if variant == "obstacles" else [], (5, 5)),
        case["start"],
        case["goal"],
        model,
        cases("weights")[model],
        optimal["path"],
        optimal["cost"],
    )


def assert_close(actual, expected):
    np.testing.assert_allclose(np.array(actual, float), np.array(expected, float), 1e-9, 1e-12)
