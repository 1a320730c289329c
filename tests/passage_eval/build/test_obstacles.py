import numpy as np
import pytest

from passage_eval.build.obstacles import draw_obstacles


@pytest.mark.parametrize("side", [4, 64])
def test_obstacles_spare_the_endpoints_and_cover_up_to_three_tenths(side):
    rng = np.random.default_rng(0)
    masks = np.array([draw_obstacles(rng, side, (1, 2), (3, 0)) for _ in range(100)])
    assert not masks[:, [1, 3], [2, 0]].any()
    assert 0.25 <= masks.mean(axis=(1, 2)).max() <= 0.3
    assert 0.03 < masks.mean() < 0.17
