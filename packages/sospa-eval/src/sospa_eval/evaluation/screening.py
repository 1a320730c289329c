"""Refusing plainly oversized input before any scoring, and before any kernel is compiled."""

from sospa_eval.io.geometry import decoded_scene, refuse_long_text
from sospa_eval.io.layouts import Source
from sospa_eval.io.loading import load_predictions, load_truth
from sospa_eval.scoring.batch import sampling_of
from sospa_eval.scoring.resampling import refuse_oversized
from sospa_eval.settings import Settings


def screen(truth: Source, preds: Source, settings: Settings) -> None:
    """Raise a part of what scoring would raise later.

    A wrong unit or a diverged model shows in every scene, so the first with lines stands for all.
    """
    for source, load in ((truth, load_truth), (preds, load_predictions)):
        tokens = [token for token in truth.entries if token in source.entries]
        refuse_long_text(source, tokens)
        first = next((token for token in tokens if source.entries[token].labels), None)
        if first is not None:
            scenes = load(decoded_scene(source, first), [first], settings).scenes
            refuse_oversized(scenes, sampling_of(settings))
