"""The tracker against its six steps, done one line and one pixel array at a time."""

from itertools import count, permutations

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

import sospa_eval as se
from sospa_eval.io.layouts import open_truth
from sospa_eval.io.loading import load_truth
from sospa_eval.scoring.tracking import track
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import random_line


def mask(line, is_area, region):
    pixels = (line[:, :2] / region + 0.5) * (200, 100)
    image = Image.new("L", (200, 100))
    if is_area:
        ImageDraw.Draw(image).polygon([*map(tuple, pixels)], fill=1, outline=1)
    canvas = np.array(image)
    if not is_area:
        cv2.polylines(canvas, [pixels.astype(np.int32)], False, 1, 3)
    if canvas.sum() < 20:
        canvas = cv2.dilate(canvas, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    return canvas > 0


def slow_ids(frames, poses, is_area, region, look_back, least):
    ids, new = [], count()
    for now, lines in enumerate(frames):
        ids.append([None] * len(lines))
        ours = [mask(oracles.resample(line, 20), is_area, region) for line in lines]
        for then in reversed(range(max(now - look_back, 0), now)):
            overlaps = np.zeros((5, 5))
            for j, line in enumerate(frames[then]):
                world = poses[then][0].apply(np.pad(oracles.resample(line, 20), [(0, 0), (0, 1)]))
                moved = poses[now][0].inv().apply(world + poses[then][1] - poses[now][1])[:, :2]
                theirs = mask(np.clip(moved, -region / 2, region / 2), is_area, region)
                for i, own in enumerate(ours):
                    overlaps[i, j] = (own & theirs).sum() / max((own | theirs).sum(), 1)
            best = max(permutations(range(5)), key=lambda order: overlaps[range(5), order].sum())
            for i, j in enumerate(best):
                if overlaps[i, j] > least and ids[now][i] is None and ids[then][j] not in ids[now]:
                    ids[now][i] = ids[then][j]
        ids[now] = [next(new) if each is None else each for each in ids[now]]
    return [each for frame in ids for each in frame]


@pytest.mark.parametrize("seed", range(16))
def test_ids_equal_the_slow_trackers(seed):
    rng, label, look_back = np.random.default_rng(seed), seed % 2, 1 + seed % 3
    region, least = np.array(rng.choice([(20, 10), (100, 50)])), rng.choice([0.001, 0.2])
    world = [random_line(rng) for _ in range(5)]
    poses = [
        (Rotation.from_rotvec(rng.normal(0, (0.03, 0.03, 0.2))), rng.normal(0, (2, 1, 0.1)))
        for _ in range(7)
    ]
    frames = [
        [
            turn.inv().apply(np.pad(line, [(0, 0), (0, 1)]) - place)[:, :2] + rng.normal(0, 0.2, 2)
            for line in world
            if rng.random() < 0.7
        ]
        for turn, place in poses
    ]
    settings = se.Settings(protocol="streammapnet", roi_size=region, thresholds=[1])
    source = open_truth({n: {label: lines} for n, lines in enumerate(frames)})
    scenes = load_truth(source, [*source.entries], settings).scenes
    found = track(scenes, [(n.as_matrix(), at) for n, at in poses], settings, look_back, least)
    assert found.tolist() == slow_ids(frames, poses, label == 0, region, look_back, least)
