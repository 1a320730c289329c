"""The definitions, written as plainly as possible. No code is shared with the package."""

import math
from itertools import pairwise

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


def resample(line, count=None, spacing=0.5):
    line = np.asarray(line, dtype=float)
    segments = [
        math.sqrt((b - a)[0] * (b - a)[0] + (b - a)[1] * (b - a)[1]) for a, b in pairwise(line)
    ]
    length = float(np.cumsum(segments)[-1])

    def at(position):
        before = 0.0
        for (a, b), segment in zip(pairwise(line), segments, strict=True):
            if position and before + segment > position:
                return (b - a) * ((position - before) / segment) + a
            before += segment
        return line[-1] if position else line[0]

    if count:
        return np.array([at(position) for position in np.linspace(0, length, count)])
    return np.array(
        [at(position) for position in [0, *np.arange(spacing, length, spacing), length]]
    )


def is_ring(line):
    return len(line) > 2 and math.dist(line[0], line[-1]) <= 0.1


def opened(line):
    return line[:-1] if is_ring(line) else line


def ordered_distances(pred, truth, directed=False):
    """The table of distances for each ordering of the prediction that is tried."""
    ours, theirs = opened(pred), opened(truth)
    for start in range(len(ours) if is_ring(pred) or is_ring(truth) else 1):
        turned = np.roll(ours, -start, axis=0)
        for ordering in [turned] if directed else [turned, turned[::-1]]:
            yield cdist(ordering, theirs).tolist()


def chamfer(pred, truth):
    distances = cdist(pred, truth)
    return (distances.min(axis=1).mean() + distances.min(axis=0).mean()) / 2


def frechet(pred, truth, directed=False):
    def walk(distances):
        table = {(-1, -1): 0}
        for i, row in enumerate(distances):
            for j, distance in enumerate(row):
                steps = ((i - 1, j), (i - 1, j - 1), (i, j - 1))
                table[i, j] = max(distance, min(table.get(step, math.inf) for step in steps))
        return table[i, j]

    return min(map(walk, ordered_distances(pred, truth, directed)))


def sospa(pred, truth, cutoff, directed=False):
    """The raw cost, the number of point pairs and their summed distance."""
    gap = cutoff / 2

    def edit(distances):
        above = [(j * gap, 0, 0.0) for j in range(len(distances[0]) + 1)]
        for i, row in enumerate(distances, 1):
            here = [(i * gap, 0, 0.0)]
            for j, distance in enumerate(row):
                cost, pairs, total = above[j]
                options = [
                    (cost + distance, pairs + 1, total + distance),
                    (above[j + 1][0] + gap, *above[j + 1][1:]),
                    (here[j][0] + gap, *here[j][1:]),
                ]
                here.append(min(options, key=lambda option: option[0]))
            above = here
        return above[-1]

    if cdist(opened(pred), opened(truth)).min() >= cutoff:
        return gap * (len(opened(pred)) + len(opened(truth))), 0, 0.0
    return min(map(edit, ordered_distances(pred, truth, directed)), key=lambda outcome: outcome[0])


def divisor(norm, unpaired, cost):
    scales = {"NoNorm": 1, "SumInstance": unpaired, "MaxCostBased": (unpaired + cost) / 2}
    return max(scales[norm], np.finfo(np.float32).eps.item())


def pld_matches(preds, scores, truths, cutoff, norm, optimal):
    """`{prediction: (cost, loc)}` for one scene and class."""
    if not preds or not truths:
        return {}
    cost, pairs, loc = np.zeros((3, len(preds), len(truths)))
    for i, pred in enumerate(preds):
        for j, truth in enumerate(truths):
            raw, pairs[i, j], total = sospa(pred, truth, cutoff)
            unpaired = cutoff / 2 * (len(opened(pred)) + len(opened(truth)))
            cost[i, j] = raw / divisor(norm, unpaired, raw)
            with_closing = cutoff / 2 * (len(opened(pred)) + len(truth))
            loc[i, j] = total if norm == "NoNorm" else total / with_closing
            if norm == "MaxCostBased":
                loc[i, j] *= 2 - cost[i, j]
    if optimal:
        worth = np.array(scores)[:, None] * ((cutoff if norm == "NoNorm" else 1) - cost)
        assigned = zip(*linear_sum_assignment(np.maximum(worth, 0), maximize=True), strict=True)
        chosen = {j: i for i, j in assigned if worth[i, j] > 0 and pairs[i, j]}
    else:
        chosen = {}
        for i in sorted(range(len(preds)), key=lambda i: -scores[i]):
            j = cost[i].astype(np.float32).argmin()
            if pairs[i, j]:
                chosen.setdefault(j, i)
    return {i: (cost[i, j], loc[i, j]) for j, i in chosen.items()}


def class_lines(gts, preds, label, count=None):
    """Each scene's resampled predictions, their scores, and resampled truth."""
    for token, classes in gts.items():
        given = preds[token]
        members = [index for index, each in enumerate(given["labels"]) if each == label]
        yield (
            [resample(given["vectors"][index], count) for index in members],
            [given["scores"][index] for index in members],
            [resample(line, count) for line in classes[label]],
        )


def pld(scenes, cutoff, norm="MaxCostBased", optimal=True):
    """One class's cost and its five parts."""
    half = (cutoff if norm == "NoNorm" else 1) / 2
    parts = dict.fromkeys(("loc", "missed", "false", "low_confidence", "unpaired_points"), 0.0)
    mass = 0.0
    for preds, scores, truths in scenes:
        matches = pld_matches(preds, scores, truths, cutoff, norm, optimal)
        mass += half * (len(truths) + sum(scores))
        parts["missed"] += half * (len(truths) - len(matches))
        for index, score in enumerate(scores):
            if index in matches:
                cost, loc = matches[index]
                parts["loc"] += score * loc
                parts["unpaired_points"] += score * (cost - loc)
                parts["low_confidence"] += half * (1 - score)
            else:
                parts["false"] += half * score
    total = sum(parts.values())
    scale = divisor(norm, mass, total)
    return total / scale, {name: value / scale for name, value in parts.items()}


def buffers_meet(pred, truth):
    with np.errstate(all="ignore"):
        ours, theirs = (
            shapely.LineString(line).buffer(2, cap_style="flat", join_style="mitre")
            for line in (pred, truth)
        )
        return ours.intersects(theirs)


def gated_chamfer(pred, truth):
    distance = chamfer(pred, truth)
    return distance if distance > 5 or buffers_meet(pred, truth) else 100


def average_precision(ranked_hits, truth_count):
    precisions = [sum(ranked_hits[:rank]) / rank for rank in range(1, len(ranked_hits) + 1)]
    area = sum(max(precisions[rank:]) for rank, hit in enumerate(ranked_hits) if hit)
    return area / truth_count if truth_count else 0.0


def ap_by_threshold(scenes, thresholds, distance):
    """One class's AP at each threshold."""
    outcomes, truth_count = [], 0
    for preds, scores, truths in scenes:
        truth_count += len(truths)
        taken = set()
        for index in sorted(range(len(preds)), key=lambda index: -scores[index]):
            distances = [distance(preds[index], truth) for truth in truths] or [math.inf]
            claims = [(np.argmin(distances), threshold) for threshold in thresholds]
            hits = [min(distances) <= claim[1] and claim not in taken for claim in claims]
            taken |= {claim for claim, hit in zip(claims, hits, strict=True) if hit}
            outcomes.append((scores[index], hits))
    outcomes.sort(key=lambda outcome: -outcome[0])
    return [
        average_precision([hits[column] for _, hits in outcomes], truth_count)
        for column in range(len(thresholds))
    ]
