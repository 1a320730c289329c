import math

import numpy as np
import pytest

from passage_eval import diagnostics
from passage_eval.search import cost_to_go
from tests.passage_eval.terrain import make_scene


@pytest.fixture
def fields():
    true = cost_to_go(make_scene(9, blocked=0.25))
    noisy = np.nan_to_num(true, posinf=-1e9) + np.random.default_rng(0).normal(0, 900, true.shape)
    cells = [cell for cell in np.ndindex(true.shape) if np.isfinite(true[cell])]
    neighbours = {cell: [n for n in cells if 0 < math.dist(cell, n) < 2] for cell in cells}
    return noisy, true, neighbours


def test_mask_components():
    mask = [[1, 0, 0, 3], [0, 0.5, -1, 0]]
    assert diagnostics.mask_connected_components_total(mask) == 2
    assert diagnostics.mask_endpoints_in_same_component(mask, (0, 0), (1, 1))
    assert not diagnostics.mask_endpoints_in_same_component(mask, (0, 0), (0, 3))
    assert not diagnostics.mask_endpoints_in_same_component(mask, (0, 1), (0, 2))


def test_boundary_f_score():
    pred, true, empty = [[1, 0, 0, 0, 1], [0] * 5], [[0] * 5, [0, 1, 0, 0, 0]], np.zeros((2, 5))
    scores = [diagnostics.boundary_f_score(pred, true, tolerance) for tolerance in (0, 1, 3)]
    assert scores == pytest.approx([0, 2 / 3, 1])
    assert diagnostics.boundary_f_score(pred, empty) == 0
    assert math.isnan(diagnostics.boundary_f_score(empty, empty))


def test_descent_agreement(fields):
    noisy, true, neighbours = fields
    same = [
        min(around, key=noisy.__getitem__) == min(around, key=true.__getitem__)
        for cell, around in neighbours.items()
        if true[cell]
    ]
    assert 0 < diagnostics.descent_direction_agreement(noisy, true) == np.mean(same) < 1


def test_ordinal_concordance(fields):
    noisy, true, neighbours = fields
    pairs = [(a, b) for a in neighbours for b in neighbours[a] if true[a] - true[b] > 300]
    expected = np.mean([noisy[a] > noisy[b] for a, b in pairs])
    assert 0 < diagnostics.local_ordinal_concordance(noisy, true, margin=300) == expected < 1


def test_scale_and_shift_invariant_error(fields):
    noisy, true, _ = fields
    kept = np.isfinite(true) & (np.arange(9) > 2)
    fitted = np.polyval(np.polyfit(noisy[kept], true[kept], 1), noisy[kept])
    found = diagnostics.field_ssi_mae(noisy, true, reachable_mask=kept)
    assert found == pytest.approx(np.abs(fitted - true[kept]).mean())


def test_bellman_residual_on_a_cost_grid(fields):
    noisy, true, neighbours = fields
    grid = np.random.default_rng(1).uniform(30, 900, true.shape)
    del neighbours[8, 8]
    gaps = [
        abs(noisy[cell] - min(noisy[n] + grid[n] * math.dist(cell, n) for n in around))
        for cell, around in neighbours.items()
    ]
    expected = np.mean(gaps) / np.mean([abs(noisy[cell]) for cell in neighbours])
    found = diagnostics.bellman_residual_reachable(noisy, grid, np.isfinite(true), goal=(8, 8))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("model", ["elevation", "slope", "energy"])
def test_the_true_field_has_no_bellman_residual_under_its_model(model):
    scene = make_scene(cost_model=model)
    true, residual = cost_to_go(scene), diagnostics.bellman_residual_reachable
    assert residual(np.nan_to_num(true, posinf=0), scene, np.isfinite(true)) < 1e-12
    assert residual(true, model, elevation=scene.elevation) < 1e-12
    assert residual(2 * true, scene) > 1e-3


def test_unusable_fields_are_refused(fields):
    noisy, true, _ = fields
    with pytest.raises(ValueError, match="shape"):
        diagnostics.field_ssi_mae(noisy[1:], true)
    with pytest.raises(ValueError, match="not finite"):
        diagnostics.local_ordinal_concordance(noisy * np.nan, true)
    with pytest.raises(ValueError, match="needs the elevation"):
        diagnostics.bellman_residual_reachable(true, "energy")
    assert math.isnan(diagnostics.field_ssi_mae(noisy, true, np.zeros((9, 9))))
