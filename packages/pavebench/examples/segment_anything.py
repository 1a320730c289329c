"""Segment Anything as a model for `pavebench run`: it outlines what lies under the click.

It needs `torch` and `transformers`, which pavebench does not install, and it downloads
`facebook/sam-vit-base` once. Copy this file into your working folder, then:

    pavebench run --manifest manifest.jsonl --model segment_anything:predict \
        --task click_connected_polygon --clicked-component --track hybrid_production \
        --output predictions.jsonl
"""

import torch
from transformers import SamModel, SamProcessor

from pavebench import ModelInput

NAME = "facebook/sam-vit-base"

# Loaded on import, so that loading is no part of the measured latency.
PROCESSOR = SamProcessor.from_pretrained(NAME)
MODEL = SamModel.from_pretrained(NAME).eval()


@torch.inference_mode()
def predict(given: ModelInput) -> torch.Tensor:
    if given.click is None:
        raise ValueError("this model needs a click")
    inputs = PROCESSOR(given.image, input_points=[[list(given.click)]], return_tensors="pt")
    outputs = MODEL(**inputs)
    (masks,) = PROCESSOR.image_processor.post_process_masks(
        outputs.pred_masks, inputs["original_sizes"], inputs["reshaped_input_sizes"]
    )
    return masks[0, outputs.iou_scores[0, 0].argmax()]  # the one of three that it trusts most
