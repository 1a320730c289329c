"""The score of one stall count, and the matching of stalls with markers."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pavebench.errors import PredictionError
from pavebench.geometry.arrays import Floats, Indices
from pavebench.limits import MAX_STALL_PAIRS
from pavebench.records.cases import Case
from pavebench.records.predictions import Failure, Stalls
from pavebench.records.results import StallResult
from pavebench.records.settings import Task
from pavebench.scoring.edges import f_score

MAX_COUNT_ERROR_PCT = 10


class StallMatches(NamedTuple):
    stall: Indices
    marker: Indices
    distance: Floats


def score_stall_count(case: Case, answer: Stalls | Failure) -> StallResult:
    """Score an answer. The fields that describe the case and the submission are left unset."""
    if isinstance(answer, Failure):
        return replace(
            _counted(case, 0), passed=False, error=answer.code, error_detail=answer.detail
        )
    answer = counted_stalls(case, answer)
    result = _counted(case, answer.count)
    markers = case.stalls.markers
    if not len(markers) or not len(answer.centres):
        return result
    if case.pixel_size_m is None:
        return replace(result, error=result.error or "no_resolution_for_location_metrics")
    try:
        distances = case_matches(case, answer).distance
    except PredictionError as error:
        return score_stall_count(case, Failure(error.code, str(error)))
    precision, recall = len(distances) / len(answer.centres), len(distances) / len(markers)
    return replace(
        result,
        has_markers=True,
        matched=len(distances),
        precision=precision,
        recall=recall,
        f1=f_score(precision, recall),
        median_location_error_m=float(np.median(distances)) if len(distances) else None,
        total_distance_m=float(np.sort(distances).sum()),
    )


def counted_stalls(case: Case, answer: Stalls) -> Stalls:
    """Drop the stalls on ignored ground, and lower the count by as many."""
    if case.ignored is None:
        return answer
    hidden = case.ignored.holds(answer.centres)
    return Stalls(max(answer.count - int(hidden.sum()), 0), answer.centres[~hidden])


def case_matches(case: Case, answer: Stalls) -> StallMatches:
    """The matches in metres; none if the pixel size is unknown."""
    if case.pixel_size_m is None:
        return match_stalls(np.empty((0, 2)), np.empty((0, 2)), 1)
    gold, scale = case.stalls, np.array(case.pixel_size_m)
    return match_stalls(answer.centres * scale, gold.markers * scale, gold.match_radius_m)


def match_stalls(stalls: Floats, markers: Floats, radius: float) -> StallMatches:
    """Pair points one to one within `radius`: as many as possible, then as near as possible.

    >>> match_stalls(np.array([[1.5, 0], [4.5, 0]]), np.array([[0, 0], [2.7, 0]]), 2.7).marker
    array([0, 1])
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    reach = radius * (1 + 1e-12)  # the radius is inclusive, however the scaling rounded
    found = [StallMatches(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for rows, columns in _connected_groups(stalls, markers, reach):
        _check_size(len(rows) * len(columns))
        costs = cdist(stalls[rows], markers[columns])
        # Dearer than all real pairs together, so that one more match always pays.
        costs[costs > reach] = reach * (min(costs.shape) + 1)
        row, column = linear_sum_assignment(costs)
        near = costs[row, column] <= reach
        found.append(StallMatches(rows[row[near]], columns[column[near]], costs[row, column][near]))
    return StallMatches(*map(np.concatenate, zip(*found, strict=True)))


def _connected_groups(
    stalls: Floats, markers: Floats, reach: float
) -> list[tuple[Indices, Indices]]:
    """Groups that can be matched apart, each sorted by position so that order breaks no tie."""
    from scipy.sparse import coo_matrix, csgraph
    from scipy.spatial import KDTree

    if not len(stalls) or not len(markers):
        return []
    stall_tree, marker_tree = KDTree(stalls), KDTree(markers)
    _check_size(stall_tree.count_neighbors(marker_tree, reach))
    pairs = stall_tree.sparse_distance_matrix(marker_tree, reach, output_type="ndarray")
    points, split = np.concatenate([stalls, markers]), len(stalls)
    links = (np.ones(len(pairs), bool), (pairs["i"], pairs["j"] + split))
    graph = coo_matrix(links, shape=(len(points), len(points)))
    labels = csgraph.connected_components(graph, directed=False)[1]
    order = np.lexsort((*points.T, labels))
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [(each[each < split], each[each >= split] - split) for each in groups if len(each) > 1]


def _check_size(pairs: int) -> None:
    if pairs > MAX_STALL_PAIRS:
        detail = f"stalls and markers crowd into over {MAX_STALL_PAIRS:,} possible pairs"
        raise PredictionError("over_limit", detail)


def _counted(case: Case, count: int) -> StallResult:
    truth = case.stalls.count
    error_pct = 100 * (count - truth) / truth if truth else None
    return StallResult(
        case_id=case.case_id,
        task=Task.STALL_COUNT.value,
        track="",
        gt_count=truth,
        pred_count=count,
        count_error_pct=error_pct,
        abs_count_error_pct=None if error_pct is None else abs(error_pct),
        passed=count == truth if error_pct is None else abs(error_pct) <= MAX_COUNT_ERROR_PCT,
        error="no_gold_count" if truth is None else None,
    )
