"""Small inputs, and a comparison for nested results."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest

import sospa_eval as se
from tests.support.shared import shared_path

GOLDEN = Path(__file__).with_name("golden")
LINE = [[0.0, 0.0], [10.0, 0.0]]
RING = [[2.0, 3.0], [6.2, 3.0], [6.2, 6.1], [2.0, 6.1], [2.0, 3.0]]
ONE_CLASS = {"divider": 0}
NAMES = ("divider", "ped_crossing", "boundary")


def golden_folder(name):
    """The small sets are in the repository, and the large ones beside it."""
    return shared_path(f"golden/map-benchmarks/{name}") if "large" in name else GOLDEN / name


def pickled(path, content):
    path.write_bytes(pickle.dumps(content))
    return path


def assert_close(actual, expected, tolerance=1e-9):
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        for key in expected:
            assert_close(actual[key], expected[key], tolerance)
    elif isinstance(expected, list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, tolerance)
    elif isinstance(expected, int):
        assert actual == expected
    else:
        assert actual == pytest.approx(expected, rel=tolerance, abs=tolerance)


def quietly(gts, preds, **settings):
    """Evaluate, leaving warnings to be read from the result."""
    with warnings.catch_warnings(action="ignore", category=se.InputWarning):
        return se.evaluate(gts, preds, se.Settings(**settings), workers=0)


def scene(*lines, scores=None, labels=None):
    return {
        "vectors": list(lines),
        "scores": [1.0] * len(lines) if scores is None else scores,
        "labels": [0] * len(lines) if labels is None else labels,
    }


def as_submission(gts, change=lambda line: line):
    """The truth as certain predictions."""
    return {
        token: scene(
            *(change(np.array(line)) for lines in classes.values() for line in lines),
            labels=[label for label, lines in classes.items() for _ in lines],
        )
        for token, classes in gts.items()
    }


def changed(gts, preds, change):
    """Both sides with `change` applied to every line."""
    return (
        {
            token: {label: [change(line) for line in lines] for label, lines in classes.items()}
            for token, classes in gts.items()
        },
        {
            token: each | {"vectors": [change(line) for line in each["vectors"]]}
            for token, each in preds.items()
        },
    )


def random_line(rng, dimensions=2, extent=4.0):
    """A wandering line or, one time in three, a ring."""
    if rng.random() < 1 / 3:
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 7)))
        line = np.column_stack([np.cos(angles), np.sin(angles), angles / 9]) * rng.uniform(0.5, 1.5)
        line = np.vstack([line, line[:1]])
    else:
        line = np.cumsum(rng.normal(0, (1, 1, 0.2), (rng.integers(2, 6), 3)), axis=0)
    return (line + rng.uniform(-extent, extent, 3) * (1, 1, 0.1))[:, :dimensions]


def random_set(seed, scenes=4, dimensions=2, noise=0.3):
    """Truth of three classes, and predictions: near copies, duplicates and strays."""
    rng = np.random.default_rng(seed)
    gts, preds = {}, {}
    for index in range(scenes):
        truth = {
            label: [random_line(rng, dimensions) for _ in range(rng.integers(index == 0, 4))]
            for label in range(3)
        }
        guesses = [
            (line[:: rng.choice([1, -1])] + rng.normal(0, noise, dimensions), label)
            for label, lines in truth.items()
            for line in lines
            for _ in range(rng.integers(0, 3))
        ] + [(random_line(rng, dimensions), int(rng.integers(3))) for _ in range(3)]
        lines, labels = zip(*(guesses[at] for at in rng.permutation(len(guesses))), strict=True)
        gts[f"scene{index}"] = truth
        preds[f"scene{index}"] = scene(
            *lines, scores=rng.random(len(lines)).tolist(), labels=list(labels)
        )
    return gts, preds


def maptr_layout(gts, preds):
    def vector(line, label):
        points = np.asarray(line).tolist()
        return {"pts": points, "pts_num": len(points), "cls_name": NAMES[label], "type": label}

    truth, results = [], []
    for token, classes in gts.items():
        lines = [vector(line, label) for label in classes for line in classes[label]]
        truth.append({"sample_token": token, "vectors": lines})
        columns = (preds[token][key] for key in ("vectors", "labels", "scores"))
        guesses = [
            vector(line, label) | {"confidence_level": score}
            for line, label, score in zip(*columns, strict=True)
        ]
        results.append({"sample_token": token, "vectors": guesses})
    return {"GTs": truth}, {"meta": {}, "results": results}


def write_json(path, content, **options):
    text = json.dumps(content, default=lambda array: array.tolist(), **options)
    path.write_text(text, encoding="utf-8")
    return path
