"""A simple model for `pavebench run` that needs no download: grey ground is pavement.

Copy this file into your working folder, then:

    pavebench run --manifest manifest.jsonl --model colour_classifier:predict \
        --clicked-component --output predictions.jsonl
"""

import numpy as np
from scipy import ndimage

from pavebench import ModelInput

MAX_COLOUR = 22  # the largest difference between red, green and blue that still looks grey
SMOOTHING_M = 1.0  # painted lines and other marks narrower than this are voted away


def predict(given: ModelInput) -> np.ndarray | None:
    if given.task == "stall_count":
        return None
    grey = np.ptp(given.image, axis=2) <= MAX_COLOUR
    side = max(1, round(SMOOTHING_M / (given.meters_per_pixel or 0.15)))
    return ndimage.uniform_filter(grey.astype(np.float32), side) > 0.5
