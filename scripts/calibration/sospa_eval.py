"""Simulated drives, scored and compared by sospa-eval."""

from functools import cache, partial

import numpy as np

import sospa_eval as se
from scripts.calibration.scenario import Bound, Scenario

LINE = np.array([[0.0, 0.0], [6.0, 0.0]])
LABELS = [0, 0, 2, 2, 1]  # two dividers, two boundaries and a crossing
NOISE = 0.55
DRIVES_OF_THE_TRUE_SCORE = 400


def study(
    rng: np.random.Generator, metric: str, drives: int, noises: list[float]
) -> tuple[list[se.Evaluation], dict[str, int]]:
    """One result per noise level, on the same new drives, and the drive of each frame."""
    truth, groups, submissions = {}, {}, [{} for _ in noises]
    for drive in range(drives):
        frames = int(np.clip(14 * np.exp(rng.normal(0, 0.7)), 2, 80))
        labels = LABELS[: 5 if rng.random() < 0.7 else 4]
        lines = np.array([LINE + np.array([0, 5 * place]) for place in range(len(labels))])
        tokens = [f"{drive}/{frame}" for frame in range(frames)]
        classes = {label: list(lines[np.equal(labels, label)]) for label in labels}
        truth |= dict.fromkeys(tokens, classes)
        groups |= dict.fromkeys(tokens, drive)
        difficulty = rng.normal(0, 0.4)
        for submission, noise in zip(submissions, noises, strict=True):
            spread = noise * np.exp(difficulty + rng.normal(0, 0.25))
            errors = rng.normal(0, spread, (frames, len(labels)))
            scores = 1 / (1 + np.exp(np.abs(errors) - 1.5 + rng.normal(0, 0.7, errors.shape)))
            moved = lines + errors[..., None, None] * [0, 1]
            for token, vectors, its_scores in zip(tokens, moved, scores, strict=True):
                submission[token] = {"vectors": vectors, "scores": its_scores, "labels": labels}
    settings = se.Settings(metric=metric)
    return [se.evaluate(truth, each, settings, workers=0) for each in submissions], groups


@cache
def true_score(metric: str) -> float:
    (result,), _ = study(np.random.default_rng(0), metric, DRIVES_OF_THE_TRUE_SCORE, [NOISE])
    return result.scores()[result.settings.mean_name]


def trial(metric: str, drives: int, rng: np.random.Generator) -> list[float]:
    (first, equal, noisier), groups = study(rng, metric, drives, [NOISE, NOISE, 1.6 * NOISE])
    mean = se.analyse(first, groups=groups, worst=0).mean
    same, worse = (se.compare(first, each, groups=groups).checks[0] for each in (equal, noisier))
    low, high = (np.nan, np.nan) if mean.low is None else (mean.low, mean.high)
    return [
        low <= true_score(metric) <= high,
        same.outcome in ("better", "worse"),
        high - low,
        worse.outcome == "worse",
    ]


def scenario(metric: str, drives: int, width: float, power: float, quick: int = 0) -> Scenario:
    return Scenario(
        f"{'mPLD' if metric == 'sospa' else 'Chamfer mAP'} on {drives} drives of unequal length",
        partial(trial, metric, drives),
        [
            Bound("covers the truth", at_least=0.93),
            Bound("says better or worse of two equal systems", at_most=0.07),
            Bound("median width", at_most=width, of="median"),
            Bound("says worse at 1.6 times the noise", at_least=power),
        ],
        trials=600,
        quick_trials=quick,
    )


SCENARIOS = [
    scenario("chamfer", 5, 0.8, 0.30, quick=80),
    scenario("chamfer", 8, 0.5, 0.55),
    scenario("chamfer", 15, 0.33, 0.80),
    scenario("sospa", 8, 0.26, 0.50, quick=40),
]
